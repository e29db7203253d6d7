import { named, type Phrase, say, toSentence } from '../format/sentence';
import { plural } from '../format/text';
import { iso, SECOND } from '../format/time';
import type { Comparison, FailureKind } from '../views';
import { FEWEST_FAILED, FEWEST_RUNS, ratio, type Share } from './evidence';
import { type Figures, failingSignal, failureKinds } from './figures';
import { count, fails, outOf } from './words';
import { baselineOf, excuseForRetries, isWorse, type Pair } from './worse';

/** Sound runs close at once, and a stuck one takes this long to show. */
const STALLS_SHOW_MS = 30 * SECOND;

export interface Circumstances {
  /** What both builds have begun to fail. */
  together: FailureKind[];
  /** The last result of this same comparison. */
  earlier: Comparison | undefined;
  /** Why workflows cannot be counted, if that is why there is no tally. */
  problem: string | null;
  /** The new build polls no workflow queue. */
  isActivityOnly: boolean;
  /** Why the counts are too old to clear a build. They can still blame one. */
  outdated: string | null;
}

/** ", against 2 of 188 for 1.0.0-9996". */
export function against(baseline: Share, { older, basis }: Pair): Phrase {
  return say`, against ${outOf(baseline)} for ${named(older.buildId)}${basis === 'last-hour' ? ' in its last hour' : ''}`;
}

function describeWorse(kinds: FailureKind[], pair: Pair): Phrase | undefined {
  return kinds.flatMap((kind) => {
    const signal = failingSignal(pair.newer.kinds[kind]);
    const baseline = signal && baselineOf(kind, signal, pair);
    if (!signal || !baseline) return [];
    return say`${named(pair.newer.buildId)} ${fails(kind, signal)}${against(baseline, pair)}.`;
  })[0];
}

/** A verdict of worse is final, as the test requires, unless the old build turns out to fail as much. */
function hasCaughtUp(kind: FailureKind, { newer, older }: Pair): boolean {
  const [own, other] = [newer.kinds[kind].runs, older.kinds[kind].runs];
  return !!own && !!other && own.failed > 0 && other.failed >= FEWEST_FAILED && ratio(other) >= ratio(own);
}

function troubled({ kinds, total, counters }: Figures, counted: FailureKind[], isActivityOnly: boolean): Share {
  if (isActivityOnly) return { failed: counters?.activities.failed ?? 0, runs: counters?.activities.processed ?? 0 };
  return { failed: counted.reduce((sum, kind) => sum + (kinds[kind].runs?.failed ?? 0), 0), runs: total };
}

function withoutBlame(
  pair: Pair,
  { problem, together, isActivityOnly }: Circumstances,
): [Comparison['verdict'], Phrase] {
  const { newer, older } = pair;
  const [own, other] = [named(newer.buildId), named(older.buildId)];
  if (isActivityOnly && !(newer.counters && older.counters)) {
    return ['unknown', say`${own} runs only activities, and no heartbeats of both builds count them.`];
  }
  if (!isActivityOnly && !(newer.tally && older.tally)) {
    return problem
      ? ['unknown', say`The workflows of ${own} cannot be counted: ${problem}`]
      : ['too-early', say`The workflows of ${own} have not been counted yet.`];
  }
  const excuse = excuseForRetries(pair);
  const counted = failureKinds.filter((kind) => kind !== 'activities' || !excuse);
  const retrying = count(newer.kinds.activities.runs?.failed ?? 0);
  const [ours, theirs] = [troubled(newer, counted, isActivityOnly), troubled(older, counted, isActivityOnly)];
  const unit = isActivityOnly ? 'activity attempt' : 'workflow';
  const [done, doneBefore] = isActivityOnly ? [ours.runs, theirs.runs] : [newer.settled, older.settled];
  const seesStalls = newer.kinds.workflowTasks.runs !== null && !isActivityOnly;
  const counts = say`${outOf(ours)} ${unit}s failed${seesStalls ? (excuse ? ' or got stuck' : ' or stalled') : ''}${against(theirs, pair)}`;
  if (excuse === 'no-baseline') {
    return [
      'too-early',
      say`${retrying} workflows of ${own} keep retrying an activity, and it is not known whether as many did on ${other}. Otherwise ${counts}.`,
    ];
  }
  if (Math.min(done, doneBefore) < FEWEST_RUNS) {
    const had = say`${own} has had ${plural(done, unit)}, and ${other} has had ${doneBefore}`;
    return [
      'too-early',
      say`Too little work to judge: ${ours.failed > 0 ? counts : had}. It takes ${FEWEST_RUNS} of each.`,
    ];
  }
  if (together.length > 0) return ['alike', say`Both builds have begun to fail. On ${own} so far, ${counts}.`];
  const isLeaning = ours.failed >= FEWEST_FAILED && ratio(ours) > 3 * ratio(theirs);
  if (isLeaning) return ['too-early', say`It is not yet clear whether ${own} is worse: ${counts}.`];
  if (!seesStalls && !newer.counters) {
    return ['unknown', say`Rollcall cannot see whether workflows of ${own} hang. ${counts}.`];
  }
  if (!isActivityOnly && (newer.tally?.readAt ?? 0) < pair.stretch.sinceAt + STALLS_SHOW_MS) {
    return ['too-early', say`It is too soon for a stuck workflow of ${own} to show. So far ${counts}.`];
  }
  const asEver = excuse ? say` ${retrying} more retry an activity, as runs of ${other} did.` : '';
  return ['alike', say`${own} does no worse so far: ${counts}.${asEver}`];
}

export function compare(pair: Pair, circumstances: Circumstances): Comparison {
  const { earlier, together, outdated } = circumstances;
  const { stretch, basis } = pair;
  const worseAt = failureKinds.filter((kind) =>
    earlier?.worseAt.includes(kind) ? !hasCaughtUp(kind, pair) : !together.includes(kind) && isWorse(kind, pair),
  );
  const lastTold = earlier && { text: earlier.summary, marks: earlier.summaryMarks };
  const blame = worseAt.length > 0 && (describeWorse(worseAt, pair) ?? lastTold);
  const found = blame ? (['worse', blame] as const) : withoutBlame(pair, circumstances);
  const [verdict, phrase] =
    found[0] === 'alike' && outdated ? (['unknown', say`${outdated}. Last known: ${found[1]}`] as const) : found;
  const { text, marks } = toSentence(phrase);
  return {
    buildId: stretch.buildId,
    against: stretch.against,
    verdict,
    summary: text,
    summaryMarks: marks,
    since: iso(stretch.sinceAt),
    basis,
    worseAt,
  };
}
