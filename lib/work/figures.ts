import { MINUTE, SECOND } from '../format/time';
import type { Counters, FailingRun, SampledRun, Tally, WorkReading } from '../observation';
import type { FailureKind } from '../views';
import { FEWEST_FAILED, ratio, type Share } from './evidence';
import { attemptsIn } from './ledger';
import type { Ledger } from './memory-schema';

export const failureKinds: FailureKind[] = ['workflowTasks', 'workflows', 'activities'];

/** Up to the newest heartbeat, it holds one of each worker: they come a minute apart. */
const LATELY_MS = 55 * SECOND;
const OLDEST_BEAT_MS = 3 * MINUTE;
/** What one failing run makes in its first minute, at Temporal's default retries. */
const ATTEMPTS_PER_RUN = 6;

/** How much of a build's work fails in one way. */
export interface Signal extends Share {
  unit: 'runs' | 'attempts';
  /** How many of them one observation stands for. */
  weight: number;
  examples: FailingRun[];
}

interface Trend {
  lately: Share | null;
  /** Of the whole deployment. */
  past: Share | null;
}

export interface KindFigures extends Trend {
  /** By runs. Null when they cannot be read. */
  runs: Signal | null;
  /** Recent attempts. Null for workflows, and with no heartbeat. */
  attempts: Signal | null;
  attemptsBefore: Share | null;
  /** Failing runs may be out of our sight, so attempts must speak for them. */
  isPartial: boolean;
}

/** All that is measured of one build's work. */
export interface Figures {
  buildId: string;
  sinceAt: number;
  tally: Tally | null;
  /** The tally, and the running workflows that it misses. */
  total: number;
  /** Of `total`, those that have closed or are old enough to show a stall. */
  settled: number;
  counters: Counters | null;
  kinds: Record<FailureKind, KindFigures>;
}

export interface Sources {
  buildId: string;
  /** The new build that is compared with it. */
  replacedBy: string | null;
  sinceAt: number;
  tally: Tally | null;
  reading: WorkReading | null;
  /** Null while no worker of the build has sent counters. */
  ledger: Ledger | null;
  ledgers: Ledger[];
  /** The deployment's past ends here at the latest. */
  pastUntilAt: number;
  /** It has an activity queue whose workflows may be another deployment's. */
  servesOthers: boolean;
  now: number;
}

/** What was really observed, which is all that a test may count. */
export function observed({ failed, runs, weight }: Signal): Share {
  return { failed: failed / weight, runs: runs / weight };
}

export function isMany(signal: Signal | null): signal is Signal {
  // A weighted sum divided by its mean weight is a whole number only up to rounding.
  return signal !== null && observed(signal).failed >= FEWEST_FAILED - 1e-9;
}

/** The runs if enough of them fail, else the attempts where runs may be out of sight and most attempts fail. */
export function failingSignal({ runs, attempts, isPartial }: KindFigures): Signal | null {
  if (isMany(runs)) return runs;
  return isPartial && isMany(attempts) && ratio(attempts) >= 0.5 ? attempts : null;
}

export function totalOf({ completed, continued, failed, running }: Tally): number {
  return completed + continued + failed + running;
}

function weightOf(runs: SampledRun[]): number {
  return runs.reduce((sum, { weight }) => sum + weight, 0);
}

function isHarmful({ failure }: FailingRun): boolean {
  return !failure?.benign;
}

/** Null unless a heartbeat has come since. */
function attemptsSince(ledger: Ledger | null, at: number): Counters | null {
  return ledger?.workers.some(({ beatAt }) => beatAt >= at) ? attemptsIn([ledger], at) : null;
}

function shareOf({ processed, failed }: Counters[keyof Counters]): Share {
  return { failed, runs: Math.max(processed, failed) };
}

/** Where workflows fail fast and succeed slowly, the closed ones alone would all have failed. */
function flowOf({ completed, continued, failed, running }: Tally, harmful: number): Share {
  return { failed: failed * harmful, runs: failed + Math.max(completed + continued, running) };
}

function closedFigures({ buildId, replacedBy, tally, reading }: Sources): KindFigures {
  const examplesOf = (id: string | null): FailingRun[] =>
    reading?.failed.find((each) => each.buildId === id)?.runs ?? [];
  const harmfulIn = (runs: FailingRun[]): number => runs.filter(isHarmful).length / Math.max(1, runs.length);
  const examples = examplesOf(buildId);
  // A few examples give a rough share, so the old build is never excused more than the new one.
  const harmful = examples.length > 0 ? Math.max(harmfulIn(examples), harmfulIn(examplesOf(replacedBy))) : 1;
  const lately = reading?.lately.find((each) => each.buildId === buildId);
  return {
    runs: tally && {
      failed: tally.failed * harmful,
      runs: totalOf(tally),
      unit: 'runs',
      weight: 1,
      examples: examples.filter(isHarmful),
    },
    lately: lately ? flowOf(lately, harmful) : null,
    past: reading?.past ? flowOf(reading.past, harmful) : null,
    attempts: null,
    attemptsBefore: null,
    isPartial: false,
  };
}

function stallFigures(sources: Sources, kind: keyof Counters, own: SampledRun[], total: number): KindFigures {
  const { buildId, tally, reading, ledger, ledgers, sinceAt, now } = sources;
  const stalled = own.filter((run) => run.buildId === buildId && run.stall?.kind === kind);
  const hits = stalled.filter(({ stall }) => stall && isHarmful(stall));
  const examples = hits.flatMap(({ stall }) => stall ?? []);
  const weighed = hits.length > 0 ? hits : own.filter((run) => run.startedAt >= sinceAt);
  const weight = Math.max(1, weightOf(weighed) / Math.max(1, weighed.length));
  const runs: Signal | null =
    tally && reading?.running ? { failed: weightOf(hits), runs: total, unit: 'runs', weight, examples } : null;
  const latelyAt = Math.max(now - OLDEST_BEAT_MS, ...(ledger?.workers.map(({ beatAt }) => beatAt - LATELY_MS) ?? []));
  const lately = attemptsSince(ledger, latelyAt)?.[kind];
  const before = shareOf(attemptsIn(ledgers, -Infinity, Math.min(sources.pastUntilAt, latelyAt))[kind]);
  const isOutOfSight =
    !runs || reading?.running?.some((run) => run.weight > 1) || (kind === 'activities' && sources.servesOthers);
  // A workflow that has closed got through its workflow tasks. It may well have retried its activities.
  const hasPast = kind === 'workflowTasks' && runs && reading?.past;
  const young = hits.filter((run) => run.startedAt >= sinceAt);
  return {
    runs,
    lately: hasPast ? observed({ ...runs, failed: weightOf(young) }) : null,
    past: hasPast ? { failed: 0, runs: totalOf(hasPast) } : null,
    attempts: lately ? { unit: 'attempts', weight: ATTEMPTS_PER_RUN, examples, ...shareOf(lately) } : null,
    attemptsBefore: before.runs > 0 ? before : null,
    isPartial: isOutOfSight && hits.length === stalled.length,
  };
}

export function figuresOf(sources: Sources): Figures {
  const { buildId, sinceAt, tally, reading, ledger } = sources;
  // A run that stalls as it upgrades counts for both: it worked on the build that it left.
  const own = reading?.running?.filter((run) => run.buildId === buildId || run.listedBuildId === buildId) ?? [];
  const untallied = own.filter((run) => run.listedBuildId !== buildId || run.startedAt < sinceAt);
  // The runs are listed after they are counted, so a few more may have started.
  const closed = tally ? totalOf(tally) - tally.running : 0;
  const settled = Math.round(closed + weightOf(own));
  const total = Math.max(settled, Math.round(closed + (tally?.running ?? 0) + weightOf(untallied)));
  return {
    buildId,
    sinceAt,
    tally,
    total,
    settled,
    counters: attemptsSince(ledger, sinceAt),
    kinds: {
      workflowTasks: stallFigures(sources, 'workflowTasks', own, total),
      workflows: closedFigures(sources),
      activities: stallFigures(sources, 'activities', own, total),
    },
  };
}
