import { clip } from '../format/text';
import { iso, SECOND } from '../format/time';
import { atMoment } from '../links/urls';
import type { Link, StatusView } from '../views';
import { instantForms, parseInstant } from './instant';

/** An instant of which we have no record. */
export interface MissingMoment {
  what: string;
  at: string;
  /** When its history begins, if that is later. */
  begins: string | null;
  path: string;
}

export function describeMissing(
  { what, at, begins, path }: MissingMoment,
  timeText: (at: string) => string,
): Pick<Problem, 'detail' | 'links'> {
  return {
    detail: `Rollcall has no record of ${what} at ${timeText(at)}.${begins ? ` Its history begins at ${timeText(begins)}.` : ''}`,
    links: [
      ...(begins ? [{ label: `Its first moment, ${timeText(begins)}`, url: atMoment(path, begins) }] : []),
      { label: 'The latest view', url: path },
    ],
  };
}

/** Why an address leads to no view. Pages and the API say the same. */
export interface Problem {
  problem: 400 | 404 | 503;
  title: string;
  detail: string;
  /** The one in the query that is wrong. */
  parameter?: string;
  /** What we would have accepted. */
  forms?: string[];
  /** So that a page can word it again, in the reader's zone. */
  missingMoment?: MissingMoment;
  links: Link[];
}

/** The same places, at the moment that the visitor asked for. */
export function linksAt(links: Link[], at: string | null): Link[] {
  return links.map(({ label, url }) => ({ label, url: atMoment(url, at) }));
}

export function isProblem(result: unknown): result is Problem {
  return typeof result === 'object' && result !== null && 'problem' in result;
}

/** The sender's clock may be a little ahead of ours. */
const CLOCK_DIFFERENCE = 5 * SECOND;

/** A past instant from the query. Null when the parameter is not given. */
export function readInstant(query: URLSearchParams, name: string, status: StatusView): number | null | Problem {
  if (!query.has(name)) return null;
  const text = query.getAll(name).join(', ');
  const at = parseInstant(text);
  const now = Date.parse(status.now);
  const refusal = (title: string, why: string): Problem => ({
    problem: 400,
    title,
    detail: `The parameter "${name}" is “${clip(text, 60)}”, ${why}`,
    parameter: name,
    forms: instantForms,
    links: [],
  });
  if (at === null) {
    return refusal('That is not a time', 'which is neither an RFC 3339 date and time with its zone, nor Unix time.');
  }
  if (at <= now + CLOCK_DIFFERENCE) return Math.min(at, now);
  return status.recording?.playing === false
    ? refusal('That time is after the recording', `which is after this recording ends, at ${iso(now)}.`)
    : refusal('That time is in the future', `which is in the future: it is now ${iso(now)}. Check its zone.`);
}
