import { expect } from '@playwright/test';
import { startDashboard } from './lab/index';
import { viewOf } from './support/api';
import { alarming, recordPage, recordStream } from './support/stream-recorder';
import { eventually, lab, release, sideBySide, test, withLab } from './support/test';

withLab();

test('saturation, sleep, waking and restarts of pods and servers raise no alarm', async ({ open }) => {
  const dashboard = await startDashboard(lab);
  const stream = await recordStream(dashboard);
  const fleet = await open(dashboard.url);
  const alarms = await recordPage(fleet, alarming);
  const create = (name, options = {}) => lab.createDeployment({ namespace: 'quiet', name, ...options });
  const saturated = await create('saturated');
  const sleeper = await create('sleeper', { keda: { minReplicaCount: 0 } });
  const restarted = await create('restarted');

  const queue = async (app, type) =>
    (await viewOf(dashboard, app))?.versions[0]?.taskQueues.find((each) => each.type === type);
  const expectQueue = (app, state, health, type = 'activity') =>
    eventually.poll(() => queue(app, type), { message: app.name, intervals: [250] }).toMatchObject({ state, health });
  const expectQuiet = async () => expect([...stream.alarms(), ...(await alarms())]).toEqual([]);
  const expectSettled = async () => {
    await expectQueue(saturated, 'polling', 'healthy', 'workflow');
    await expectQueue(saturated, 'busy', 'healthy');
    await expectQueue(sleeper, 'idle', 'idle');
    for (const type of ['workflow', 'activity']) await expectQueue(restarted, 'polling', 'healthy', type);
    await expectQuiet();
  };

  await sideBySide({
    'a saturated worker': async () => {
      await saturated.saturate(await release(saturated, '1', { activitySlots: 2 }));
      await expectQueue(saturated, 'busy', 'healthy');
    },
    'a worker asleep at zero, and its waking': async () => {
      const build = await release(sleeper, '1');
      await sleeper.scaler(build).sleep();
      await expectQueue(sleeper, 'idle', 'idle');
      const waiting = await sleeper.startWorkflow({ type: 'quick' });
      await eventually.poll(() => queue(sleeper, 'workflow')).toMatchObject({ state: 'idle', backlog: { count: 1 } });
      await sleeper.scaler(build).wake();
      await waiting.end();
      await expectQueue(sleeper, 'polling', 'healthy');
      await sleeper.scaler(build).sleep();
    },
    'a rolling restart, then one exit of the container': async () => {
      const build = await release(restarted, '1');
      const workers = restarted.workers(build);
      const [before] = workers.podNames();
      await lab.kubectl('-n', 'quiet', 'rollout', 'restart', 'deployment', restarted.child(build).metadata.name);
      await eventually.poll(() => workers.podNames()).toEqual([expect.not.stringMatching(before)]);
      const livePoller = async () =>
        (await queue(restarted, 'workflow'))?.pollers.find(({ state }) => state === 'live');
      await eventually.poll(livePoller).toMatchObject({ pod: workers.podNames()[0] });
      workers.restart();
      await eventually.poll(async () => (await viewOf(dashboard, restarted)).versions[0].pods[0].restarts).toBe(1);
    },
  });
  await expectSettled();

  await test.step('a restart of Temporal', async () => {
    await lab.temporal.stop();
    for (const app of [saturated, sleeper, restarted]) await expectQueue(app, 'unknown', 'unknown');
    await lab.temporal.start();
    await expectSettled();
  });

  await test.step('a restart of the API server', async () => {
    const unavailable = fleet.locator('article[data-rule=SourceUnavailable]');
    await eventually(unavailable).toHaveCount(0);
    await lab.apiServer.stop();
    await eventually(unavailable).toContainText('Cannot read Kubernetes');
    await lab.apiServer.start();
    await eventually(unavailable).toHaveCount(0);
    await expectSettled();
  });
  stream.stop();
});
