import type { DeploymentSummary, Finding, Fleet, StatusView } from '../views';
import { isOwnedBy, isShown, openFindings } from './filter';
import { platformFindings } from './view';

/** Those of any of these owners. With none named, all. */
export function ownedBy(deployments: DeploymentSummary[], owners: string[]): DeploymentSummary[] {
  return deployments.filter(({ owner }) => owners.length === 0 || owners.some((each) => isOwnedBy(owner, each)));
}

/** As on the fleet page, a platform finding has no owner, but is listed for those whose deployments it affects. */
export function findingsFor({ deployments }: Fleet, status: StatusView, owners: string[]): Finding[] {
  const owned = ownedBy(deployments, owners).filter((summary) => isShown(summary, 'all'));
  const platform = owners.map((owner) =>
    platformFindings(status, owned, { show: 'all', owner, namespace: '', q: '' }, []),
  );
  return openFindings(owned, owners.length === 0 ? status.findings : platform.flat());
}
