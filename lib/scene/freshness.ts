import type { Reading, TemporalFacts } from '../observation';
import type { Settings } from '../settings/settings';
import { thresholds } from '../settings/thresholds';

export const FRESH_INTERVALS = 3;

/** Why there is no verdict, when the fault is neither Temporal's nor the workers'. */
export const OVER_BUDGET = "Rollcall's own limit on Temporal calls has left its data stale";

export interface Clock {
  now: number;
  settings: Pick<Settings, 'pollIntervalMs'>;
}

type Confirmable = Reading & { confirmedAt?: number | undefined };

export function lastSeenAt({ readAt, confirmedAt = readAt }: Confirmable): number {
  return Math.max(readAt, confirmedAt);
}

export function fresh<T extends Reading>(reading: T | null | undefined, intervalMs: number, now: number): T | null {
  return reading && now - reading.readAt <= FRESH_INTERVALS * intervalMs ? reading : null;
}

/** Only the user can allow older evidence, with a longer poll interval. */
function oldestMs({ settings }: Clock): number {
  return Math.max(thresholds.oldestEvidenceMs, FRESH_INTERVALS * settings.pollIntervalMs);
}

/** The last moment at which green may rest on this reading. */
export function expiryOf(reading: Confirmable, intervalMs: number, clock: Clock): number {
  return Math.min(lastSeenAt(reading) + FRESH_INTERVALS * intervalMs, reading.readAt + oldestMs(clock));
}

/** As `fresh`, for a reading that green rests on. */
export function evidence<T extends Reading>(reading: T | null | undefined, intervalMs: number, clock: Clock): T | null {
  return reading && clock.now <= expiryOf(reading, intervalMs, clock) ? reading : null;
}

/** For a reading that is no evidence: whether that is only because our budget has not let us renew it. */
export function isRationed(
  { problem }: TemporalFacts,
  reading: Confirmable | null | undefined,
  intervalMs: number,
  clock: Clock,
): boolean {
  if (problem) return false;
  const isConfirmed = fresh({ readAt: reading?.confirmedAt ?? -Infinity }, intervalMs, clock.now) !== null;
  return isConfirmed || FRESH_INTERVALS * intervalMs > oldestMs(clock);
}
