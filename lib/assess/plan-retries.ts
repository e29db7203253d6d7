import { MINUTE } from '../format/time';
import type { ScalerMemory } from '../scene/scaler-memory-schema';
import { allowsRest } from '../scene/scalers';
import type { Scene } from '../scene/scene';
import { queueNames } from '../scene/work';
import { isRetired } from '../views/health';

/** After this many looks in a row that found nothing, most wakes go by without one. */
const TRUSTED_AFTER = 3;
const TRUSTED_FOR_MS = 10 * MINUTE;
/** A look that cannot be had in this time is given up. */
export const LOOK_WITHIN_MS = 5 * MINUTE;

/** A look for the activities that a version lost when it was scaled to zero. */
export interface RetriesPlan {
  buildId: string;
  /** Its workflow queues, whose runs are the likeliest to have them. */
  queues: string[];
  /** Of the last scale-down, by our clock. Later runs had nothing to lose. */
  zeroAt: number;
  wokeAt: number | null;
  /** Runs that have lost an attempt before. */
  runs: { workflowId: string; runId: string }[];
}

/** The retry of a lost attempt wakes the version, so a wake is the moment to look. With a loss in hand, we watch the next zero. */
function isLookDue({ zeros = [], lastLook }: ScalerMemory, now: number): boolean {
  const last = zeros.at(-1);
  if (!last) return false;
  if (last.untilAt === null) return lastLook?.misses === 0 && !last.cut;
  const { at = 0, misses = 0 } = lastLook ?? {};
  const isTrusted = misses >= TRUSTED_AFTER && last.untilAt - at < TRUSTED_FOR_MS;
  return at < last.untilAt && !isTrusted && now - last.untilAt < LOOK_WITHIN_MS;
}

export function planRetries({ versions, now }: Scene): RetriesPlan[] {
  return versions.flatMap((version): RetriesPlan[] => {
    const { buildId, phase, scalers, memory } = version;
    if (isRetired(phase) || !scalers.some(allowsRest) || queueNames(version, 'activity').length === 0) return [];
    const zeros = memory.scalers.find((each) => isLookDue(each, now))?.zeros ?? [];
    const last = zeros.at(-1);
    if (!last) return [];
    const runs = zeros.flatMap(({ cut }) => (cut ? { workflowId: cut.workflowId, runId: cut.runId } : []));
    return [{ buildId, queues: queueNames(version, 'workflow'), zeroAt: last.at, wokeAt: last.untilAt, runs }];
  });
}
