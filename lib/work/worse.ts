import type { FailureKind } from '../views';
import { FEWEST_RUNS, failsMore, hasRisen, ratio, type Share } from './evidence';
import { type Figures, failingSignal, isMany, type KindFigures, observed, type Signal } from './figures';
import type { UsualStalls } from './memory-schema';
import type { Stretch } from './stretch';
import { exceedsUsual } from './usual';

/** Each look draws a new sample, which the test's bound for repeated looks does not cover. */
const SAMPLE_CAUTION = 10;
/** Of its attempts. A build that failed fewer had no activity that waits by being retried. */
const HARDLY_EVER = 0.02;

export interface Pair {
  stretch: Stretch;
  basis: 'same-stretch' | 'last-hour';
  newer: Figures;
  older: Figures;
  /** Of the older. */
  usual: UsualStalls | undefined;
}

/**
 * A ramp gives the new build more of the later runs, so a fault that hits both late would look like its own. The old
 * build therefore gets credit for no more runs than it would have had if the ramp had always been at its top.
 */
function comparable(older: Signal, newer: Signal, { basis, stretch: { topRamp } }: Pair): Share {
  if (basis === 'last-hour' || !topRamp) return observed(older);
  const credited = Math.max(older.failed, Math.min(older.runs, (newer.runs * (100 - topRamp)) / topRamp));
  const runs = Math.min(observed(older).runs, credited);
  return { failed: runs * ratio({ failed: older.failed, runs: credited }), runs };
}

/**
 * Why the new build's many retrying runs are not held against it, if they are not. Once the old build's runs have closed,
 * they no longer show that they too waited by retrying.
 */
export function excuseForRetries({ newer, older, usual, stretch }: Pair): 'usual' | 'no-baseline' | null {
  const signal = newer.kinds.activities.runs;
  if (stretch.promotedAt === null || !isMany(signal)) return null;
  if (usual && !exceedsUsual(signal, usual)) return 'usual';
  const [now, before] = [newer.kinds.activities.attempts, older.kinds.activities.attemptsBefore];
  if (!before || before.runs < FEWEST_RUNS) return usual ? null : 'no-baseline';
  if (ratio(before) < HARDLY_EVER) return null;
  if (!now || now.runs < FEWEST_RUNS) return 'no-baseline';
  return ratio(now) < 2 * ratio(before) ? 'usual' : null;
}

function withoutContinued(signal: Signal, { tally }: Figures): Signal {
  return { ...signal, runs: signal.runs - (tally?.continued ?? 0) };
}

/** What the new build's signal is set against. */
export function baselineOf(kind: FailureKind, { unit }: Signal, { older, stretch }: Pair): Share | null {
  const { runs, attempts, attemptsBefore } = older.kinds[kind];
  if (unit === 'runs') return runs;
  return stretch.promotedAt === null ? attempts : attemptsBefore;
}

export function isWorse(kind: FailureKind, pair: Pair): boolean {
  const { newer, older, stretch, usual } = pair;
  let signal = failingSignal(newer.kinds[kind]);
  const baseline = signal && baselineOf(kind, signal, pair);
  if (!signal || !baseline) return false;
  if (signal.unit === 'attempts') {
    return hasRisen(observed(signal), observed({ ...signal, ...baseline }));
  }
  if (kind === 'activities' && excuseForRetries(pair)) return false;
  if (kind === 'workflowTasks' && stretch.promotedAt !== null) {
    // Auto-upgrading runs that were stuck before have moved over.
    signal = { ...signal, failed: signal.failed - (usual?.stuck ?? 0) };
  }
  const { runs } = older.kinds[kind];
  if (!runs || !isMany(signal)) return false;
  const caution = signal.weight > 1 || runs.weight > 1 ? SAMPLE_CAUTION : 1;
  const outdoes = (own: Signal, other: Signal): boolean =>
    failsMore(observed(own), comparable(other, own, pair), caution);
  // Pinned workflows that continue as new pad the old build's count with runs that the new one never gets.
  return outdoes(signal, runs) && outdoes(withoutContinued(signal, newer), withoutContinued(runs, older));
}

/** The build's rise against the deployment's past, if it has one. */
export function riseOf(figures: KindFigures): { lately: Share; past: Share } | null {
  const { lately, past, attempts, attemptsBefore } = figures;
  if (lately && past && hasRisen(lately, past)) return { lately, past };
  if (!attempts || !attemptsBefore || !failingSignal(figures)) return null;
  const rose = hasRisen(observed(attempts), observed({ ...attempts, ...attemptsBefore }));
  return rose ? { lately: attempts, past: attemptsBefore } : null;
}
