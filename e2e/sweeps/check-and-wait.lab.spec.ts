import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from '@playwright/test';
import { builtCommand, shortLived } from '../lab/host/programs';
import { freePort } from '../lab/host/sandbox';
import { startDashboard } from '../lab/index';
import { startPostgres } from '../lab/servers/postgres';
import { listedPollers } from '../support/api';
import { readKubeconfig, saveKubeconfig } from '../support/kubeconfig';
import { test } from '../support/lab-test';
import { slowTimings } from '../support/timings';

const publicUrl = 'https://rollcall.example';
const token = 'MARKER-0123456789abcdef';
const signIn = ['--auth', 'proxy', '--trusted-proxy', '127.0.0.2', '--api-token', token];

function start(lab, env: Record<string, string>, args: string[]) {
  const child = lab.sandbox.spawn(process.execPath, [...shortLived, builtCommand, ...args], env);
  return {
    progress: () => child.stderr,
    shows: (text: string) => expect.poll(() => child.stderr).toContain(text),
    async endsWith(code: number) {
      expect(await child.exited, child.output).toBe(code);
      expect(child.output).not.toContain('MARKER');
      return child.stdout;
    },
  };
}

/** The environment is a dashboard's, which the commands must be able to share. */
function rollcall(lab, ...args: string[]) {
  const env = {
    KUBECONFIG: lab.readOnlyKubeconfig,
    ROLLCALL_HOST: '0.0.0.0',
    ROLLCALL_DATA_DIR: join(lab.dir, 'untouched'),
    ROLLCALL_PUBLIC_URL: `${publicUrl}/`,
    ROLLCALL_TEMPORAL_UI_URL: lab.temporal.uiUrl,
  };
  return start(lab, env, [...slowTimings, ...args]);
}

/** With a token and nothing else. */
function ask(lab, { url }, ...args: string[]) {
  return start(lab, { KUBECONFIG: join(lab.dir, 'none'), ROLLCALL_API_TOKEN: token }, ['--server', url, ...args]);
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
    `Done: lab/ramp/app: ${build} is current and polled. No workflow of it was seen\n  ${publicUrl}/go/ramp/app/${build}\n`,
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
  expect(failed).toContain(`${publicUrl}/go/gate/app/${build}`);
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
    deployments: ['lab', 'twin'].map((cluster) => ({ ...deployment, cluster, url: `${publicUrl}/go/fine/app` })),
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

test('a pipeline is stopped by a bad build, with and without a server', async ({ lab }) => {
  const { app } = await serving(lab, 'bad');
  app.sendTraffic({ everyMs: 250 });
  const dashboard = await startDashboard(lab, { flags: [...slowTimings, ...signIn, '--cluster-name', 'prod'] });
  const runs = [
    rollcall(lab, 'wait', 'bad/app', '--image', '2', '--public-url', dashboard.url),
    ask(lab, dashboard, 'wait', 'bad/app', '--image', 'registry.example/bad/app:2'),
  ];
  await Promise.all(runs.map((run) => run.shows('Waiting for a target with the image')));
  const build = await app.register('2', { bug: 'fail' });
  await app.ramp(50);
  for (const text of await Promise.all(runs.map((run) => run.endsWith(1)))) {
    expect(text).toMatch(/^Failed: .* fails .*WorkflowsFailing.*column total_cents does not exist/s);
    expect(text).toContain(`Open one: ${lab.temporal.uiUrl}/namespaces/default/workflows/order-`);
    const page = await fetch(text.trim().split(' ').at(-1), { headers: { authorization: `Bearer ${token}` } });
    expect([page.status, page.url]).toEqual([200, `${dashboard.url}/d/prod/bad/app/v/${build}`]);
  }
  // The finding can open on the deployment's own past, some runs before the comparison has a verdict.
  await expect.poll(() => ask(lab, dashboard, 'check').endsWith(1)).toContain('Comparison, worse');
  const checked = await Promise.all([
    rollcall(lab, 'check').endsWith(1),
    ask(lab, dashboard, 'check').endsWith(1),
    rollcall(lab, 'check', '--ignore-rule', 'WorkflowsFailing:bad/*').endsWith(0),
  ]);
  for (const text of checked) expect(text).toMatch(/Comparison, worse: .*column total_cents does not exist/s);
  await ask(lab, dashboard, 'check', '--api-token', `${token}-old`).endsWith(3);
});

test('a pipeline soaks a sound build through a follower that restarts, and fails on a crash loop', async ({ lab }) => {
  const [{ app }, database] = await Promise.all([serving(lab, 'soak'), startPostgres(lab.programs)]);
  lab.onStop(() => database.close());
  app.sendTraffic({ everyMs: 250 });
  const flags = [...slowTimings, ...signIn, '--database-url', database.url];
  const leader = await startDashboard(lab, { flags });
  await ask(lab, leader, 'wait', 'soak/app', '--build', app.target).endsWith(0);
  const follower = await startDashboard(lab, { flags });

  const build = await app.deploy('2');
  const run = ask(lab, follower, 'wait', 'soak/app', '--soak', '10s');
  await run.shows(`${build} is pending`);
  await follower.stop();
  await run.shows('cannot be reached');
  await Promise.all([follower.restart(), app.registered().then(() => app.promote())]);
  expect(await run.endsWith(0)).toMatch(/^Done: lab\/soak\/app: 2-\w+ is current and polled\. \d+ workflows seen/);

  await app.deploy('3', { crash: 'oom' });
  const failed = await ask(lab, follower, 'wait', 'soak/app', '--image', '3', '--fail-on-critical').endsWith(1);
  expect(failed).toMatch(/^Failed: .*crash-looping/);
});
