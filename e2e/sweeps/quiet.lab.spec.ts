import { expect } from '@playwright/test';
import { startDashboard } from '../lab/index';
import { viewOf } from '../support/api';
import { test as labTest } from '../support/lab-test';
import { alarming, recordPage, recordStream } from '../support/stream-recorder';
import { slowTimings, startRuleCheck } from '../support/timings';

// A worker counts as saturated only once its last poll has timed out, and Temporal as gone after three intervals.
const timings = ['--poll-interval', '1s', '--poller-timeout', '20s'];

/** A dashboard with its fleet page open, and deployments that may look odd but are well. */
async function startFleet(lab, open) {
  const [dashboard, expectNoFault] = await Promise.all([
    startDashboard(lab, { flags: [...slowTimings, ...timings] }),
    startRuleCheck(lab, timings),
  ]);
  const stream = await recordStream(dashboard);
  lab.onStop(stream.stop);
  const page = await open(dashboard.url);
  const alarms = await recordPage(page, alarming);
  const queue = async (app, type) =>
    (await viewOf(dashboard, app))?.versions[0]?.taskQueues.find((each) => each.type === type);
  const expectQueue = (app, state, health, type = 'activity') =>
    expect.poll(() => queue(app, type), { message: app.name, intervals: [250] }).toMatchObject({ state, health });
  /** The states in which each deployment's queues rest. */
  const atRest = new Map();

  async function release(name, options, behaviour, states) {
    const app = await lab.createDeployment({ namespace: 'quiet', name, ...options });
    atRest.set(app, states);
    return { app, build: await app.release('1', behaviour) };
  }

  return {
    dashboard,
    page,
    queue,
    expectQueue,
    addPlain: () => release('plain', {}, {}, { workflow: 'polling', activity: 'polling' }),
    async addSaturated() {
      const added = await release('saturated', {}, { activitySlots: 2 }, { workflow: 'polling', activity: 'busy' });
      await added.app.saturate(added.build);
      return added;
    },
    async addSleeper() {
      const added = await release('sleeper', { keda: { minReplicaCount: 0 } }, {}, { activity: 'idle' });
      await added.app.scaler(added.build).sleep();
      return added;
    },
    async expectQuiet() {
      for (const [app, states] of atRest) {
        for (const [type, state] of Object.entries(states)) {
          await expectQueue(app, state, state === 'idle' ? 'idle' : 'healthy', type);
        }
        await expectNoFault(app);
      }
      expect([...stream.alarms(), ...(await alarms())]).toEqual([]);
    },
  };
}

const test = labTest.extend({ fleet: async ({ lab, open }, use) => use(await startFleet(lab, open)) });

test('a saturated worker raises no alarm', async ({ fleet }) => {
  await fleet.addSaturated();
  await fleet.expectQuiet();
});

test('a worker asleep at zero, and its waking, raise no alarm', async ({ fleet }) => {
  const { app, build } = await fleet.addSleeper();
  await fleet.expectQuiet();
  const waiting = await app.startWorkflow({ type: 'quick' });
  await expect.poll(() => fleet.queue(app, 'workflow')).toMatchObject({ state: 'idle', backlog: { count: 1 } });
  await app.scaler(build).wake();
  await waiting.end();
  await fleet.expectQueue(app, 'polling', 'healthy');
  await app.scaler(build).sleep();
  await fleet.expectQuiet();
});

test('a rolling restart, then one exit of the container, raise no alarm', async ({ lab, fleet }) => {
  const { app, build } = await fleet.addPlain();
  const workers = app.workers(build);
  const [before] = workers.podNames();
  await lab.kubectl('-n', 'quiet', 'rollout', 'restart', 'deployment', app.child(build).metadata.name);
  await expect.poll(() => workers.podNames()).toEqual([expect.not.stringMatching(before)]);
  const livePoller = async () => (await fleet.queue(app, 'workflow'))?.pollers.find(({ state }) => state === 'live');
  await expect.poll(livePoller).toMatchObject({ pod: workers.podNames()[0] });
  workers.restart();
  await expect.poll(async () => (await viewOf(fleet.dashboard, app)).versions[0].pods[0].restarts).toBe(1);
  await fleet.expectQuiet();
});

test('a restart of Temporal raises no alarm', async ({ lab, fleet }) => {
  const added = await Promise.all([fleet.addSaturated(), fleet.addSleeper(), fleet.addPlain()]);
  await fleet.expectQuiet();
  await lab.temporal.stop();
  for (const { app } of added) await fleet.expectQueue(app, 'unknown', 'unknown');
  await lab.temporal.start();
  await fleet.expectQuiet();
});

test('a restart of the API server raises no alarm', async ({ lab, fleet }) => {
  await Promise.all([fleet.addSaturated(), fleet.addSleeper(), fleet.addPlain()]);
  await fleet.expectQuiet();
  const unavailable = fleet.page.locator('article[data-rule=SourceUnavailable]');
  await expect(unavailable).toHaveCount(0);
  await lab.apiServer.stop();
  await expect(unavailable).toContainText('Cannot read Kubernetes');
  await lab.apiServer.start();
  await expect(unavailable).toHaveCount(0);
  await fleet.expectQuiet();
});
