import type { ReactNode } from 'react';
import { LivePage, problemPage } from '@/app/live-page';
import { OpenGraph } from '@/app/open-graph';
import { paramsOf, queryOf, type RouteProps } from '@/app/page-props';
import { DeploymentPage } from '@/components/deployment/deployment-page';
import { VersionPage } from '@/components/version/version-page';
import { refOf } from '@/lib/ref';
import { deploymentAccount } from '@/lib/share/account';
import { findDeployment, type Target } from '@/lib/share/lookup';
import { isProblem } from '@/lib/share/problem';
import { momentsOf } from '@/lib/timeline/moments';
import { getDashboard } from '@/server/monitor/accessor';

/** The page of a deployment, or of one of its versions. */
export async function DeploymentRoute(props: RouteProps<Target>): Promise<ReactNode> {
  const dashboard = getDashboard();
  const target = await paramsOf(props);
  const found = await findDeployment(dashboard, target, await queryOf(props));
  if (isProblem(found)) return problemPage(found);
  const { buildId } = target;
  const whole = found.at === null ? null : await dashboard.timeline(target);
  return (
    <LivePage subject={refOf(target)} found={found} moments={momentsOf(whole?.events ?? [], buildId)}>
      <OpenGraph account={deploymentAccount(found.deployment, buildId)} found={found} target={target} />
      {buildId === undefined ? <DeploymentPage /> : <VersionPage buildId={buildId} />}
    </LivePage>
  );
}
