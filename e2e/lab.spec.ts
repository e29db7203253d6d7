// The lab is the other specs' yardstick, so these check it against kubectl and the Temporal CLI, with no dashboard.
import { spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { expect, test } from '@playwright/test';
import { findPrograms, type Lab, startLab } from './lab/index';

const { advice } = findPrograms();
test.skip(advice !== null && !process.env.CI, advice ?? '');
test.describe.configure({ timeout: 120_000 });
const eventually = expect.configure({ timeout: 40_000 });

test.describe('the lab', () => {
  let lab: Lab;
  test.beforeAll(async () => {
    test.setTimeout(120_000);
    lab = await startLab({ backoffMs: 2000 });
  });
  test.afterAll(() => lab?.stop());

  const get = async (app, ...what) => JSON.parse(await lab.kubectl('get', '-n', app.namespace, ...what, '-o', 'json'));
  const status = async (app) => (await get(app, 'wd', app.name)).status;
  const container = async (app, build) =>
    (await get(app, 'pods', '-l', `temporal.io/build-id=${build}`)).items[0]?.status.containerStatuses?.[0];
  const events = async (app, reason) =>
    (await get(app, 'events', '--field-selector', `reason=${reason}`)).items.map((event) => event.message).join('\n');
  async function pollers(name, taskQueueType = 1) {
    const request = { namespace: 'default', taskQueue: { name }, taskQueueType };
    const reply = await lab.temporal.call((api) => api.describeTaskQueue(request));
    return reply.pollers.map(({ identity, deploymentOptions, lastAccessTime }) => ({
      identity,
      build: deploymentOptions?.buildId,
      age: Date.now() / 1000 - Number(lastAccessTime.seconds),
    }));
  }
  const age = async (queue, type = 1) => (await pollers(queue, type))[0]?.age ?? Number.POSITIVE_INFINITY;

  test('rolls a version out, and prunes the old one from Temporal and Kubernetes', async () => {
    const app = await lab.createDeployment({ namespace: 'order', name: 'order-fulfillment', keda: true });
    const old = await app.release('2.10.1');
    const pinned = await app.startWorkflow({ build: old });
    const build = await app.deploy('2.10.2', { suffix: '8d45' });
    const scaler = async () => (await get(app, 'so', 'order-fulfillment-order-fulfillment-sc-ffe3d817')).status;
    expect((await scaler()).conditions[0]).toMatchObject({ status: 'False', reason: 'TriggerError' });
    expect(await events(app, 'KEDAScalerFailed')).toContain(`"${build}"): Worker Deployment Version not found`);
    await app.registered();
    expect((await scaler()).conditions[0]).toMatchObject({ type: 'Ready', status: 'True' });
    await app.ramp(10);
    expect((await status(app)).targetVersion).toMatchObject({ status: 'Ramping', rampPercentage: 10 });

    const promotion = app.promote({ skewMs: 3000 });
    await eventually
      .poll(() => status(app), { intervals: [100] })
      .toMatchObject({ targetVersion: { status: 'Current' }, currentVersion: { buildID: old } });
    await promotion;
    await eventually.poll(() => status(app)).toMatchObject({ deprecatedVersions: [{ status: 'Draining' }] });
    await pinned.end();
    await app.drained(old);
    await app.scaleDown(old);
    expect((await status(app)).deprecatedVersions).toMatchObject([{ status: 'Drained', eligibleForDeletion: true }]);
    expect(await app.prune(old)).toBe(true);
    expect(await lab.temporalCli('worker', 'deployment', 'describe', '--name', app.deploymentName)).not.toContain(old);

    await app.remove();
    await eventually.poll(async () => (await get(app, 'wd,wrt,so,hpa,deployments,pods')).items).toEqual([]);
  });

  test('crash-loops a version that Temporal still lists, and recovers it', async () => {
    const app = await lab.createDeployment({ namespace: 'crash', name: 'crash' });
    const build = await app.release('1');
    const [pod] = app.workers(build).podNames();
    app.workers(build).restart();
    await eventually.poll(() => container(app, build)).toMatchObject({ restartCount: 1, ready: true });
    expect(await lab.kubectl('logs', '-n', 'crash', pod, '--previous')).toContain('Worker state changed');
    app.workers(build).crashLoop('oom');
    await eventually
      .poll(() => container(app, build), { intervals: [200] })
      .toMatchObject({
        state: { waiting: { reason: 'CrashLoopBackOff' } },
        lastState: { terminated: { reason: 'OOMKilled', exitCode: 137 } },
      });
    await eventually.poll(() => age('crash')).toBeGreaterThan(6);
    expect(await pollers('crash')).toMatchObject([{ identity: `1@${pod}`, build }]);
    expect(await events(app, 'BackOff')).toContain(pod);
    app.workers(build).recover();
    await eventually.poll(() => age('crash')).toBeLessThan(3);
    await app.remove();
  });

  test('stops one queue, fills the activity slots, and freezes a Ready pod', async () => {
    const app = await lab.createDeployment({ namespace: 'silent', name: 'silent', queues: ['left', 'right'] });
    const build = await app.release('1', { activitySlots: 2 });
    const workers = app.workers(build);
    workers.stopPolling('right');
    const busy = await app.saturate(build, { waiting: 1 });
    await eventually.poll(() => age('right')).toBeGreaterThan(8);
    await eventually.poll(() => age('left', 2)).toBeGreaterThan(6);
    expect(await age('left')).toBeLessThan(8);
    const query = "TaskQueue='left'";
    const { workersInfo } = await lab.temporal.call((api) => api.listWorkers({ namespace: 'default', query }));
    expect(workersInfo[0].workerHeartbeat.activityTaskSlotsInfo.currentUsedSlots).toBe(2);
    await busy.end();
    workers.resumePolling('right');
    await eventually.poll(() => age('left', 2)).toBeLessThan(3);
    await eventually.poll(() => age('right')).toBeLessThan(3);
    workers.freeze();
    await eventually.poll(() => age('left')).toBeGreaterThan(6);
    expect(await container(app, build)).toMatchObject({ ready: true, restartCount: 0 });
    workers.thaw();
    await eventually.poll(() => age('left')).toBeLessThan(3);
    await app.remove();
  });

  test('runs builds that never register', async () => {
    const app = await lab.createDeployment({ namespace: 'astray', name: 'astray' });
    const unpullable = await app.deploy('1', { unpullable: true });
    await app.deploy('2', { unversioned: true });
    await app.deploy('3', { registerAs: { buildId: 'wrong' } });
    await eventually
      .poll(() => container(app, unpullable))
      .toMatchObject({ state: { waiting: { reason: 'ImagePullBackOff' } } });
    await eventually
      .poll(async () => (await pollers('astray')).map(({ build }) => build || 'none').sort())
      .toEqual(['none', 'wrong']);
    expect((await status(app)).targetVersion.status).toBe('NotRegistered');
    await app.remove();
  });

  test('fails a gate, and is refused by a foreign manager', async () => {
    const app = await lab.createDeployment({ namespace: 'gated', name: 'gated', secret: { token: 'x' } });
    await app.deploy('1');
    await app.registered();
    const [run] = await app.runGate({ workflowType: 'failingGate', input: { message: 'schema 41 expected' } });
    expect((await status(app)).targetVersion.testWorkflows).toEqual([{ ...run, status: 'Failed' }]);
    const history = JSON.parse(await lab.temporalCli('workflow', 'show', '-w', run.workflowID, '-o', 'json'));
    const { failure } = history.events.at(-1).workflowExecutionFailedEventAttributes;
    expect(failure.cause.cause.message).toBe('schema 41 expected');
    expect(await events(app, 'GateWorkflowFailed')).toContain(run.workflowID);

    await app.setManager('someone-else');
    await expect(app.promote()).rejects.toThrow('ManagerIdentity');
    expect(await events(app, 'VersionPromotionFailed')).toContain("'someone-else' is set and does not match");
    await app.setManager('');
    await app.promote();
    expect((await status(app)).managerIdentity).toBe(lab.controller.identity);
    await app.remove();
  });

  test('sleeps at zero, and wakes after both servers restart', async () => {
    const app = await lab.createDeployment({ namespace: 'sleepy', name: 'sleepy', keda: { minReplicaCount: 0 } });
    const build = await app.release('1');
    await app.scaler(build).sleep();
    await eventually
      .poll(async () => (await status(app)).conditions.find(({ type }) => type === 'Progressing').reason)
      .toBe('WaitingForPollers');
    const waiting = await app.startWorkflow({ type: 'quick' });
    await Promise.all([lab.temporal.restart(), lab.apiServer.restart()]);
    await app.scaler(build).wake();
    await waiting.end();
    expect(await container(app, build)).toMatchObject({ ready: true });

    lab.temporal.freeze();
    await expect(lab.temporal.call((api) => api.getSystemInfo({}), 1000)).rejects.toThrow('DEADLINE_EXCEEDED');
    lab.temporal.thaw();
    await app.remove();
  });

  test("the dashboard's kubeconfig can only read", async () => {
    const asDashboard = (...args) => lab.kubectl('--kubeconfig', lab.readOnlyKubeconfig, ...args);
    expect(await asDashboard('get', 'deployments', '-A')).toContain('temporal-worker-controller-manager');
    await expect(asDashboard('get', 'secrets')).rejects.toThrow('Forbidden');
    await expect(asDashboard('delete', 'pods', '--all', '-n', 'temporal-system')).rejects.toThrow('Forbidden');
  });
});

test('the lab ends with its parent, frozen processes included', async () => {
  const script = `
    const { Sandbox } = await import('./e2e/lab/servers/sandbox.ts');
    const sandbox = new Sandbox();
    const child = sandbox.spawn(process.execPath, ['-e', 'setInterval(() => {}, 1000)']);
    child.signal('SIGSTOP');
    console.log(JSON.stringify({ pid: child.pid, dir: sandbox.dir }));`;
  const parent = spawn(process.execPath, ['--import', 'tsx', '--input-type=module', '-e', script]);
  const { value } = await createInterface({ input: parent.stdout })[Symbol.asyncIterator]().next();
  const { pid, dir } = JSON.parse(value);
  expect(process.kill(pid, 0)).toBe(true);
  parent.kill('SIGKILL');
  await eventually.poll(() => existsSync(dir)).toBe(false);
  await eventually(() => expect(() => process.kill(pid, 0)).toThrow('ESRCH')).toPass();
});
