import { expect, test } from 'vitest';
import { SECOND } from '@/lib/format/time';
import { repeatsHeartbeats, repeatsQueue } from './repeats';
import { FakeTemporal } from './testing/fake-temporal';
import { connect, queue } from './testing/harness';

const poller = (identity, at) => ({ identity, polledAt: at * SECOND, firstReadAt: at * SECOND, priorReadAt: null });
const reading = (at, pollers, count = 0) => ({ readAt: at * SECOND, pollers, backlog: { count } });

test.each([
  ['a new poll by the same worker', reading(80, [poller('a', 70)]), true],
  ['the same poll, still recent', reading(75, [poller('a', 0)]), true],
  ['the same poll, near the timeout', reading(76, [poller('a', 0)]), false],
  ['another worker', reading(75, [poller('b', 70)]), false],
  ['one more worker', reading(75, [poller('a', 70), poller('b', 70)]), false],
  ['no worker', reading(75, []), false],
  ['a waiting task', reading(75, [poller('a', 70)], 1), false],
])('whether a queue repeats itself: %s', (_, after, expected) => {
  expect(repeatsQueue(reading(60, [poller('a', 0)]), after, 75 * SECOND)).toBe(expected);
});

test('heartbeats repeat themselves until a worker comes, goes, fills up or frees up', () => {
  const beat = (identity, free) => ({ identity, slots: [{ free }] });
  expect(repeatsHeartbeats([beat('a', 5)], [beat('a', 1)])).toBe(true);
  expect(repeatsHeartbeats([beat('a', 5)], [beat('b', 5)])).toBe(false);
  expect(repeatsHeartbeats([beat('a', 5)], [beat('a', 0)])).toBe(false);
  expect(repeatsHeartbeats([beat('a', 0)], [beat('a', 5)])).toBe(false);
});

test('a calm deployment hears of a reading that a trigger asked for, though it repeats the last', async () => {
  const temporal = await new FakeTemporal().start();
  let told = 0;
  const { follow, until } = connect(temporal.address, { onChange: () => told++ });
  const calm = { queues: [queue], calmPollAgeMs: 75 * SECOND };
  follow(calm);
  // One for each first reading, of which the trigger asks for two again.
  await until(() => told === 4);
  follow({ ...calm, trigger: 'the status changed' });
  await until(() => told === 6);
  expect(temporal.count('DescribeWorkerDeployment')).toBe(2);
});

test("a trigger's read of routing leaves the controller a second for its own", async () => {
  const temporal = await new FakeTemporal().start();
  const { follow, until } = connect(temporal.address);
  follow({ queues: [queue] });
  const first = await until((facts) => facts.routing && facts.queues[0] && facts);
  const triggeredAt = Date.now();
  follow({ queues: [queue], trigger: 'the status changed' });
  const next = await until((facts) => facts.routing !== first.routing && facts.queues[0] !== first.queues[0] && facts);
  // A timer can be a moment early.
  expect(next.routing.readAt - triggeredAt).toBeGreaterThan(0.9 * SECOND);
});
