import { describeComparison } from '../fleet/comparison';
import { named, type Phrase, say } from '../format/sentence';
import { shortHash, withoutFullStop } from '../format/text';
import { MINUTE, SECOND } from '../format/time';
import { pageUrl } from '../links/urls';
import { refKey, refOf } from '../observation/ref';
import { isArrival, type Outcome, type PastRollout, pastRollouts } from '../report/rollouts';
import type { ActivityEntry, Comparison, DeploymentView, TimelineEvent } from '../views';
import { toEntry } from './entry';

export const SOON_AFTER_MS = 30 * MINUTE;

export interface RolloutRecord {
  entry: ActivityEntry;
  /** The ID of the promotion that it took back. */
  undoes: string | null;
}

const states: Record<Outcome, ActivityEntry['state']> = {
  'in progress': 'under-way',
  promoted: 'promoted',
  'rolled back': 'rolled-back',
  'gate failed': 'gate-failed',
  superseded: 'superseded',
  'not known': 'unknown',
};

/** The first view to show an event is that of its recording, even where we learned of it late. */
function shownAt({ at, momentAt }: TimelineEvent): number {
  return Math.max(Date.parse(at), Date.parse(momentAt ?? at));
}

function fateOf({ outcome, end }: PastRollout, steps: TimelineEvent[]): Phrase {
  const percentage = steps.findLast(({ kind }) => kind === 'ramping')?.percentage ?? null;
  const share = percentage === null ? '' : ` at ${percentage}%`;
  switch (outcome) {
    case 'promoted':
      return '';
    case 'in progress':
      return share ? `, ramping${share}` : ', not promoted yet';
    case 'rolled back':
      return end?.kind === 'current' ? ', promoted and later taken back' : `, given up${share}`;
    case 'superseded':
      return `, superseded${share}`;
    case 'gate failed':
      return say`. ${{ text: end?.summary ?? '', marks: end?.summaryMarks ?? [] }}`;
    case 'not known':
      return '. Temporal no longer tells how it ended';
  }
}

function toldOf(comparison: Comparison | null): Phrase {
  if (comparison?.verdict !== 'worse' && comparison?.verdict !== 'alike') return '';
  const { text, marks } = describeComparison(comparison);
  return say`. ${{ text: withoutFullStop(text), marks }}`;
}

/** A version keeps only its latest comparison, which belongs to the last try that had begun by then. */
function comparisonOf(rollout: PastRollout, rollouts: PastRollout[], comparison: Comparison | null): Comparison | null {
  if (!comparison) return null;
  const since = Date.parse(comparison.since);
  const isThen = ({ buildId, start, end }: PastRollout): boolean =>
    buildId === rollout.buildId && Date.parse(start.at) <= since + SECOND && (!end || since <= shownAt(end) + MINUTE);
  return rollouts.findLast(isThen) === rollout ? comparison : null;
}

function idOf(view: DeploymentView, { buildId, start }: PastRollout): string {
  return shortHash(`${refKey(view)} ${buildId} ${start.at}`);
}

/**
 * Those that had not ended before `from`. `events` are oldest first, each with when it was first recorded as its
 * `momentAt`. No view is kept before `keptFrom`.
 */
export function rolloutRecords(
  view: DeploymentView,
  events: TimelineEvent[],
  from: number,
  keptFrom: number,
  latestComparison: (buildId: string) => Comparison | null,
): RolloutRecord[] {
  const rollouts = pastRollouts(events);
  const promoted = events.flatMap((event) =>
    event.kind === 'current' ? rollouts.filter(({ end }) => end === event) : [],
  );
  return rollouts
    .filter(({ end }) => !end || Date.parse(end.at) >= from)
    .map((rollout) => {
      const { buildId, start, end, outcome } = rollout;
      const place = promoted.indexOf(rollout);
      const undone = promoted[place - 1]?.outcome === 'rolled back' ? promoted[place - 1] : undefined;
      const undoing = place >= 0 && outcome === 'rolled back' ? promoted[place + 1] : undefined;
      const during = events.slice(events.indexOf(start), end ? events.indexOf(end) : undefined);
      const steps = during.filter((event) => event.buildId === buildId && isArrival(event));
      const serving = events.findLast(({ kind, at }) => kind === 'current' && at < start.at)?.buildId;
      const old = place >= 0 ? rollout.replaced : serving;
      const builds =
        old && old !== buildId
          ? say`${undone ? 'Back from ' : ''}${named(old)} to ${named(buildId)}`
          : say`Build ${named(buildId)}`;
      const comparison = comparisonOf(rollout, rollouts, latestComparison(buildId));
      const outline = {
        id: idOf(view, rollout),
        startAt: Date.parse(start.at),
        endAt: end && Date.parse(end.at),
        told: say`${builds}${fateOf(rollout, steps)}${toldOf(comparison)}`,
        path: pageUrl.version(view, buildId),
        shownAt: Math.max(keptFrom, shownAt(undoing?.end ?? end ?? steps.at(-1) ?? start)),
      };
      const entry = toEntry(outline, {
        kind: 'rollout',
        state: states[outcome],
        ...refOf(view),
        buildId,
        owner: view.owner,
        approximate: start.approximate || (end?.approximate ?? false),
        verdict: comparison?.verdict ?? null,
      });
      return { entry, undoes: undone ? idOf(view, undone) : null };
    });
}

/** The step of a rollout that came shortly before `at`. A guessed time blames nothing. */
export function rolloutBefore(events: TimelineEvent[], at: number): ActivityEntry['afterRollout'] {
  const step = events.findLast((event) => isArrival(event) && !event.approximate && Date.parse(event.at) <= at);
  const ms = step ? at - Date.parse(step.at) : Infinity;
  return step?.buildId && ms <= SOON_AFTER_MS ? { buildId: step.buildId, seconds: Math.round(ms / SECOND) } : null;
}
