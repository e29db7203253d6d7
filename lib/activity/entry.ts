import { type Phrase, toSentence } from '../format/sentence';
import { iso, isoOrNull } from '../format/time';
import { atMoment } from '../links/urls';
import type { ActivityEntry } from '../views';

/** A null `endAt` lasts. */
export interface Span {
  startAt: number;
  endAt: number | null;
}

export function overlaps({ startAt, endAt }: Span, from: number, to: number): boolean {
  return startAt <= to && (endAt ?? Infinity) >= from;
}

export function spanOf({ startedAt, endedAt }: Pick<ActivityEntry, 'startedAt' | 'endedAt'>): Span {
  return { startAt: Date.parse(startedAt), endAt: endedAt === null ? null : Date.parse(endedAt) };
}

interface Outline extends Span {
  id: string;
  told: Phrase;
  path: string;
  shownAt: number;
}

export function toEntry(
  { id, startAt, endAt, told, path, shownAt }: Outline,
  fields: Pick<ActivityEntry, 'kind' | 'state' | 'cluster'> & Partial<ActivityEntry>,
): ActivityEntry {
  const { text, marks } = toSentence(told);
  return {
    id,
    namespace: null,
    name: null,
    buildId: null,
    owner: null,
    affects: [],
    startedAt: iso(startAt),
    endedAt: isoOrNull(endAt),
    approximate: false,
    summary: text,
    summaryMarks: marks,
    url: atMoment(path, iso(shownAt)),
    severity: null,
    rule: null,
    cause: null,
    peakBacklog: null,
    failedRuns: null,
    afterRollout: null,
    verdict: null,
    ...fields,
  };
}
