import { expect, it } from 'vitest';
import { HOUR, MINUTE, SECOND } from '../format/time';
import { afterTry, enqueue, MOST_QUEUED, MOST_TRIES, resumed, retryAfterMs } from './delivery';
import { emptyOutbox } from './outbox';

const now = Date.parse('2026-03-14T07:00:00Z');
const holding = (count) =>
  enqueue(
    emptyOutbox(now),
    Array.from({ length: count }, (_, index) => ({ id: `${index}` })),
  );
const busy = { reason: 'busy', isFinal: false };

it.each([
  ['30', 30 * SECOND],
  ['Sat, 14 Mar 2026 07:02:00 GMT', 2 * MINUTE],
  ['Saturday, 14-Mar-26 07:02:00 GMT', 2 * MINUTE],
  ['Sat Mar 14 07:02:00 2026', 2 * MINUTE],
  ['Sat, 14 Mar 2026 06:00:00 GMT', 0],
  ['9999999999', HOUR],
  ['-5', 0],
  ['soon', 0],
  [undefined, 0],
])('Retry-After %s', (header, ms) => {
  expect(retryAfterMs(header, now)).toBe(ms);
});

it('tries a message for about 24 minutes, and then the next', () => {
  let outbox = holding(2);
  let at = now;
  for (let tries = 1; tries < MOST_TRIES; tries++) {
    outbox = afterTry(outbox, busy, at);
    at = outbox.notBeforeAt;
  }
  expect([outbox.queue.length, Math.round((at - now) / MINUTE)]).toEqual([2, 24]);
  expect(afterTry(outbox, busy, at)).toMatchObject({
    queue: [{ id: '1' }],
    dropped: 1,
    failedTries: 0,
    failure: { sinceAt: now },
  });
});

it('honours Retry-After for the next message too', () => {
  expect(afterTry(holding(2), { ...busy, isFinal: true, retryAfter: '60' }, now).notBeforeAt).toBe(now + MINUTE);
});

it('keeps the newest of a full queue, and the one that may be on its way', () => {
  const { queue, dropped } = holding(MOST_QUEUED + 5);
  expect([queue.length, dropped, queue[0].id, queue[1].id, queue.at(-1).id]).toEqual([100, 5, '0', '6', '104']);
});

it('repeats a message that was on its way at a crash only if the webhook was failing', () => {
  expect(resumed({ ...holding(2), sending: true }, now).queue).toEqual([{ id: '1' }]);
  expect(resumed({ ...afterTry(holding(2), busy, now), sending: true }, now).queue).toHaveLength(2);
  expect(resumed(holding(2), now).queue).toHaveLength(2);
});
