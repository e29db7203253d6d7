// Who takes a queue's tasks, where the root partition's list of pollers does not tell.
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from '@playwright/test';
import { builtCommand, shortLived } from '../lab/host/programs';
import { freePort } from '../lab/host/sandbox';
import { startDashboard } from '../lab/index';
import { findingsOf, listedPollers, untilHealth, viewOf } from '../support/api';
import { test } from '../support/lab-test';
import { recordStream } from '../support/stream-recorder';
import { Terminal } from '../support/terminal';
import { slowTimings } from '../support/timings';

async function released(lab, name, options = {}, behaviour = {}) {
  const app = await lab.createDeployment({ namespace: 'life', name, ...options });
  return { app, build: await app.release('1', behaviour) };
}

async function badgesOf(dashboard, app) {
  return (await viewOf(dashboard, app))?.versions[0]?.taskQueues ?? [];
}

function badge(dashboard, app, type) {
  const find = async () => (await badgesOf(dashboard, app)).find((each) => each.type === type);
  return expect.poll(find, { intervals: [250] });
}

function finding(dashboard, app, rule) {
  const find = async () => (await findingsOf(dashboard, app)).find((each) => each.rule === rule);
  return expect.poll(find, { intervals: [250] });
}

function start(lab, taskQueue, type, ...args) {
  return lab.temporal.client().workflow.start(type, { taskQueue, workflowId: crypto.randomUUID(), args });
}

test('two frozen pods of three are named', async ({ lab }) => {
  const { app, build } = await released(lab, 'orders', { replicas: 3 });
  const dashboard = await startDashboard(lab);
  await badge(dashboard, app, 'workflow').toMatchObject({ livePollers: 3 });
  const [working, ...frozen] = app.workers(build).podNames().sort();
  app.workers(build).freeze(frozen);
  const summary = expect.stringContaining(frozen.join(' and '));
  await finding(dashboard, app, 'SomePodsNotPolling').toMatchObject({ severity: 'warning', summary });

  const findings = (await findingsOf(dashboard, app)).filter(({ rule }) => rule === 'SomePodsNotPolling');
  expect(JSON.stringify(findings)).not.toContain(working);
  const terminal = new Terminal(lab);
  await terminal.inspect(findings);
  await terminal.mend(findings);
  await finding(dashboard, app, 'SomePodsNotPolling').toBeUndefined();
});

test.describe(() => {
  test.use({ labOptions: { temporal: { stock: true } } });

  test('a frozen worker under traffic is not green while its last poll still counts', async ({ lab }) => {
    const { app, build } = await released(lab, 'orders');
    const dashboard = await startDashboard(lab, { fast: false, flags: ['--poller-timeout', '5m'] });
    const traffic = app.sendTraffic({ everyMs: 1000, count: 200 });
    lab.onStop(traffic.stop);
    await untilHealth(dashboard, app, 'healthy');
    app.workers(build).freeze();
    await finding(dashboard, app, 'BacklogStalled').toMatchObject({ severity: 'warning' });
    await badge(dashboard, app, 'workflow').toMatchObject({ state: 'stalled', health: 'warning', livePollers: 1 });
  });
});

test.describe(() => {
  const partitions = { 'matching.numTaskqueueReadPartitions': 8, 'matching.numTaskqueueWritePartitions': 8 };
  test.use({ labOptions: { temporal: { dynamicConfig: partitions } } });

  test('a slow worker and a rate-limited one are no outage, though the root partition misses their polls', async ({
    lab,
  }) => {
    const env = { LAB_ONLY_ACTIVITIES: 'true' };
    const [, slow, limited] = await Promise.all([
      released(lab, 'orders'),
      released(lab, 'slow', {}, { activitySlots: 1, env: { ...env, LAB_NO_HEARTBEATS: 'true' } }),
      released(lab, 'limited', {}, { activitySlots: 1, env: { ...env, LAB_ACTIVITY_RATE: '0.2' } }),
    ]);
    const dashboard = await startDashboard(lab, { flags: ['--hold-time', '5m'] });
    for (const { app } of [slow, limited]) await untilHealth(dashboard, app, 'healthy');
    const stream = await recordStream(dashboard);
    lab.onStop(stream.stop);
    await start(lab, 'orders', 'batch', 'limited', 40, 0);
    const batch = await start(lab, 'orders', 'batch', 'slow', 60, 4000);

    const rootPollAt = async () => {
      const request = { namespace: 'default', taskQueue: { name: 'slow' }, taskQueueType: 2 };
      const { pollers } = await lab.temporal.call((api) => api.describeTaskQueue(request));
      return Number(pollers[0]?.lastAccessTime?.seconds ?? 0) * 1000;
    };
    let seenBeyondRootMs = 0;
    const left = async () => {
      const [{ pollers }] = await badgesOf(dashboard, slow.app);
      seenBeyondRootMs = Math.max(seenBeyondRootMs, Date.parse(pollers[0].lastPollAt) - (await rootPollAt()));
      return (await batch.describe()).raw.pendingActivities?.length || Infinity;
    };
    await expect.poll(left, { intervals: [500], timeout: 180_000 }).toBeLessThan(50);

    const alarms = stream.alarms().filter((alarm) => !/WorkersSaturated|are saturated/.test(alarm));
    expect(alarms).toEqual([]);
    expect(stream.text()).not.toMatch(/"critical"|delete pod/);
    expect(seenBeyondRootMs).toBeGreaterThan(2000);
  });
});

const withHttp = test.extend({
  httpPort: async ({ browserName: _ }, use) => use(await freePort()),
  labOptions: ({ httpPort }, use) => use({ temporal: { flags: [`--http-port=${httpPort}`] } }),
});

withHttp('Nexus calls that nobody answers are critical, also at zero under KEDA', async ({ lab, httpPort }) => {
  /** One poll in the pod's name, which registers the queue, and then none. */
  async function withSilentNexus(name, options) {
    const { app, build } = await released(lab, name, options);
    const request = {
      namespace: 'default',
      identity: `1@${app.workers(build).podNames()[0]}`,
      taskQueue: { name, kind: 1 },
      deploymentOptions: { deploymentName: app.deploymentName, buildId: build, workerVersioningMode: 2 },
    };
    await expect(() => lab.temporal.call((api) => api.pollNexusTaskQueue(request))).toPass();
    return { app, build };
  }
  const [awake, asleep] = await Promise.all([
    withSilentNexus('awake', {}),
    withSilentNexus('asleep', { keda: { minReplicaCount: 0 } }),
  ]);
  await asleep.app.scaler(asleep.build).sleep();
  const dashboard = await startDashboard(lab);
  await badge(dashboard, awake.app, 'nexus').toMatchObject({ state: 'no-pollers', health: 'warning' });
  await badge(dashboard, asleep.app, 'nexus').toMatchObject({ state: 'idle' });

  const calling = new AbortController();
  lab.onStop(() => calling.abort());
  for (const queue of ['awake', 'asleep']) {
    const url = `http://127.0.0.1:${httpPort}/namespaces/default/task-queues/${queue}/nexus-services/stock/reserve`;
    void (async () => {
      while (!calling.signal.aborted) {
        await fetch(url, { method: 'POST', headers: { 'Request-Timeout': '3s' } }).catch(() => sleep(500));
      }
    })();
  }
  for (const { app } of [awake, asleep]) {
    const impact = expect.stringContaining('Nexus calls arrive');
    await finding(dashboard, app, 'NoActivePollers').toMatchObject({ severity: 'critical', impact });
  }
});

test('the queues of a replaced pod raise no alarm, and do not hold up wait', async ({ lab }) => {
  const { app, build } = await released(lab, 'orders', { queues: ['orders', 'files-{pod}', '{uuid}'] });
  const dashboard = await startDashboard(lab, { flags: [...slowTimings, '--poll-interval', '1s'] });
  const count = (state) =>
    expect.poll(async () => (await badgesOf(dashboard, app)).filter((each) => each.state === state).length);
  await count('polling').toBe(6);
  const stream = await recordStream(dashboard);
  lab.onStop(stream.stop);

  const [replaced] = app.workers(build).podNames();
  await lab.kubectl('-n', 'life', 'delete', 'pod', replaced);
  await count('retired').toBe(4);
  await count('polling').toBe(6);
  await untilHealth(dashboard, app, 'healthy');
  expect(stream.alarms()).toEqual([]);

  // A command never saw the pod.
  await expect.poll(() => listedPollers(lab, `files-${replaced}`)).toEqual([]);
  const args = [...shortLived, builtCommand, 'wait', 'life/orders', '--poll-interval', '2s', '--timeout', '3m'];
  const wait = lab.sandbox.spawn(process.execPath, args, { KUBECONFIG: lab.readOnlyKubeconfig });
  expect(await wait.exited, wait.output).toBe(0);
});
