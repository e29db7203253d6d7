import { formatDuration, formatSpan, SECOND } from '../format/time';
import type { TimelineEvent } from '../views';

/** A finding that opens this soon after a gap was already there: its rule needs a few readings. */
const FIRST_VERDICT_MS = 15 * SECOND;

interface Span {
  from: number;
  to: number;
}

function spanOf({ at, until }: { at: string; until?: string | null }): Span {
  return { from: Date.parse(at), to: until ? Date.parse(until) : Infinity };
}

/** The stretches in which a finding was open, as far as its breaks are kept. The last one may be endless. */
export function spellsOf(event: TimelineEvent): Span[] {
  const { from, to } = spanOf(event);
  const breaks = event.breaks?.latest.map(spanOf) ?? [];
  return [from, ...breaks.map((each) => each.to)].map((start, index) => ({
    from: start,
    to: breaks[index]?.from ?? to,
  }));
}

export function beganUnwatched({ at }: TimelineEvent, gaps: TimelineEvent[]): boolean {
  return gaps.map(spanOf).some(({ to }) => Date.parse(at) >= to - SECOND && Date.parse(at) <= to + FIRST_VERDICT_MS);
}

function remarks({ breaks, lastSeenAt, unwatchedSeconds }: TimelineEvent): string[] {
  const unwatched = unwatchedSeconds ? [`${formatDuration(unwatchedSeconds * SECOND)} of it was not watched`] : [];
  return [
    ...(breaks ? [`it came back ${breaks.count === 1 ? 'once' : `${breaks.count} times`}`] : []),
    ...unwatched,
    ...(lastSeenAt ? ['its end was not watched'] : []),
  ];
}

/** "still open", or `lead` and how long it lasted, with what qualifies that: "for 28 s in all; it came back once". */
export function describeLength(event: TimelineEvent, lead: string): string {
  const { at, until, breaks, lastSeenAt } = event;
  if (!until) return ['still open', ...remarks(event)].join('; ');
  const from = Date.parse(at) + (breaks?.seconds ?? 0) * SECOND;
  const lengths = new Set([lastSeenAt ?? until, until].map((end) => formatSpan(from, Date.parse(end))));
  return [`${lead} ${[...lengths].join(' to ')}${breaks ? ' in all' : ''}`, ...remarks(event)].join('; ');
}
