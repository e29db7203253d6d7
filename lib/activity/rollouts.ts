import { describeComparison } from '../fleet/comparison';
import { named, type Phrase, say } from '../format/sentence';
import { shortHash, withoutFullStop } from '../format/text';
import { MINUTE, SECOND } from '../format/time';
import { pageUrl } from '../links/urls';
import { refKey, refOf } from '../observation/ref';
import { isArrival, type Outcome, type PastRollout, pastRollouts } from '../report/rollouts';
import type { ActivityEntry, Comparison, DeploymentView, TimelineEvent } from '../views';
import { overlaps, type Span, toEntry } from './entry';

export const SOON_AFTER_MS = 30 * MINUTE;

export interface RolloutRecord {
  /** It lacks its comparison as yet. */
  entry: ActivityEntry;
  /** When a comparison can have begun: in this try, and in each later try of its build. */
  tries: Span[];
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

function toldOf(comparison: Comparison): Phrase {
  if (comparison.verdict !== 'worse' && comparison.verdict !== 'alike') return '';
  const { text, marks } = describeComparison(comparison);
  return say`. ${{ text: withoutFullStop(text), marks }}`;
}

function triesFrom(rollout: PastRollout, rollouts: PastRollout[]): Span[] {
  return rollouts
    .slice(rollouts.indexOf(rollout))
    .filter(({ buildId }) => buildId === rollout.buildId)
    .map(({ start, end }) => ({ startAt: Date.parse(start.at) - SECOND, endAt: end && shownAt(end) + MINUTE }));
}

/** A version keeps only its latest comparison, which belongs to the last try that had begun by then. */
export function withComparison(entry: ActivityEntry, tries: Span[], latest: Comparison | null): ActivityEntry {
  if (!latest) return entry;
  const since = Date.parse(latest.since);
  if (tries.findLastIndex((span) => overlaps(span, since, since)) !== 0) return entry;
  const { text, marks } = say`${{ text: entry.summary, marks: entry.summaryMarks }}${toldOf(latest)}`;
  return { ...entry, summary: text, summaryMarks: marks, verdict: latest.verdict };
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
      const outline = {
        id: idOf(view, rollout),
        startAt: Date.parse(start.at),
        endAt: end && Date.parse(end.at),
        told: say`${builds}${fateOf(rollout, steps)}`,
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
      });
      return { entry, tries: triesFrom(rollout, rollouts), undoes: undone ? idOf(view, undone) : null };
    });
}

/** The step of a rollout that came shortly before `at`. A guessed time blames nothing. */
export function rolloutBefore(events: TimelineEvent[], at: number): ActivityEntry['afterRollout'] {
  const step = events.findLast((event) => isArrival(event) && !event.approximate && Date.parse(event.at) <= at);
  const ms = step ? at - Date.parse(step.at) : Infinity;
  return step?.buildId && ms <= SOON_AFTER_MS ? { buildId: step.buildId, seconds: Math.round(ms / SECOND) } : null;
}
