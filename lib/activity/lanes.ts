import { groupBy } from '../findings/group-by';
import { plural } from '../format/text';
import { DAY, HOUR, iso, MINUTE } from '../format/time';
import type { Activity, ActivityEntry } from '../views';
import { isGivenUp, isIncident, subjectOf } from './words';

const MOST_LANES = 12;

export interface Lane {
  label: string;
  /** In the order to draw them, so that no rollout covers an incident. */
  entries: ActivityEntry[];
}

/** Each once, as the last of the pages has it. */
export function entriesOf(pages: Pick<Activity, 'entries'>[]): ActivityEntry[] {
  return [...new Map(pages.flatMap(({ entries }) => entries).map((entry) => [entry.id, entry])).values()];
}

/** Higher for what the next shift should see first. */
export function weightOf(entry: ActivityEntry): number {
  if (!isIncident(entry)) return Number(isGivenUp(entry));
  return 2 + Number(entry.severity === 'critical') + (entry.state === 'open' ? 2 : 0);
}

/** A lane for each of the deployments that had the worst of it, one for all the others, and one for the platform. */
export function lanesOf(entries: ActivityEntry[], namesCluster: boolean): Lane[] {
  const bySubject = groupBy(
    entries.toSorted((a, b) => weightOf(b) - weightOf(a)),
    (entry) => (entry.kind === 'platform' ? [] : [subjectOf(entry, namesCluster)]),
  );
  const lanes = [...bySubject].map(([label, own]) => ({ label, entries: own }));
  const others = lanes.length > MOST_LANES ? lanes.splice(MOST_LANES - 1) : [];
  return [
    ...lanes,
    { label: plural(others.length, 'other deployment'), entries: others.flatMap((lane) => lane.entries) },
    { label: 'Platform', entries: entries.filter(({ kind }) => kind === 'platform') },
  ]
    .filter((lane) => lane.entries.length > 0)
    .map((lane) => ({ ...lane, entries: lane.entries.toSorted((a, b) => weightOf(a) - weightOf(b)) }));
}

/** What the chart spans. Of the time before the history it keeps a margin, or a short history would be one smudge. */
export function axisOf(
  { from, to, historyStartsAt }: Activity,
  entries: ActivityEntry[],
): { from: string; to: string } {
  if (historyStartsAt === null || historyStartsAt >= to) return { from, to };
  const first = Math.min(Date.parse(historyStartsAt), ...entries.map(({ startedAt }) => Date.parse(startedAt)));
  const length = Math.max(MINUTE, 1.05 * (Date.parse(to) - first));
  return { from: iso(Math.max(Date.parse(from), Date.parse(to) - length)), to };
}

/** Where a span lies between two instants, in percent. What lies outside them is cut off. */
export function placeOf(
  { startedAt, endedAt }: Pick<ActivityEntry, 'startedAt' | 'endedAt'>,
  range: { from: string; to: string },
): { left: number; width: number } {
  const from = Date.parse(range.from);
  const percent = (at: string): number =>
    Math.min(100, Math.max(0, (100 * (Date.parse(at) - from)) / (Date.parse(range.to) - from)));
  return { left: percent(startedAt), width: percent(endedAt ?? range.to) - percent(startedAt) };
}

const steps = [1, 5, 15, 30]
  .map((minutes) => minutes * MINUTE)
  .concat([1, 3, 6, 12].map((hours) => hours * HOUR))
  .concat([1, 2, 7].map((days) => days * DAY));

/** At most six round times of the viewer's clock, which is `offsetAt` milliseconds ahead of UTC. */
export function ticksOf(from: number, to: number, offsetAt: (at: number) => number): number[] {
  const step = steps.find((each) => (to - from) / each <= 5) ?? 7 * DAY;
  const first = Math.ceil((from + offsetAt(from)) / step) * step;
  return Array.from({ length: 6 }, (_, index) => first + index * step)
    .map((wall) => wall - offsetAt(wall - offsetAt(wall)))
    .filter((tick, index, all) => tick >= from && tick <= to && all.indexOf(tick) === index);
}
