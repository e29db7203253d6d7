import { limits } from '../api/limits';
import { clip } from '../format/text';
import { DAY, HOUR, iso, parseDuration } from '../format/time';
import { isProblem, type Problem, readInstant } from '../share/problem';
import type { ActivityEntry, ActivityQuery, StatusView } from '../views';

const DEFAULT_RANGE_MS = 12 * HOUR;
const DEFAULT_LIMIT = 100;

function refusal(title: string, detail: string, forms?: string[]): Problem {
  return { problem: 400, title, detail, forms: forms ?? [], links: [] };
}

function quoted(name: string, text: string): string {
  return `The parameter "${name}" is “${clip(text, 60)}”`;
}

/** A place in the order of entries, not a count of them, so that new ones move no page. */
export function cursorOf({ startedAt, id }: Pick<ActivityEntry, 'startedAt' | 'id'>): string {
  return `${Date.parse(startedAt)}.${id}`;
}

export function parseCursor(text: string): ActivityQuery['after'] {
  const [, at, id] = /^(\d{1,13})\.(\w+)$/.exec(text) ?? [];
  return id ? { startedAt: iso(Number(at)), id } : undefined;
}

function readCursor(text: string | null): ActivityQuery['after'] | Problem {
  const after = parseCursor(text ?? '');
  if (text === null || after) return after;
  return refusal('That is not a cursor', `${quoted('cursor', text)}, which no page gave. Follow "next" as it is.`);
}

function readLimit(text: string | null): number | Problem {
  if (text === null) return DEFAULT_LIMIT;
  if (/^\d+$/.test(text) && Number(text) <= limits.activityEntries) return Number(text);
  const detail = `${quoted('limit', text)}, which is not a whole number from 0 to ${limits.activityEntries}.`;
  return refusal('That is not a page size', detail);
}

function readStart(query: URLSearchParams, status: StatusView, to: number): number | Problem {
  const last = query.get('last');
  if (last === null) return readInstant(query, 'from', status) ?? to - DEFAULT_RANGE_MS;
  if (query.has('from')) return refusal('That range has two starts', 'Give either "from" or "last", not both.');
  const ms = parseDuration(last);
  if (ms) return to - ms;
  return refusal('That is not a duration', `${quoted('last', last)}, which is no length of time.`, [
    '90m',
    '12h',
    '7d',
  ]);
}

/** An empty parameter counts as absent, as a form sends it. */
export function readActivityQuery(given: URLSearchParams, status: StatusView): ActivityQuery | Problem {
  const query = new URLSearchParams([...given].filter(([, value]) => value !== ''));
  const to = readInstant(query, 'to', status) ?? Date.parse(status.now);
  if (isProblem(to)) return to;
  const from = readStart(query, status, to);
  if (isProblem(from)) return from;
  if (from >= to) return refusal('That range is empty', 'The parameter "from" must be earlier than "to".');
  if (to - from > limits.activityRangeMs) {
    const detail = `Activity covers at most ${limits.activityRangeMs / DAY} days at once. Ask for the range in parts.`;
    return refusal('That range is too long', detail);
  }
  const after = readCursor(query.get('cursor'));
  if (isProblem(after)) return after;
  const limit = readLimit(query.get('limit'));
  if (isProblem(limit)) return limit;
  const open = query.get('open') ?? 'false';
  if (open !== 'true' && open !== 'false') {
    return refusal('That is neither true nor false', `${quoted('open', open)}.`, ['true', 'false']);
  }
  return {
    from,
    to,
    namespace: query.get('namespace') ?? undefined,
    owner: query.get('owner') ?? undefined,
    after,
    limit,
    open: open === 'true',
  };
}
