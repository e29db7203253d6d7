import type { Observation } from '../observation';
import { isDeleted } from '../scene/visibility';
import type { Settings } from '../settings/settings';
import { thresholds } from '../settings/thresholds';
import type { Assessment } from './index';

/** By then it has forgotten its pods and its findings. */
const FORGETS_MS = Math.max(thresholds.gonePodMemoryMs, thresholds.repeatedEvictionsMs, thresholds.findingReturnMs);

/**
 * Until when a deleted deployment needs no verdict, unless it comes back: the clock alone only makes it forget.
 * Null while it exists, its deletion is in doubt, or it has versions to shelve.
 */
export function dormantUntil(
  observation: Observation,
  { view, memory }: Assessment,
  { retentionMs }: Settings,
): number | null {
  const { deletedAt, legacy = false, shelf } = memory;
  if (deletedAt === null || view.versions.length > 0 || view.facts?.loading || !isDeleted(observation, legacy)) {
    return null;
  }
  const ends = [deletedAt + FORGETS_MS, ...(shelf?.versions ?? []).map(({ prunedAt }) => prunedAt + retentionMs)];
  return Math.min(...ends.filter((at) => at >= Date.parse(view.assessedAt))) + 1;
}
