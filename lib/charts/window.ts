import { capitalise } from '../format/text';
import { DAY, HOUR, MINUTE, SECOND } from '../format/time';
import { pastRollouts } from '../report/rollouts';
import type { Range } from '../timeline/axis';
import type { Sample, Samples, TimelineEvent } from '../views';

const lengths = { '1h': HOUR, '24h': DAY, '30d': 30 * DAY };
const MARGIN = 15 * SECOND;

/** `fit` is the version's life, or with no version the time since the latest rollout began. A null `to` is now. */
export function chartWindow(
  range: Range,
  events: TimelineEvent[],
  buildId: string | undefined,
  now: number,
): { from: number; to: number | null } {
  if (range !== 'fit') return { from: now - lengths[range], to: null };
  const rollouts = pastRollouts(events);
  const rollout = buildId === undefined ? rollouts.at(-1) : rollouts.find((each) => each.buildId === buildId);
  if (!rollout) return { from: now - HOUR, to: null };
  const last = events.findLast(
    (each) => each.buildId === buildId && (each.kind === 'pruned' || each.kind === 'pending'),
  );
  const end = last?.kind === 'pruned' ? Date.parse(last.at) + MARGIN : now;
  const from = Math.min(Date.parse(rollout.start.at) - MARGIN, now - MINUTE);
  // On a month's scale, today's outage would not show.
  return end < now ? { from, to: end } : { from: Math.max(from, now - DAY), to: null };
}

function isMeasured({ readyReplicas, queues }: Sample): boolean {
  return readyReplicas !== null || queues.some(({ livePollers }) => livePollers !== null);
}

/** `fit` begins with the measurements, which on a first run or after days off would be a dot at the right edge. */
export function axisStart({ from, to, versions }: Samples, range: Range): number {
  if (range !== 'fit') return Date.parse(from);
  const firsts = versions.flatMap(({ samples }) => samples.find(isMeasured)?.at ?? []).map(Date.parse);
  if (firsts.length === 0) return Date.parse(from);
  return Math.max(Date.parse(from), Math.min(Math.min(...firsts) - MARGIN, Date.parse(to) - MINUTE));
}

export interface StepMark {
  at: number;
  /** Empty where it would cover another. */
  label: string;
  /** Which part of the label is over the mark. */
  anchor: 'start' | 'middle' | 'end';
}

/** How many letters fit across a narrow chart, and in its margins. */
const room = { across: 36, left: 7, right: 3 };
const anchorShares = { start: 0, middle: 0.5, end: 1 };
const LONGEST_NAME = 14;

function stepLabel({ kind, percentage, buildId }: TimelineEvent, subject: string | undefined): string {
  const step = kind === 'current' ? 'current' : percentage == null ? 'ramp' : `${percentage}%`;
  if (!buildId || buildId === subject) return capitalise(step);
  // Builds mostly differ at their ends.
  return `${buildId.length > LONGEST_NAME ? `…${buildId.slice(1 - LONGEST_NAME)}` : buildId} ${step}`;
}

/** The ramp steps and promotions within a window. Those of any build but the `subject` name theirs, or are left out. */
export function stepMarks(events: TimelineEvent[], from: number, to: number, subject: string | undefined): StepMark[] {
  const isOwn = ({ buildId }: TimelineEvent): boolean => buildId === subject;
  const steps = events.filter(({ kind }) => kind === 'ramping' || kind === 'current').reverse();
  const marks: StepMark[] = [];
  const taken: { left: number; right: number }[] = [];
  for (const step of steps.sort((a, b) => Number(isOwn(b)) - Number(isOwn(a)))) {
    const at = Date.parse(step.at);
    if (at < from || at > to) continue;
    const label = stepLabel(step, subject);
    const [x, half] = [((at - from) / (to - from)) * room.across, label.length / 2];
    const anchor = x - half < -room.left ? 'start' : x + half > room.across + room.right ? 'end' : 'middle';
    const left = x - label.length * anchorShares[anchor];
    const right = left + label.length;
    const fits = taken.every((other) => right < other.left || left > other.right);
    if (fits) taken.push({ left, right });
    if (fits || isOwn(step)) marks.push({ at, label: fits ? label : '', anchor });
  }
  return marks.sort((a, b) => a.at - b.at);
}
