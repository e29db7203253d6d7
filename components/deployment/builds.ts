import type { DeploymentView } from '@/lib/views';

export function buildsOf(deployment: DeploymentView): string[] {
  return deployment.versions.map(({ buildId }) => buildId);
}
