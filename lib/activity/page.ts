import { compareText } from '../format/text';
import { iso, isoOrNull, SECOND } from '../format/time';
import type { ActivityEntry, ActivityPage, ActivityQuery, ActivityTotals } from '../views';
import { overlaps, type Span } from './entry';
import { type Item, type Listing, newestFirst } from './listing';
import { unwatchedStretches } from './unwatched';

function totalsOf(items: Item[]): ActivityTotals {
  const inState = (state: ActivityEntry['state']): Item[] => items.filter(({ entry }) => entry.state === state);
  const [open, ended] = [inState('open'), inState('ended')];
  const longestMs = ended.reduce((most, { startAt, endAt }) => Math.max(most, (endAt ?? startAt) - startAt), 0);
  // A rollback counts when it happens, however long ago the build was promoted.
  const undone = items.flatMap(({ undoes }) => undoes ?? []);
  return {
    rollouts: items.filter(({ entry }) => entry.kind === 'rollout').length,
    underWay: inState('under-way').length,
    rolledBack: new Set([...inState('rolled-back').map(({ entry }) => entry.id), ...undone]).size,
    gateFailed: inState('gate-failed').length,
    incidents: open.length + ended.length,
    open: open.length,
    ended: ended.length,
    longestEndedSeconds: ended.length > 0 ? Math.round(longestMs / SECOND) : null,
    platformChanges: inState('changed').length,
  };
}

/** Its incidents lack their figures as yet, and its rollouts their comparisons. What ended before `keptFrom` is left out. */
export function cutPage(
  listing: Listing,
  { from, to, after, limit, open }: ActivityQuery,
  keptFrom: number,
): Omit<ActivityPage, 'entries' | 'incomplete'> & { items: Item[] } {
  const isWithin = (span: Span): boolean => to >= keptFrom && overlaps(span, Math.max(from, keptFrom), to);
  const items = listing.items.filter(isWithin);
  const rest = items.filter(
    ({ entry, endAt }) => (!open || endAt === null) && (!after || newestFirst(after, entry) < 0),
  );
  return {
    from: iso(from),
    to: iso(to),
    items: rest.slice(0, limit),
    hasMore: rest.length > limit,
    totals: totalsOf(items),
    owners: [...new Set(listing.owners.filter(isWithin).map(({ owner }) => owner))].sort(compareText),
    unwatched: unwatchedStretches(listing.gaps.filter(isWithin)),
    historyStartsAt: isoOrNull(listing.startsAt),
  };
}
