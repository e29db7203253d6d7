import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from '@playwright/test';
import { startDashboard, waitFor } from '../lab/index';
import { findingsOf, timelineOf, viewOf } from '../support/api';
import { forms, scaling } from '../support/command-forms';
import { test as labTest } from '../support/lab-test';
import { Terminal } from '../support/terminal';

async function startScaling(lab) {
  const recording = join(lab.dir, 'scaling.jsonl');
  const dashboard = await startDashboard(lab, { flags: ['--record', recording] });
  const terminal = new Terminal(lab);
  const versionOf = async (app, build) =>
    (await viewOf(dashboard, app))?.versions.find(({ buildId }) => buildId === build);
  const findingOf = async (app, rule) => (await findingsOf(dashboard, app)).find((each) => each.rule === rule);
  const seenAt = (app, build, wanted) =>
    expect.poll(async () => (await versionOf(app, build))?.replicas?.wanted, { intervals: [100] }).toBe(wanted);
  return {
    dashboard,
    terminal,
    versionOf,
    findingOf,
    seenAt,
    // One lost attempt shows on no page.
    lossRead: () => waitFor('a lost attempt to be read', () => readFileSync(recording, 'utf8').includes('"aliveAt"')),
    create: (name, options = {}) => lab.createDeployment({ namespace: 'scaling', name, ...options }),
    fired: (app, rule) => waitFor(rule, () => findingOf(app, rule)),
    cleared: (app, rule) => expect.poll(() => findingOf(app, rule)).toBeUndefined(),
  };
}

const test = labTest.extend({ scene: async ({ lab }, use) => use(await startScaling(lab)) });
const toZero = { keda: { minReplicaCount: 0 } };
const [SCHEDULED, STARTED] = [1, 2];

/**
 * Twice, KEDA's cooldown ends under the running activity, and the retry wakes the version. The lab has neither KEDA's
 * polling interval nor its cooldown, so this waits for what they would leave time for.
 */
async function cutTwice(scene, app, build, run, beforeSleep = () => {}) {
  const activityIs = (attempt, state) =>
    expect.poll(async () => (await run.describe()).raw.pendingActivities[0]).toMatchObject({ attempt, state });
  for (const attempt of [1, 2]) {
    await activityIs(attempt, STARTED);
    await scene.seenAt(app, build, 1);
    expect(await scene.findingOf(app, 'ScaledDownMidTask')).toBeUndefined();
    beforeSleep();
    const sleptAt = Date.now();
    await app.scaler(build).sleep();
    await scene.seenAt(app, build, 0);
    await app.workers(build).gone();
    const goneAt = Date.now();
    await activityIs(attempt + 1, SCHEDULED);
    // A failure in the second half of a short rest could be the next pod's, and is not counted.
    await waitFor('the rest to outlast the shutdown', () => Date.now() - goneAt > goneAt - sleptAt);
    await app.scaler(build).wake();
    // Temporal keeps only an activity's last failure, which the next scale-down replaces.
    await scene.lossRead();
  }
  return scene.fired(app, 'ScaledDownMidTask');
}

test('a worker without heartbeats gives up the activity of another deployment at each scale-down', async ({
  lab,
  scene,
}) => {
  const [caller, app] = await Promise.all([scene.create('caller'), scene.create('render', toZero)]);
  const [, build] = await Promise.all([caller.release('1'), app.release('1', { env: { LAB_NO_HEARTBEATS: '1' } })]);
  const run = await lab.temporal
    .client('default')
    .workflow.start('batch', { taskQueue: 'caller', workflowId: 'film', args: ['render', 1, 3_600_000] });
  const finding = await cutTwice(scene, app, build, run);
  expect(finding).toMatchObject({ severity: 'warning', buildId: build });
  expect(finding.impact).toContain('takeTime has reached attempt 3');

  await scene.terminal.mend([finding]);
  expect((await lab.kube.get(app.scaler(build).object)).spec.minReplicaCount).toBe(1);
  await scene.cleared(app, 'ScaledDownMidTask');
  scene.terminal.expectProven([scaling.keepOne]);
});

test('an activity times out after each scale-down, since its worker is killed', async ({ lab, scene }) => {
  const app = await scene.create('killed', toZero);
  const build = await app.release('1');
  const run = await lab.temporal
    .client('default')
    .workflow.start('outlast', { taskQueue: 'killed', workflowId: 'long' });
  const finding = await cutTwice(scene, app, build, run, () => app.workers(build).freeze());
  expect(finding.evidence[0].text).toContain('Attempt 2 of hold in long ended with its worker.');
});

test('KEDA and the controller fight over a build that failed its gate', async ({ scene }) => {
  const app = await scene.create('fight', { keda: true });
  await app.release('1');
  const failed = await app.register('2');
  await app.runGate({ workflowType: 'failingGate' });
  await app.register('3');
  await expect.poll(async () => (await scene.versionOf(app, failed))?.phase).toBe('deprecated');
  for (const replicas of [0, 1, 0, 1, 0, 1]) {
    await app.scale(failed, replicas);
    await scene.seenAt(app, failed, replicas);
  }
  const finding = await scene.fired(app, 'ReplicaOwnersConflict');
  expect(finding.summary).toContain(`scales superseded build ${failed} to zero`);
  expect((await timelineOf(scene.dashboard, app)).filter(({ kind }) => kind === 'scaled-down')).toHaveLength(1);
  await scene.terminal.mend([finding]);
  await scene.cleared(app, 'ReplicaOwnersConflict');
});

test('a spec that KEDA rejects is not normal for a new build', async ({ scene }) => {
  const app = await scene.create('rejected', { keda: true });
  await app.release('1');
  const build = await app.deploy('2', { unpullable: true });
  const scaler = async () => (await scene.versionOf(app, build))?.autoscalers[0];
  await expect.poll(scaler).toMatchObject({ waitingForVersion: true });
  const error = 'error parsing temporal metadata: unable to set param "targetQueueSize" value "five"';
  await app.scaler(build).reject(error);
  await expect
    .poll(scaler)
    .toMatchObject({ ready: false, waitingForVersion: false, error: expect.stringContaining(error) });
  const finding = await scene.fired(app, 'ScalerNotReady');
  await scene.terminal.inspect([finding]);
  scene.terminal.expectProven(forms.failingScaler);
});

test('a trigger for activities does not see the workflow that waits', async ({ lab, scene }) => {
  const app = await scene.create('blind', toZero);
  const build = await app.release('1');
  const { object } = app.scaler(build);
  const [{ type, metadata }] = (await lab.kube.get(object)).spec.triggers;
  const triggers = [{ type, metadata: { ...metadata, queueTypes: 'activity' } }];
  await lab.kube.patch(object, { spec: { pollingInterval: 1, triggers } });
  await app.scaler(build).sleep();
  await app.workers(build).gone();
  const waiting = await app.startWorkflow({ type: 'quick' });
  const finding = await scene.fired(app, 'ScaledToZero');
  expect(finding.summary).toContain('counts no workflow tasks, because queueTypes is activity');
  await scene.terminal.follow(finding.nextSteps, scaling.keepOne, scaling.scaleUp);
  await waiting.end();
  await scene.cleared(app, 'ScaledToZero');
});
