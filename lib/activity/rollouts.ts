import { describeComparison } from '../fleet/comparison';
import { named, type Phrase, say } from '../format/sentence';
import { withoutFullStop } from '../format/text';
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
function comparisonOf(rollout: PastRollout, rollouts: PastRollout[], view: DeploymentView): Comparison | null {
  const comparison = view.versions.find(({ buildId }) => buildId === rollout.buildId)?.comparison;
  if (!comparison) return null;
  const since = Date.parse(comparison.since);
  const isThen = ({ buildId, start, end }: PastRollout): boolean =>
    buildId === rollout.buildId && Date.parse(start.at) <= since + SECOND && (!end || since <= shownAt(end) + MINUTE);
  return rollouts.findLast(isThen) === rollout ? comparison : null;
}

/** `events` are oldest first, each with when it was first recorded as its `momentAt`. No view is kept before `keptFrom`. */
export function rolloutRecords(view: DeploymentView, events: TimelineEvent[], keptFrom: number): RolloutRecord[] {
  const rollouts = pastRollouts(events);
  const promoted = rollouts
    .flatMap((rollout) => (rollout.end?.kind === 'current' ? { rollout, end: rollout.end } : []))
    .sort((a, b) => events.indexOf(a.end) - events.indexOf(b.end));
  const entries = new Map<PastRollout | undefined, ActivityEntry>();
  const undone = new Map<PastRollout, PastRollout>();
  for (const [index, { rollout }] of promoted.entries()) {
    const next = promoted[index + 1]?.rollout;
    if (next && rollout.outcome === 'rolled back') undone.set(next, rollout);
  }
  for (const rollout of rollouts) {
    const { buildId, start, end, outcome } = rollout;
    const during = events.slice(events.indexOf(start), end ? events.indexOf(end) : undefined);
    const steps = during.filter((event) => event.buildId === buildId && isArrival(event));
    const serving = events.findLast(({ kind, at }) => kind === 'current' && at < start.at)?.buildId;
    const old = end?.kind === 'current' ? rollout.replaced : serving;
    const builds = old && old !== buildId ? say`${named(old)} to ${named(buildId)}` : named(buildId);
    const undoing = [...undone].find(([, taken]) => taken === rollout)?.[0];
    const comparison = comparisonOf(rollout, rollouts, view);
    const outline = {
      key: `${refKey(view)} ${buildId} ${start.at}`,
      startAt: Date.parse(start.at),
      endAt: end && Date.parse(end.at),
      told: say`${undone.has(rollout) ? 'Back from ' : ''}${builds}${fateOf(rollout, steps)}${toldOf(comparison)}`,
      path: pageUrl.version(view, buildId),
      shownAt: Math.max(keptFrom, shownAt(undoing?.end ?? end ?? steps.at(-1) ?? start)),
    };
    const fields = {
      ...refOf(view),
      buildId,
      owner: view.owner,
      approximate: start.approximate || (end?.approximate ?? false),
      verdict: comparison?.verdict ?? null,
    };
    entries.set(rollout, toEntry(outline, { kind: 'rollout', state: states[outcome], ...fields }));
  }
  return rollouts.flatMap((rollout) => {
    const entry = entries.get(rollout);
    return entry ? { entry, undoes: entries.get(undone.get(rollout))?.id ?? null } : [];
  });
}

/** The step of a rollout that came shortly before `at`. A guessed time blames nothing. */
export function rolloutBefore(events: TimelineEvent[], at: number): ActivityEntry['afterRollout'] {
  const step = events.findLast((event) => isArrival(event) && !event.approximate && Date.parse(event.at) <= at);
  const ms = step ? at - Date.parse(step.at) : Infinity;
  return step?.buildId && ms <= SOON_AFTER_MS ? { buildId: step.buildId, seconds: Math.round(ms / SECOND) } : null;
}
