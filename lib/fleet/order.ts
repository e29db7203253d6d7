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

/** The first `most`, and the held rows, which stay where they were while someone reads them. Newcomers go last. */
export function heldRows(deployments: DeploymentSummary[], most: number, heldKeys: string[]): DeploymentSummary[] {
  const places = new Map(heldKeys.map((key, place) => [key, place]));
  const placeOf = (summary: DeploymentSummary): number => places.get(refKey(summary)) ?? places.size;
  return deployments
    .filter((summary, place) => place < most || places.has(refKey(summary)))
    .sort((a, b) => placeOf(a) - placeOf(b));
}
