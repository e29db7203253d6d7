import type { ReactNode } from 'react';
import { deploymentRoute } from '@/app/d/deployment-route';
import { paramsOf, type RouteProps } from '@/app/page-props';
import { VersionPage } from '@/components/version/version-page';
import type { DeploymentRef } from '@/lib/observation/ref';

export default async function Page(props: RouteProps<DeploymentRef & { buildId: string }>): Promise<ReactNode> {
  const { buildId } = await paramsOf(props);
  return deploymentRoute(props, <VersionPage buildId={buildId} />);
}
