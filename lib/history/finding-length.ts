import { formatDuration, formatSpan, SECOND } from '../format/time';
import type { TimelineEvent } from '../views';

/** A finding that opens this soon after a gap was already there: its rule needs a few readings. */
const FIRST_VERDICT_MS = 15 * SECOND;
/** A new deployment's first step is dated to the second by Kubernetes, a moment before we hear of it. */
const FIRST_SIGHT_MS = 3 * SECOND;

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

/** Whether the deployment was there at `from`, well before its history began. */
export function precedesHistory(from: string, startsAt: string): boolean {
  return Date.parse(startsAt) - Date.parse(from) > FIRST_SIGHT_MS;
}

/** `resumptions` are the times at which a stretch without sight ended. */
export function beganUnwatched({ at }: TimelineEvent, resumptions: string[]): boolean {
  return resumptions
    .map((each) => Date.parse(at) - Date.parse(each))
    .some((ms) => ms >= -SECOND && ms <= FIRST_VERDICT_MS);
}

function remarks({ approximate, breaks, lastSeenAt, unwatchedSeconds }: TimelineEvent): string[] {
  const unwatched = unwatchedSeconds ? [`${formatDuration(unwatchedSeconds * SECOND)} of it was not watched`] : [];
  return [
    ...(approximate ? ['its start was not watched'] : []),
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
