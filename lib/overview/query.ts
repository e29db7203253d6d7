import { filterQuery, readFleetFilter } from '../fleet/filter';
import type { OverviewQuery, Paging, Range } from '../views';

/** How many items a short page holds, and a long one. With more than ten cards, a 1080p screen would show no row. */
export const pageSizes = { rows: { short: 100, long: 500 }, problems: { short: 10, long: 100 } };
export type ListName = keyof typeof pageSizes;

export const pageParams: Record<ListName, string> = { rows: 'rowPage', problems: 'problemPage' };

/** Another filter starts on the first pages, where the worst are. */
export const firstPages: Record<string, string> = { [pageParams.rows]: '', [pageParams.problems]: '' };

const UNFOLDED = 'details.';
const MOST_UNFOLDED = 20;

/** As everywhere in a page's address, a value that makes no sense counts as none. */
export function readOverviewQuery(query: URLSearchParams): OverviewQuery {
  const paging = (name: ListName): Paging => ({
    isLong: query.get(name) === 'all',
    page: Number(/^[1-9]\d{0,5}$/.exec(query.get(pageParams[name]) ?? '')?.[0] ?? 1),
  });
  const unfolded = [...query].flatMap(([name, value]) =>
    name.startsWith(UNFOLDED) && value === 'all' ? name.slice(UNFOLDED.length) : [],
  );
  return {
    filter: readFleetFilter(query),
    isWall: query.get('view') === 'wall',
    rows: paging('rows'),
    problems: paging('problems'),
    unfolded: unfolded.slice(-MOST_UNFOLDED).sort(),
  };
}

/** The inverse of `readOverviewQuery`. Two addresses that ask for the same get the same text. */
export function overviewSearch(query: OverviewQuery): string {
  const paging = (name: ListName): string[][] => [
    [name, query[name].isLong ? 'all' : ''],
    [pageParams[name], query[name].page > 1 ? String(query[name].page) : ''],
  ];
  const parts = query.isWall
    ? [['view', 'wall']]
    : [...paging('rows'), ...paging('problems'), ...query.unfolded.map((id) => [UNFOLDED + id, 'all'])];
  return String(new URLSearchParams([...Object.entries(filterQuery(query.filter)), ...parts].filter(([, v]) => v)));
}

/** A page past the end, of a list that has shrunk, is the last one. */
export function rangeOf(total: number, { isLong, page: wanted }: Paging, size: number): Range {
  const page = Math.max(1, Math.min(wanted, Math.ceil(total / size)));
  const start = (page - 1) * size;
  return { isLong, page, start, end: Math.min(total, start + size), total };
}
