import type { ReactNode } from 'react';
import { deploymentRoute } from '@/app/d/deployment-route';
import type { RouteProps } from '@/app/page-props';
import { DeploymentPage } from '@/components/deployment/deployment-page';
import type { Target } from '@/lib/share/lookup';

export default function Page(props: RouteProps<Target>): Promise<ReactNode> {
  return deploymentRoute(props, <DeploymentPage />);
}
