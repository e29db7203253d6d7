import { expect } from '@playwright/test';
import { pastRollouts } from '@/lib/report/rollouts';
import { conflictTokenTime } from '@/server/kubernetes/parse/conflict-token';
import { toMillis } from '@/server/temporal/wire';
import { startDashboard } from '../lab/index';
import { startRelay } from '../lab/servers/relay';
import { apiPath, getText, timelineOf, viewOf } from '../support/api';
import { test } from '../support/lab-test';

const allAtOnce = { strategy: 'AllAtOnce' };
const iso = (stamp) => new Date(toMillis(stamp)).toISOString();

/** Deploys and promotes a build, and returns when Temporal says that it became current. */
async function promote(lab, app, tag) {
  const buildId = await app.release(tag);
  const { workerDeploymentInfo, conflictToken } = await lab.temporal.call((api) =>
    api.describeWorkerDeployment({ namespace: 'default', deploymentName: app.deploymentName }),
  );
  const changedAt = workerDeploymentInfo.routingConfig.currentVersionChangedTime;
  expect(conflictTokenTime(Buffer.from(conflictToken).toString('base64'))).toBe(toMillis(changedAt));
  return { buildId, at: iso(changedAt) };
}

const eventsOf = async (dashboard, app, kind) =>
  (await timelineOf(dashboard, app)).filter((each) => each.kind === kind);

test("rollouts and a rollback while Temporal's answers are held back keep Temporal's times", async ({ lab }) => {
  const relay = await startRelay(Number(lab.temporal.address.split(':').at(-1)));
  lab.onStop(relay.close);
  const connection = { hostPort: `127.0.0.1:${relay.port}` };
  const app = await lab.createDeployment({ namespace: 'shop', name: 'orders', rollout: allAtOnce, connection });
  const dashboard = await startDashboard(lab);
  const promotions = [];
  async function expectPromotions() {
    const exact = promotions.map((each) => ({ ...each, approximate: false }));
    await expect.poll(() => eventsOf(dashboard, app, 'current')).toMatchObject(exact);
  }
  for (const tag of ['1', '2']) {
    promotions.push(await promote(lab, app, tag));
    await expectPromotions();
  }

  relay.freeze();
  for (const tag of ['3', '2']) promotions.push(await promote(lab, app, tag));
  relay.mend();
  await expectPromotions();
  const drainings = promotions.slice(1).map(({ at }, index) => ({ buildId: promotions[index].buildId, at }));
  await expect.poll(() => eventsOf(dashboard, app, 'draining')).toMatchObject(drainings);
  const outcomes = pastRollouts(await timelineOf(dashboard, app)).map(({ outcome }) => outcome);
  expect(outcomes).toEqual(['promoted', 'promoted', 'rolled back', 'promoted']);
});

test('a first start after a rollback shows an unknown stretch, and no ramp', async ({ lab }) => {
  const app = await lab.createDeployment({ namespace: 'shop', name: 'orders', rollout: allAtOnce });
  const promotions = [];
  for (const tag of ['1', '2', '3', '2']) promotions.push(await promote(lab, app, tag));
  const [, first, undone, back] = promotions;
  const dashboard = await startDashboard(lab);
  await expect.poll(() => viewOf(dashboard, app)).toBeDefined();
  await expect
    .poll(() => eventsOf(dashboard, app, 'unknown-stretch'))
    .toMatchObject([{ buildId: first.buildId, at: first.at, until: back.at }]);
  expect(await eventsOf(dashboard, app, 'ramping')).toEqual([]);
  const rollouts = pastRollouts(await timelineOf(dashboard, app));
  expect(rollouts.find(({ buildId }) => buildId === undone.buildId).outcome).toBe('rolled back');
  const report = await getText(dashboard, apiPath(app, `/versions/${promotions[0].buildId}/report`));
  expect(report).toContain('## Findings\n\nNot known for the time before Rollcall’s history.');
});

test('a first start finds every queue and gate run of a superseded build', async ({ lab }) => {
  const queues = ['orders', 'refunds'];
  const app = await lab.createDeployment({ namespace: 'shop', name: 'orders', queues });
  await app.release('1');
  const failed = await app.register('2');
  await app.runGate({ workflowType: 'failingGate' });
  // The new target polls one queue, so that Rollcall may meet the old build's pollers there first.
  await app.register('3', { queues: ['orders'] });
  const dashboard = await startDashboard(lab);
  const version = async () => (await viewOf(dashboard, app))?.versions.find(({ buildId }) => buildId === failed);
  await expect.poll(async () => (await version())?.gates.map(({ taskQueue }) => taskQueue).sort()).toEqual(queues);
  expect((await version()).changes.items.filter(({ area }) => area === 'queues')).toEqual([]);
});
