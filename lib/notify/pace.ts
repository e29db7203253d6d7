import { SECOND } from '../format/time';
import type { Settings } from '../settings/settings';
import { thresholds } from '../settings/thresholds';

/** Up to this many at once get a message each. More share one. */
export const MOST_SINGLY = 3;

export interface Pace {
  /** News waits until no more has come for this long, which is as far apart as one fault's readings are. */
  quietMs: number;
  /** The longest wait for a symptom's cause. */
  causeMs: number;
  /** The longest wait, however much keeps coming. */
  gatherMs: number;
  /** A problem has ended once it has stayed away for this long. */
  settleMs: number;
  /** After a start, how long a finding that is there can take to show. */
  warmUpMs: number;
}

export function paceOf({ pollIntervalMs, holdTimeMs }: Pick<Settings, 'pollIntervalMs' | 'holdTimeMs'>): Pace {
  const quietMs = Math.min(Math.max(pollIntervalMs, 3 * SECOND), 15 * SECOND);
  return {
    quietMs,
    causeMs: 2 * quietMs,
    gatherMs: 4 * quietMs,
    settleMs: Math.min(20 * pollIntervalMs, thresholds.findingReturnMs),
    warmUpMs: holdTimeMs + quietMs,
  };
}

/** By key, when news that is not told yet was first and last seen. */
export type Sightings = ReadonlyMap<string, { firstAt: number; lastAt: number }>;

/** What goes away for a moment keeps its place, or something that flaps quickly would never be told. */
export function sight(before: Sightings, keys: string[], { settleMs }: Pace, now: number): Sightings {
  const after = new Map([...before].filter(([, { lastAt }]) => now - lastAt <= settleMs));
  for (const key of keys) after.set(key, { firstAt: after.get(key)?.firstAt ?? now, lastAt: now });
  return after;
}

/** Whether news of these ages has all come in. */
export function isGathered(agesMs: number[], { quietMs, gatherMs }: Pace): boolean {
  return agesMs.every((age) => age >= quietMs) || agesMs.some((age) => age >= gatherMs);
}
