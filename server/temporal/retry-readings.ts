import { LOOK_WITHIN_MS } from '@/lib/assess/plan-retries';
import type { RetriesReading } from '@/lib/observation/retries';
import type { Call } from './client';
import type { Feature } from './features';
import type { Want } from './refresher';
import type { ReadingKind } from './refresher-set';
import { readRetries } from './retry-reads';
import { Turns } from './turns';

const last: Want = { pace: 'rare', serving: false };

/** A whole fleet can wake on the hour, so these looks go one at a time, and their calls let all others go first. */
export function retryReadings(
  call: (want: Want, feature: Feature) => Call,
  intervalMs: () => number,
): ReadingKind<RetriesReading> {
  const turns = new Turns(() => 'rare');
  return {
    what: 'retried activities',
    intervalMs,
    wanted: ({ retries = [] }, name) =>
      retries.map((plan) => ({
        key: `${name}:${plan.buildId}`,
        pace: 'normal',
        serving: false,
        trigger: String(plan.wokeAt),
        read: () => {
          const askedAt = Date.now();
          const calls = { list: call(last, 'workflows by version'), describe: call(last, 'open runs') };
          return turns.take(name, async () =>
            Date.now() - askedAt < LOOK_WITHIN_MS
              ? readRetries(calls, name, plan)
              : { readAt: 0, buildId: plan.buildId, activities: [] },
          );
        },
      })),
    repeats: () => false,
  };
}
