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
  /** Empty where it would cover the next one. */
  label: string;
}

const LABELS_ACROSS = 8;

/** The ramp steps and promotions within a window. */
export function stepMarks(events: TimelineEvent[], from: number, to: number): StepMark[] {
  const marks = events
    .filter(({ kind }) => kind === 'ramping' || kind === 'current')
    .map(({ at, kind, percentage }) => ({
      at: Date.parse(at),
      label: kind === 'current' ? 'Current' : percentage == null ? 'Ramp' : `${percentage}%`,
    }))
    .filter(({ at }) => at >= from && at <= to);
  return marks.map((mark, index) =>
    (marks[index + 1]?.at ?? Infinity) - mark.at < (to - from) / LABELS_ACROSS ? { ...mark, label: '' } : mark,
  );
}
