import { status } from '@grpc/grpc-js';
import { expect, test } from 'vitest';
import { FakeTemporal } from './testing/fake-temporal';
import { connect, queue } from './testing/harness';

const inDoubt = { ...queue, inDoubt: true };
const now = () => Math.floor(Date.now() / 1000);

function polled(seconds) {
  return { pollers: [{ identity: '1@pod', lastAccessTime: { seconds } }] };
}

async function serve(count, DescribeTaskQueue) {
  const temporal = await new FakeTemporal().start();
  temporal.handlers.DescribeTaskQueue = DescribeTaskQueue;
  temporal.handlers.ListTaskQueuePartitions = () => {
    if (count === null) throw { code: status.PERMISSION_DENIED, details: 'Request unauthorized.' };
    return { workflowTaskQueuePartitions: Array.from({ length: count }, () => ({ key: 'k' })) };
  };
  const connected = connect(temporal.address, { pollIntervalMs: 200 });
  const asked = () =>
    temporal.calls.flatMap(({ method, request }) => (method === 'DescribeTaskQueue' ? request.taskQueue.name : []));
  const nextReading = () => {
    const askedAt = Date.now();
    return connected.until(({ queues }) => queues.find(({ readAt }) => readAt > askedAt));
  };
  return { ...connected, nextReading, offRoot: () => asked().filter((name) => name.startsWith('/_sys/')) };
}

test.each([
  [1, 0, true],
  [6, 5, true],
  [null, 3, false],
  [200, 15, false],
])('of a queue in doubt with %s partitions, %i more are read', async (count, more, complete) => {
  const { follow, nextReading, offRoot } = await serve(count, () => ({}));
  follow({ queues: [inDoubt] });
  expect((await nextReading()).partitions).toMatchObject({ complete });
  expect(new Set(offRoot())).toEqual(new Set(Array.from({ length: more }, (_, index) => `/_sys/orders/${index + 1}`)));
});

test('an old poll that another partition reveals counts for its own time, and stays when the doubt is over', async () => {
  const [root, other] = [now() - 200, now() - 50];
  const { follow, nextReading, offRoot, facts, source } = await serve(4, ({ taskQueue }) =>
    polled(taskQueue.name === '/_sys/orders/2' ? other : root),
  );
  follow({ queues: [queue] });
  await nextReading();
  expect(offRoot()).toEqual([]);

  follow({ queues: [inDoubt] });
  await expect
    .poll(() => facts().queues[0].pollers, { timeout: 20_000 })
    .toMatchObject([{ polledAt: other * 1000, priorReadAt: null }]);
  expect(source.statuses()[0].problem, 'no clock skew').toBeNull();
  follow({ queues: [queue] });
  await nextReading();
  expect((await nextReading()).pollers).toMatchObject([{ polledAt: other * 1000 }]);
});

test('a server that refuses their names is asked once, and its root partition is still read', async () => {
  const { follow, nextReading, offRoot, facts } = await serve(4, ({ taskQueue }) => {
    if (taskQueue.name !== 'orders') throw { code: status.INVALID_ARGUMENT, details: 'reserved prefix' };
    return polled(now());
  });
  follow({ queues: [inDoubt] });
  for (let round = 0; round < 3; round++) expect((await nextReading()).pollers).toHaveLength(1);
  expect([offRoot().length, facts().problem]).toEqual([3, null]);
});

test('a fleet in doubt spends only a share of the budget on them', async () => {
  const { follow, until, offRoot } = await serve(4, () => ({}));
  const queues = Array.from({ length: 60 }, (_, index) => ({ ...inDoubt, name: `queue-${index}` }));
  const startedAt = Date.now();
  follow({ queues });
  await until((facts) => facts.queues.length === queues.length);
  expect(offRoot().length).toBeGreaterThan(0);
  expect(offRoot().length).toBeLessThanOrEqual(60 + (6 * (Date.now() - startedAt)) / 1000);
}, 60_000);
