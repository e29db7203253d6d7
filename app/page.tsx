import type { ReactNode } from 'react';
import { FleetPage } from '@/components/fleet/fleet-page';
import { findFleet } from '@/lib/share/lookup';
import { summariseFleetPage } from '@/lib/share/page-summary';
import { isProblem } from '@/lib/share/problem';
import { getDashboard } from '@/server/monitor/accessor';
import { LivePage, problemPage } from './live-page';
import { OpenGraph } from './open-graph';
import { queryOf, type RouteProps } from './page-props';

export default async function Page(props: RouteProps): Promise<ReactNode> {
  const found = await findFleet(getDashboard(), await queryOf(props));
  if (isProblem(found)) return problemPage(found);
  return (
    <LivePage subject="fleet" found={found}>
      <OpenGraph page={summariseFleetPage(found.fleet, found.status)} found={found} />
      <FleetPage />
    </LivePage>
  );
}
