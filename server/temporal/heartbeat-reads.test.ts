import { status } from '@grpc/grpc-js';
import { expect, test } from 'vitest';
import { FakeTemporal } from './testing/fake-temporal';
import { connect, queue } from './testing/harness';

const RUNNING = 1;

function listed(key, taskQueue = 'orders', deploymentName = 'shop/orders') {
  const deploymentVersion = { deploymentName, buildId: 'v1' };
  return { workerInstanceKey: key, workerIdentity: key, taskQueue, deploymentVersion, status: RUNNING };
}

function heartbeat(worker) {
  const activityTaskSlotsInfo = { currentUsedSlots: 2, currentAvailableSlots: 0 };
  return { workerHeartbeat: { ...worker, heartbeatTime: { seconds: 1_800_000_000 }, activityTaskSlotsInfo } };
}

async function read(handlers, plan = {}, setting = {}) {
  const temporal = await new FakeTemporal().start();
  Object.assign(temporal.handlers, handlers);
  const connected = connect(temporal.address, setting);
  connected.follow(plan);
  return { temporal, ...connected, heartbeats: await connected.until((facts) => facts.heartbeats) };
}

function withoutWorkersInfo(workers) {
  return {
    ListWorkers: () => ({ workers }),
    DescribeWorker: ({ workerInstanceKey }) => {
      if (workerInstanceKey === 'gone') throw { code: status.NOT_FOUND, details: 'worker not found' };
      return { workerInfo: heartbeat(workers.find((each) => each.workerInstanceKey === workerInstanceKey)) };
    },
  };
}

test('workers that are listed without their heartbeats are described', async () => {
  const workers = [listed('gone'), listed('full'), listed('foreign', 'mail', 'shop/mail')];
  const { temporal, heartbeats } = await read(withoutWorkersInfo(workers));
  expect(heartbeats.workers).toMatchObject([{ identity: 'full', slots: [{ type: 'activity', used: 2, free: 0 }] }]);
  expect(temporal.count('DescribeWorker')).toBe(2);
});

test('of many, a few are described at a time, and first those on a queue in doubt', async () => {
  const workers = [...Array.from({ length: 8 }, (_, index) => listed(`calm-${index}`, 'mail')), listed('doubted')];
  const plan = { queues: [{ ...queue, inDoubt: true }] };
  const { heartbeats, until } = await read(withoutWorkersInfo(workers), plan, { pollIntervalMs: 100 });
  expect(heartbeats.workers.map(({ identity }) => identity)).toContain('doubted');
  expect(heartbeats.workers).toHaveLength(6);
  await until((facts) => facts.heartbeats?.workers.length === workers.length);
}, 60_000);

test('none is described while the list has the heartbeats', async () => {
  const workers = [listed('full')];
  const { temporal, heartbeats } = await read({
    ListWorkers: () => ({ workers, workersInfo: workers.map(heartbeat) }),
  });
  expect([heartbeats.workers.length, temporal.count('DescribeWorker')]).toEqual([1, 0]);
});

test('a list of over 4 MB is read', async () => {
  const workersInfo = [heartbeat({ ...listed('large'), sdkName: 'x'.repeat(5 * 2 ** 20) })];
  const { heartbeats } = await read({ ListWorkers: () => ({ workersInfo }) });
  expect(heartbeats.workers).toMatchObject([{ identity: 'large' }]);
});

test('a list that is too large for a proxy is read in smaller pages', async () => {
  const inPages = ({ pageSize, nextPageToken }) => {
    if (pageSize > 250) throw { code: status.RESOURCE_EXHAUSTED, details: 'grpc: received message larger than max' };
    const isFirst = nextPageToken.length === 0;
    return { workersInfo: [heartbeat(listed(isFirst ? 'a' : 'b'))], nextPageToken: Buffer.from(isFirst ? 'more' : '') };
  };
  const { heartbeats } = await read({ ListWorkers: inPages });
  expect(heartbeats.workers.map(({ identity }) => identity)).toEqual(['a', 'b']);
});
