import { compareText, list, withoutFullStop } from '../format/text';
import type { Activity, ActivityEntry, UnwatchedStretch } from '../views';

/** A stretch in which the lack of an entry proves nothing. */
export interface ShownGap extends Pick<UnwatchedStretch, 'startedAt' | 'endedAt' | 'reason'> {
  id: string;
  subject: string;
  /** Only some deployments went unseen. */
  isPartial: boolean;
}

/** Newest first, the time before the history begins included. */
export function gapsOf({ unwatched, historyStartsAt, from, to }: Activity): ShownGap[] {
  const gaps = unwatched.map(({ cluster, affects, startedAt, endedAt, reason }, index) => ({
    id: `gap-${unwatched.length - index}`,
    subject: affects ? list(affects, 3) : cluster,
    isPartial: affects !== null,
    startedAt,
    endedAt,
    reason: withoutFullStop(reason),
  }));
  if (historyStartsAt !== null && historyStartsAt <= from) return gaps;
  const endedAt = historyStartsAt !== null && historyStartsAt < to ? historyStartsAt : to;
  const reason = 'Rollcall has no history of this time';
  return [...gaps, { id: 'gap-0', subject: 'Everything', isPartial: false, startedAt: from, endedAt, reason }];
}

/** How much of the stretch lies in some gap. */
export function unwatchedMs(activity: Activity): number {
  let reached = Date.parse(activity.from);
  let total = 0;
  for (const { startedAt, endedAt } of gapsOf(activity).sort((a, b) => compareText(a.startedAt, b.startedAt))) {
    const end = Math.min(Date.parse(endedAt ?? activity.to), Date.parse(activity.to));
    total += Math.max(0, end - Math.max(reached, Date.parse(startedAt)));
    reached = Math.max(reached, end);
  }
  return total;
}

/** A page's entries, with each gap in its place. `pageStart` is when the last entry of the page before began. */
export function withGaps(activity: Activity, pageStart: string | undefined): (ActivityEntry | ShownGap)[] {
  const pageEnd = activity.next === null ? '' : (activity.entries.at(-1)?.startedAt ?? '');
  const gaps = gapsOf(activity).filter(
    ({ startedAt }) => startedAt >= pageEnd && (!pageStart || startedAt < pageStart),
  );
  return [...activity.entries, ...gaps].sort((a, b) => compareText(b.startedAt, a.startedAt));
}
