import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from '@playwright/test';
import { builtCommand, shortLived } from '../lab/host/programs';
import { freePort } from '../lab/host/sandbox';
import { listedPollers } from '../support/api';
import { readKubeconfig, saveKubeconfig } from '../support/kubeconfig';
import { test } from '../support/lab-test';
import { slowTimings } from '../support/timings';

const publicUrl = 'https://rollcall.example';

/** The environment is a dashboard's, which the commands must be able to share. */
function rollcall(lab, ...args: string[]) {
  const env = {
    KUBECONFIG: lab.readOnlyKubeconfig,
    ROLLCALL_HOST: '0.0.0.0',
    ROLLCALL_DATA_DIR: join(lab.dir, 'untouched'),
    ROLLCALL_PUBLIC_URL: `${publicUrl}/`,
    ROLLCALL_TEMPORAL_UI_URL: lab.temporal.uiUrl,
  };
  const child = lab.sandbox.spawn(process.execPath, [...shortLived, builtCommand, ...slowTimings, ...args], env);
  return {
    progress: () => child.stderr,
    shows: (text: string) => expect.poll(() => child.stderr).toContain(text),
    async endsWith(code: number) {
      expect(await child.exited, child.output).toBe(code);
      return child.stdout;
    },
  };
}

/** The lab twice, and a cluster that is down. */
async function threeContexts(lab): Promise<string> {
  const config = readKubeconfig(lab);
  const [{ context }] = config.contexts;
  config.clusters.push({ name: 'down', cluster: { server: `https://127.0.0.1:${await freePort()}` } });
  config.contexts.push({ name: 'twin', context }, { name: 'down', context: { ...context, cluster: 'down' } });
  return saveKubeconfig(lab, config);
}

async function serving(lab, name, options = {}) {
  const app = await lab.createDeployment({ namespace: name, name: 'app', queues: [name], ...options });
  return { app, build: await app.release('1') };
}

test.afterEach(({ lab }) => expect(existsSync(join(lab.dir, 'untouched'))).toBe(false));

test('wait follows a ramp', async ({ lab }) => {
  const { app } = await serving(lab, 'ramp');
  const build = await app.register('2');
  const run = rollcall(lab, 'wait', 'ramp/app', '--build', build);
  await run.shows(`${build} is pending`);
  await app.ramp(10);
  await run.shows('ramping at 10%');
  await app.promote();
  expect(await run.endsWith(0)).toBe(
    `Done: lab/ramp/app: ${build} is current and polled\n  ${publicUrl}/d/lab/ramp/app/v/${build}\n`,
  );
});

test('wait fails on a gate, and check reports it', async ({ lab }) => {
  const { app, build: old } = await serving(lab, 'gate');
  const build = await app.register('2');
  const run = rollcall(lab, 'wait', 'gate/app');
  await run.shows(`${build} is pending`);
  await app.runGate({ workflowType: 'failingGate', input: { message: 'no \u001b[31mstock' } });
  const [failed, superseded, checked] = await Promise.all([
    run.endsWith(1),
    rollcall(lab, 'wait', 'gate/app', '--build', old).endsWith(1),
    rollcall(lab, 'check', 'gate/app').endsWith(0),
  ]);
  expect(failed).toMatch(/^Failed: .*will not be promoted.*no .*stock/);
  expect(failed).toContain(`${lab.temporal.uiUrl}/namespaces/default/workflows/`);
  expect(failed).toContain(`${publicUrl}/d/lab/gate/app/v/${build}`);
  expect(superseded).toContain(`${old} was superseded`);
  expect(checked).toMatch(/^WARNING .*GateFailed/s);
  expect(failed + run.progress() + checked).not.toContain('\u001b');
});

test('a crash loop that Temporal still lists is critical', async ({ lab }) => {
  const { app, build } = await serving(lab, 'crash');
  const workers = app.workers(build);
  workers.crashLoop();
  await expect.poll(() => lab.kubectl('get', 'pods', '--namespace', 'crash')).toContain('CrashLoopBackOff');
  const text = await rollcall(lab, 'check', 'crash/app').endsWith(1);
  expect(text).toMatch(/^CRITICAL lab\/crash\/app.*NoActivePollers.*PodsCrashing.*kubectl/s);
  expect(await listedPollers(lab, 'crash')).not.toEqual([]);
});

test('a healthy deployment is fine, unless a cluster is down', async ({ lab }) => {
  const { build } = await serving(lab, 'fine');
  const flags = ['--namespace', 'fine', '--kubeconfig', await threeContexts(lab), '--context', 'lab'];
  const [json, partial] = await Promise.all([
    rollcall(lab, 'check', '--json', ...flags, '--context', 'twin').endsWith(0),
    rollcall(lab, 'check', ...flags, '--context', 'down').endsWith(3),
  ]);
  const deployment = { health: 'healthy', doubts: [], versions: [{ buildId: build, phase: 'current' }] };
  expect(JSON.parse(json)).toMatchObject({
    result: 'fine',
    deployments: ['lab', 'twin'].map((cluster) => ({ ...deployment, url: `${publicUrl}/d/${cluster}/fine/app` })),
  });
  expect(partial).toMatch(/^HEALTHY {2}lab\/fine\/app.*Cannot list WorkerDeployments in down/s);
});

test('an unreachable Temporal and a wrong name are unknown', async ({ lab }) => {
  await serving(lab, 'blind', { connection: { hostPort: `127.0.0.1:${await freePort()}` } });
  expect(await rollcall(lab, 'check', 'blind/app').endsWith(3)).toContain('Temporal refuses the connection');
  expect(await rollcall(lab, 'check', 'blind/other').endsWith(3)).toContain('There is no WorkerDeployment blind/other');
});

test('wait times out on a spec that the controller has not seen', async ({ lab }) => {
  const app = await lab.createDeployment({ namespace: 'unseen', name: 'app', replicas: 0 });
  lab.controller.paused = true;
  await app.deploy('1');
  await lab.kube.patch(app.resource(), { spec: { replicas: 2 } });
  // On a busy machine the time can run out before the first reading, so each try gets twice as long.
  let seconds = 2;
  function timeOut() {
    seconds *= 2;
    return rollcall(lab, 'wait', 'unseen/app', '--timeout', `${seconds}s`).endsWith(3);
  }
  await expect.poll(timeOut).toMatch(/^Timed out: lab\/unseen\/app: Waiting for the controller to see generation/);
});
