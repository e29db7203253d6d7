import type { DeploymentView } from './deployment';

/** Newest first, with any that `versions` leaves out. */
export function buildsOf(deployment: DeploymentView): string[] {
  return deployment.builds ?? deployment.versions.map(({ buildId }) => buildId);
}
