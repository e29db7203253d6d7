// Temporal routes per task queue, so who gets a task, and whether anybody does, is the server's behaviour.
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from '@playwright/test';
import { TemporalDeployment } from '../lab/controller/temporal-deployment';
import { startDashboard } from '../lab/index';
import { findingsOf, pagePath, statusOf, timelineOf, untilHealth, viewOf } from '../support/api';
import { remedies } from '../support/command-forms';
import { test } from '../support/lab-test';
import { recordStream } from '../support/stream-recorder';
import { Terminal } from '../support/terminal';

async function untilFinding(dashboard, app, rule, fields) {
  const finding = async () => (await findingsOf(dashboard, app)).find((each) => each.rule === rule);
  await expect.poll(finding, { intervals: [250] }).toMatchObject({ ...fields, stale: false });
  return finding();
}

async function unservedOnPlatform(dashboard) {
  const { findings } = await statusOf(dashboard);
  return findings
    .filter(({ rule }) => rule === 'TaskQueueUnserved')
    .sort((a, b) => (a.taskQueue < b.taskQueue ? -1 : 1));
}

async function versionOf(dashboard, app, build) {
  return (await viewOf(dashboard, app)).versions.find(({ buildId }) => buildId === build);
}

/** An unversioned worker outside the controller. It answers each workflow task with the commands for its type. */
function startPlainWorker(lab, name, commands = {}) {
  const caller = { namespace: 'default', identity: `1@${name}` };
  let isStopped = false;
  async function work() {
    const task = await lab.temporal.call((api) => api.pollWorkflowTaskQueue({ ...caller, taskQueue: { name } }));
    if (!task.taskToken.length) return;
    const answer = { ...caller, taskToken: task.taskToken, commands: commands[task.workflowType.name] };
    await lab.temporal.call((api) => api.respondWorkflowTaskCompleted(answer));
  }
  const working = (async () => {
    while (!isStopped) await work().catch(() => sleep(200));
  })();
  function stop() {
    isStopped = true;
    return working;
  }
  lab.onStop(stop);
  return stop;
}

test('a queue that another deployment has taken says so, and its silence is no outage', async ({ lab }) => {
  const old = await lab.createDeployment({ namespace: 'a', name: 'old', queues: ['shared'] });
  const taker = await lab.createDeployment({ namespace: 'b', name: 'new', queues: ['shared'] });
  const [build, dashboard] = await Promise.all([old.release('1'), startDashboard(lab)]);
  await untilHealth(dashboard, old, 'healthy');
  const takerBuild = await taker.release('1');

  const fields = { severity: 'warning', taskQueue: 'shared', summary: expect.stringContaining('b/new') };
  await new Terminal(lab).inspect([await untilFinding(dashboard, old, 'TaskQueueRoutedElsewhere', fields)]);
  const routedAway = { state: 'routed-elsewhere', reason: 'routed to b/new' };
  await expect
    .poll(() => versionOf(dashboard, old, build))
    .toMatchObject({ trafficPercentage: 0, taskQueues: [routedAway, routedAway] });
  await untilHealth(dashboard, taker, 'healthy');
  await expect
    .poll(async () => (await versionOf(dashboard, taker, takerBuild)).verdict)
    .toContain('100% of new workflows');

  const stream = await recordStream(dashboard, old);
  lab.onStop(stream.stop);
  await old.scale(build, 0);
  await old.workers(build).gone();
  await (await taker.startWorkflow({ type: 'quick', count: 3 })).end();
  const silent = { ...routedAway, livePollers: 0 };
  await expect.poll(() => versionOf(dashboard, old, build)).toMatchObject({ taskQueues: [silent, silent] });
  expect(stream.text()).not.toMatch(/"critical"|100% of new workflows/);

  // A run that is pinned to the old build does need its workers.
  await old.startWorkflow({ build });
  await untilFinding(dashboard, old, 'NoActivePollers', { severity: 'critical', tasksWait: true });
});

test('workflows on a queue that the new build dropped are an outage, after pruning and a restart too', async ({
  lab,
}) => {
  const app = await lab.createDeployment({ namespace: 'shop', name: 'jobs', queues: ['keep', 'nightly'] });
  const [old, dashboard] = await Promise.all([app.release('1'), startDashboard(lab)]);
  await untilHealth(dashboard, app, 'healthy');
  await app.release('2', { queues: ['keep'] });
  await app.startWorkflow({ type: 'quick', queue: 'nightly', count: 3 });

  const summary = expect.stringMatching(new RegExp(`nightly.*${old}`));
  const fields = { severity: 'critical', taskQueue: 'nightly', summary, impact: expect.stringContaining('3 ') };
  const finding = await untilFinding(dashboard, app, 'TaskQueueUnserved', fields);
  await new Terminal(lab).inspect([finding]);

  await app.drained(old);
  await app.prune(old);
  await dashboard.restart();
  await untilFinding(dashboard, app, 'TaskQueueUnserved', { ...fields, id: finding.id });
  expect(await unservedOnPlatform(dashboard)).toEqual([]);

  // With no memory of the old build, the queue is still named.
  const newcomer = await startDashboard(lab);
  const unserved = async () =>
    [...(await statusOf(newcomer)).findings, ...(await findingsOf(newcomer, app))]
      .filter(({ rule }) => rule === 'TaskQueueUnserved')
      .map(({ taskQueue }) => taskQueue);
  await expect.poll(unserved).toEqual(['nightly']);

  // Their tasks stay in the backlog.
  const { workflow } = lab.temporal.client();
  for await (const { workflowId } of workflow.list({ query: "TaskQueue='nightly'" })) {
    await workflow.getHandle(workflowId).terminate();
  }
  await untilHealth(dashboard, app, 'healthy');
  await expect.poll(unserved).toEqual([]);
});

test('misspelt queues and that of a dead plain worker are named, and no other', async ({ lab }) => {
  const app = await lab.createDeployment({ namespace: 'shop', name: 'orders' });
  const activity = {
    activityId: '1',
    activityType: { name: 'succeed' },
    taskQueue: { name: 'orderss' },
    startToCloseTimeout: { seconds: 60 },
  };
  startPlainWorker(lab, 'mail', { caller: [{ commandType: 1, scheduleActivityTaskCommandAttributes: activity }] });
  const stopBilling = startPlainWorker(lab, 'billing');
  const [, dashboard] = await Promise.all([app.release('1'), startDashboard(lab)]);
  const stream = await recordStream(dashboard);
  lab.onStop(stream.stop);
  const start = (taskQueue, workflowId, options = {}, type = 'waits') =>
    lab.temporal.client().workflow.start(type, { taskQueue, workflowId, ...options });
  // More than a page, and newer than the run that is in trouble.
  const misspelt = await start('order', 'misspelt');
  await Promise.all(Array.from({ length: 20 }, (_, serial) => start('mail', `mail-${serial}`)));
  await start('later', 'delayed', { startDelay: '1h' });
  await start('yearly', 'cron', { cronSchedule: '@every 8760h' });
  await start('mail', 'caller', {}, 'caller');
  await stopBilling();
  await start('billing', 'invoice');

  const findings = () => unservedOnPlatform(dashboard);
  const unserved = (taskQueue) => ({ rule: 'TaskQueueUnserved', severity: 'warning', taskQueue });
  await expect.poll(findings).toMatchObject(['billing', 'order', 'orderss'].map(unserved));
  const found = await findings();
  expect(found.map(({ summary }) => summary.includes('nearest name is orders'))).toEqual([false, true, true]);
  await new Terminal(lab).inspect(found);
  await untilHealth(dashboard, app, 'healthy');

  await misspelt.terminate();
  startPlainWorker(lab, 'billing');
  await expect.poll(findings).toMatchObject([unserved('orderss')]);
  expect(stream.text()).not.toMatch(/"taskQueue":"(mail|later|yearly)"/);
});

test('a run that is pinned to a superseded build is stranded until it is moved, and its gate is not', async ({
  lab,
  open,
}) => {
  const app = await lab.createDeployment({ namespace: 'shop', name: 'orders' });
  const [, dashboard] = await Promise.all([app.release('1'), startDashboard(lab)]);
  const bad = await app.register('2');
  await app.startWorkflow({ build: bad });
  const { workflow } = lab.temporal.client();
  const { value: listed } = await workflow.list({ query: "WorkflowType='longRunning'" })[Symbol.asyncIterator]().next();
  const run = workflow.getHandle(listed.workflowId);
  await expect.poll(async () => (await run.describe()).historyLength).toBeGreaterThan(3);
  await app.startGate({ workflowType: 'unknownGate' });
  await app.register('3');
  await app.promote();
  await app.scaleDown(bad);

  const fields = { buildId: bad, summary: expect.stringMatching(/^1 workflow /) };
  await untilFinding(dashboard, app, 'WorkflowsStranded', { ...fields, severity: 'warning' });
  expect(JSON.stringify(await versionOf(dashboard, app, bad))).not.toContain('no longer needed');

  await app.prune(bad);
  await run.signal('finish');
  const finding = await untilFinding(dashboard, app, 'WorkflowsStranded', { ...fields, severity: 'critical' });
  const page = await open(dashboard.url + pagePath(app, bad));
  await expect(page.locator('article[data-rule=WorkflowsStranded]')).toContainText('1 workflow');

  const terminal = new Terminal(lab);
  await terminal.inspect([finding]);
  await terminal.follow(finding.nextSteps, remedies.moveRuns);
  await expect.poll(async () => (await run.describe()).status.name).toBe('COMPLETED');
  await untilHealth(dashboard, app, 'healthy');
});

test('among deployments that never started, a rollback by hand and a start are seen while the controller is down', async ({
  lab,
}) => {
  const create = (name) => lab.createDeployment({ namespace: 'shop', name, replicas: 0 });
  const app = await lab.createDeployment({ namespace: 'shop', name: 'orders' });
  const old = await app.release('1');
  await app.release('2');
  await app.drained(old);
  await app.scaleDown(old);
  const others = await Promise.all(Array.from({ length: 12 }, (_, index) => create(`never-${index}`)));
  for (const other of others) await other.deploy('1');
  await lab.controller.stop();
  const dashboard = await startDashboard(lab);
  await untilHealth(dashboard, app, 'healthy');
  const late = others.at(-1);
  await expect.poll(() => viewOf(dashboard, late)).toMatchObject({ blind: null });

  const routing = new TemporalDeployment(lab.temporal, 'default', app.deploymentName, lab.controller.identity);
  await routing.route(old, 'current');
  await untilHealth(dashboard, app, 'critical');
  const spells = async () => (await timelineOf(dashboard, app)).filter(({ kind }) => kind === 'current');
  await expect.poll(async () => (await spells()).at(-1)).toMatchObject({ buildId: old, approximate: false });

  // Its turn to be described is two minutes away, and it has no queue that could tell.
  const poll = {
    namespace: 'default',
    identity: '1@by-hand',
    taskQueue: { name: 'late' },
    deploymentOptions: { deploymentName: late.deploymentName, buildId: late.target, workerVersioningMode: 2 },
  };
  await lab.temporal.call((api) => api.pollWorkflowTaskQueue(poll));
  await expect.poll(() => versionOf(dashboard, late, late.target)).toMatchObject({ taskQueues: [{ name: 'late' }] });
});
