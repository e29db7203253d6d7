import { refKey } from '../observation/ref';
import { worstFirst } from '../present/summary';
import type { DeploymentSummary, Fleet } from '../views';

/** Worst first, deleted ones last. */
export function compareSummaries(a: DeploymentSummary, b: DeploymentSummary): number {
  return Number(a.deletedAt !== null) - Number(b.deletedAt !== null) || worstFirst(a, b);
}

/** The other summaries keep their identity, so that their rows are not drawn again. */
export function withSummary(fleet: Fleet, summary: DeploymentSummary): Fleet {
  const key = refKey(summary);
  return { deployments: [...fleet.deployments.filter((other) => refKey(other) !== key), summary] };
}

/** Keeps rows where they were while someone points at them. Newcomers go last. */
export function inHeldOrder(deployments: DeploymentSummary[], heldKeys: string[]): DeploymentSummary[] {
  const places = new Map(heldKeys.map((key, place) => [key, place]));
  const placeOf = (summary: DeploymentSummary): number => places.get(refKey(summary)) ?? places.size;
  return deployments.toSorted((a, b) => placeOf(a) - placeOf(b));
}
