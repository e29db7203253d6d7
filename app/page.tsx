import type { ReactNode } from 'react';
import { FleetPage } from '@/components/fleet/fleet-page';
import { Wall } from '@/components/fleet/wall';
import { findOverview } from '@/lib/overview/find';
import { isProblem } from '@/lib/share/problem';
import { getDashboard } from '@/server/monitor/accessor';
import { LivePage, problemPage } from './live-page';
import { OpenGraph } from './open-graph';
import { queryOf, type RouteProps } from './page-props';

export default async function Page(props: RouteProps): Promise<ReactNode> {
  const found = await findOverview(getDashboard(), await queryOf(props));
  if (isProblem(found)) return problemPage(found);
  const { kind, page, filter } = found.overview;
  const isWall = kind === 'wall';
  return (
    <LivePage subject="overview" found={found} isBare={isWall}>
      <OpenGraph page={page} found={found} filter={filter} />
      {isWall ? <Wall /> : <FleetPage />}
    </LivePage>
  );
}
