import type { ReactNode } from 'react';
import { LivePage, problemPage } from '@/app/live-page';
import { OpenGraph } from '@/app/open-graph';
import { paramsOf, queryOf, type RouteProps } from '@/app/page-props';
import { refOf } from '@/lib/observation/ref';
import { findDeployment, type Target } from '@/lib/share/lookup';
import { summariseDeploymentPage } from '@/lib/share/page-summary';
import { isProblem } from '@/lib/share/problem';
import { momentsOf } from '@/lib/timeline/moments';
import { getDashboard } from '@/server/monitor/accessor';

/** Around the page of a deployment or of a version. Each route imports its own, so neither loads the other's script. */
export async function deploymentRoute(props: RouteProps<Target>, page: ReactNode): Promise<ReactNode> {
  const dashboard = getDashboard();
  const target = await paramsOf(props);
  const found = await findDeployment(dashboard, target, await queryOf(props));
  if (isProblem(found)) return problemPage(found);
  const { buildId } = target;
  const whole = found.at === null ? null : await dashboard.timeline(target);
  return (
    <LivePage subject={refOf(target)} found={found} moments={momentsOf(whole?.events ?? [], buildId)}>
      <OpenGraph page={summariseDeploymentPage(found.deployment, buildId)} found={found} target={target} />
      {page}
    </LivePage>
  );
}
