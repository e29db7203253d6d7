import { HOUR, MINUTE, SECOND } from '../format/time';
import type { Message, Outbox } from './outbox';
import { endOf } from './problems';

export const MOST_QUEUED = 100;
export const MOST_TRIES = 12;
const FIRST_RETRY_MS = 2 * SECOND;
const LONGEST_RETRY_MS = 5 * MINUTE;
const LONGEST_RETRY_AFTER_MS = HOUR;

export interface Failure {
  /** In our own words, which never hold the URL. */
  reason: string;
  /** Another try cannot help. */
  isFinal: boolean;
  retryAfter?: string | undefined;
}

/** Seconds, or an HTTP date. Anything else asks for no wait. */
export function retryAfterMs(header: string | undefined, now: number): number {
  const text = header?.trim() ?? '';
  // The oldest of HTTP's three forms of date names no zone, and means GMT.
  const date = /GMT$/.test(text) ? text : `${text} GMT`;
  const ms = /^\d+(\.\d+)?$/.test(text) ? Number(text) * SECOND : Date.parse(date) - now;
  return Math.min(Math.max(ms || 0, 0), LONGEST_RETRY_AFTER_MS);
}

function drop(outbox: Outbox, dropped: Message[]): Outbox {
  const ids = new Set(dropped.map(({ id }) => id));
  return {
    ...outbox,
    queue: outbox.queue.filter(({ id }) => !ids.has(id)),
    problems: outbox.problems.map((problem) => (ids.has(problem.opening) ? { ...problem, unheard: true } : problem)),
    dropped: outbox.dropped + dropped.length,
  };
}

/** A full queue loses its oldest, except the first, which may be on its way. */
export function enqueue(outbox: Outbox, messages: Message[]): Outbox {
  if (messages.length === 0) return outbox;
  const queue = [...outbox.queue, ...messages];
  return drop({ ...outbox, queue }, queue.slice(1, 1 + Math.max(0, queue.length - MOST_QUEUED)));
}

/** After a try at the first of the queue. */
export function afterTry(outbox: Outbox, failure: Failure | null, now: number): Outbox {
  const next = { ...outbox, sending: false, failedTries: 0, notBeforeAt: 0 };
  if (!failure) return { ...next, queue: outbox.queue.slice(1), lastSentAt: now, failure: null };
  const failedTries = outbox.failedTries + 1;
  const isLast = failure.isFinal || failedTries >= MOST_TRIES;
  const backoffMs = isLast ? 0 : Math.min(FIRST_RETRY_MS * 2 ** outbox.failedTries, LONGEST_RETRY_MS);
  const failed = {
    ...next,
    notBeforeAt: now + Math.max(backoffMs, retryAfterMs(failure.retryAfter, now)),
    failure: { reason: failure.reason, sinceAt: outbox.failure?.sinceAt ?? now },
  };
  return isLast ? drop(failed, outbox.queue.slice(0, 1)) : { ...failed, failedTries };
}

/**
 * As a successor takes it up. A message that was on its way to a webhook that worked has most likely arrived, and a
 * chat cannot tell a repeat. One to a webhook that was failing most likely has not.
 */
export function resumed(outbox: Outbox, now: number): Outbox {
  const hasArrived = outbox.sending && outbox.failure === null;
  return {
    ...outbox,
    sending: false,
    queue: outbox.queue.slice(Number(hasArrived)),
    problems: outbox.problems.map((problem) => (endOf(problem) === null ? { ...problem, stale: true } : problem)),
    // The last writer's clock may have been far ahead.
    addedAt: Math.min(outbox.addedAt, now),
    notBeforeAt: Math.min(outbox.notBeforeAt, now + LONGEST_RETRY_AFTER_MS),
  };
}
