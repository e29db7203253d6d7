import { HOUR, SECOND } from '../format/time';
import type { Heartbeat, WorkReading } from '../observation';
import type { Comparison, FailureKind, Phase } from '../views';
import { isServing } from '../views/health';
import { compare } from './compare';
import { diagnose, failTogether, type Trouble } from './diagnose';
import { FEWEST_RUNS, type Share } from './evidence';
import { type Figures, failureKinds, figuresOf, totalOf } from './figures';
import { book } from './ledger';
import type { Ledger, WorkMemory } from './memory-schema';
import type { Stretch } from './stretch';
import { noteUsual } from './usual';
import type { Pair } from './worse';

/** Temporal's exact time for a step replaces ours a moment later. */
const SAME_START_MS = 30 * SECOND;

/** A build that serves, or that a new one is compared with. */
export interface WorkingBuild {
  buildId: string;
  phase: Phase;
  hasTraffic: boolean;
  /** When it first had traffic. */
  activeAt: number;
  beats: Heartbeat[];
  hasWorkflows: boolean;
  servesOthers: boolean;
  /** Its last comparison as the new build. */
  comparison: Comparison | undefined;
}

export interface WorkFacts {
  now: number;
  builds: WorkingBuild[];
  stretch: Stretch | null;
  /** Null unless it is fresh. */
  reading: WorkReading | null;
  /** Why it is too old to clear a build, if it is. */
  outdated: string | null;
  problem: string | null;
}

export interface JudgedWork {
  figures: Figures[];
  pair: Pair | null;
  comparison: Comparison | null;
  troubles: Trouble[];
  problem: string | null;
  memory: WorkMemory;
}

export const noWork: JudgedWork = {
  figures: [],
  pair: null,
  comparison: null,
  troubles: [],
  problem: null,
  memory: { ledgers: [], usual: [], diagnoses: [] },
};

function of<T extends { buildId: string | null }>(items: T[] | undefined, buildId: string | undefined): T | undefined {
  return items?.find((item) => item.buildId === buildId);
}

function isSameStart(at: number, { sinceAt }: Stretch): boolean {
  return Math.abs(at - sinceAt) < SAME_START_MS;
}

/** The same stretch, unless the old build got too little of it before it was replaced. */
function basisOf({ reading }: WorkFacts, { against, promotedAt, topRamp }: Stretch): Pair['basis'] {
  const tally = of(reading?.started, against);
  const shared = topRamp !== null && (!tally || totalOf(tally) >= FEWEST_RUNS);
  return promotedAt === null || shared ? 'same-stretch' : 'last-hour';
}

function measure(facts: WorkFacts, build: WorkingBuild, ledgers: Ledger[]): Figures {
  const { now, stretch, reading } = facts;
  const { buildId, servesOthers } = build;
  const isLastHour = stretch?.against === buildId && basisOf(facts, stretch) === 'last-hour';
  const found = isLastHour ? of(reading?.lastHour ? [reading.lastHour] : [], buildId) : of(reading?.started, buildId);
  const isInPair = stretch?.buildId === buildId || (stretch?.against === buildId && !isLastHour);
  // Until the first reading of a new comparison, the last one is about another time.
  const tally = found && (!stretch || !isInPair || isSameStart(found.fromAt, stretch)) ? found : null;
  const sinceAt = tally?.fromAt ?? (isLastHour ? (stretch.promotedAt ?? now) - HOUR : (stretch?.sinceAt ?? now - HOUR));
  const ledger = of(ledgers, buildId) ?? null;
  const pastUntilAt = stretch?.sinceAt ?? now;
  const replacedBy = stretch?.against === buildId ? stretch.buildId : null;
  return figuresOf({ buildId, replacedBy, sinceAt, tally, reading, ledger, ledgers, pastUntilAt, servesOthers, now });
}

/** Measures the work of each build, compares the new one with the old, and says which is in trouble and why. */
export function judgeWork(facts: WorkFacts, before: WorkMemory): JudgedWork {
  const { now, builds, stretch, problem } = facts;
  const ledgers = builds
    .map(({ buildId, beats, activeAt }) => {
      const ledger = of(before.ledgers, buildId) ?? { buildId, workers: [], entries: [] };
      return book(ledger, beats, activeAt, stretch?.sinceAt ?? 0, now);
    })
    .filter(({ workers, entries }) => workers.length + entries.length > 0);
  const measured = builds.map((build) => ({ figures: measure(facts, build, ledgers), ...build }));
  const usual = measured.flatMap(
    ({ buildId, figures, hasTraffic }) => noteUsual(of(before.usual, buildId), figures, hasTraffic, now) ?? [],
  );

  const [newer, older] = [of(measured, stretch?.buildId), of(measured, stretch?.against)];
  const pair: Pair | null =
    stretch && newer && older
      ? {
          stretch,
          basis: basisOf(facts, stretch),
          newer: newer.figures,
          older: older.figures,
          usual: of(usual, older.buildId),
        }
      : null;
  // An old build that was itself to blame says nothing about a dependency.
  const together = (kind: FailureKind): Share | null =>
    pair && !older?.comparison?.worseAt.includes(kind) ? failTogether(kind, pair, before.diagnoses) : null;
  const last = newer?.comparison;
  const comparison =
    pair &&
    compare(pair, {
      together: failureKinds.filter(together),
      earlier: last && isSameStart(Date.parse(last.since), pair.stretch) ? last : undefined,
      problem,
      outdated: facts.outdated,
      isActivityOnly: newer?.hasWorkflows === false,
    });

  const serving = measured.filter(({ phase }) => isServing(phase));
  const troubles = serving.flatMap((build) =>
    failureKinds.flatMap((kind) => {
      const isWorse = comparison?.worseAt.includes(kind) ?? false;
      const isShared = !isWorse && (build === newer || build === older);
      const ofKind = before.diagnoses.filter((each) => each.kind === kind);
      const known = of(ofKind, build.buildId);
      const replaced = build === newer ? of(ofKind, older?.buildId) : undefined;
      const isBlamed = isWorse && build === newer;
      return diagnose({ ...build, kind, isBlamed, together: isShared ? together(kind) : null, known, replaced }) ?? [];
    }),
  );
  const unchecked = before.diagnoses.filter(
    ({ buildId, kind }) =>
      of(serving, buildId)?.figures.kinds[kind].runs === null &&
      !troubles.some((each) => each.buildId === buildId && each.kind === kind),
  );
  const diagnoses = [
    ...troubles.map(({ buildId, kind, cause, past }) => ({ buildId, kind, cause, past })),
    ...unchecked,
  ];
  const figures = measured.map((build) => build.figures);
  return { figures, pair, comparison, troubles, problem, memory: { ledgers, usual, diagnoses } };
}
