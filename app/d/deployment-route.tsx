import { notFound } from 'next/navigation';
import type { ReactNode } from 'react';
import { LivePage } from '@/app/live-page';
import { DeploymentPage } from '@/components/deployment/deployment-page';
import { UnseenPage } from '@/components/shell/unseen-page';
import { VersionPage } from '@/components/version/version-page';
import { provesAbsence } from '@/lib/fleet/filter';
import type { DeploymentRef } from '@/lib/ref';
import { decodeSegment } from '@/lib/urls';
import { getDashboard } from '@/server/monitor/accessor';

/** Pages get their parameters still percent-encoded; API routes do not. */
export function decodeRef({ cluster, namespace, name }: DeploymentRef): DeploymentRef {
  return { cluster: decodeSegment(cluster), namespace: decodeSegment(namespace), name: decodeSegment(name) };
}

/** The page of a deployment, or of one of its versions. */
export async function deploymentRoute(ref: DeploymentRef, buildId?: string): Promise<ReactNode> {
  const dashboard = getDashboard();
  const [deployment, timeline] = await Promise.all([dashboard.deployment(ref), dashboard.timeline(ref)]);
  if (!deployment || (buildId !== undefined && !deployment.versions.some((version) => version.buildId === buildId))) {
    if (provesAbsence(dashboard.status().listing)) notFound();
    return (
      <LivePage>
        <UnseenPage name={buildId ?? ref.name} />
      </LivePage>
    );
  }
  return (
    <LivePage
      subject={ref}
      initial={[
        { type: 'deployment', data: deployment },
        { type: 'timeline', data: timeline ?? { events: [] } },
      ]}
    >
      {buildId === undefined ? <DeploymentPage /> : <VersionPage buildId={buildId} />}
    </LivePage>
  );
}
