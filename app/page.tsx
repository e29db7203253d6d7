import type { ReactNode } from 'react';
import { FleetPage } from '@/components/fleet/fleet-page';
import { Wall } from '@/components/fleet/wall';
import { readFleetFilter } from '@/lib/fleet/filter';
import { viewFleet } from '@/lib/fleet/view';
import { ruleReference } from '@/lib/rules/reference';
import { findFleet } from '@/lib/share/lookup';
import { summariseFleetPage } from '@/lib/share/page-summary';
import { isProblem } from '@/lib/share/problem';
import { getDashboard } from '@/server/monitor/accessor';
import { LivePage, problemPage } from './live-page';
import { OpenGraph } from './open-graph';
import { queryOf, type RouteProps } from './page-props';

export default async function Page(props: RouteProps): Promise<ReactNode> {
  const query = await queryOf(props);
  const found = await findFleet(getDashboard(), query);
  if (isProblem(found)) return problemPage(found);
  const view = viewFleet(found.fleet, found.status, readFleetFilter(query), ruleReference);
  const isWall = query.get('view') === 'wall';
  return (
    <LivePage subject="fleet" found={found} isBare={isWall}>
      <OpenGraph page={summariseFleetPage(view)} found={found} filter={view.filter} />
      {isWall ? <Wall /> : <FleetPage />}
    </LivePage>
  );
}
