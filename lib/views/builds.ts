import type { DeploymentView } from './deployment';

export function buildsOf(deployment: DeploymentView): string[] {
  return deployment.versions.map(({ buildId }) => buildId);
}
