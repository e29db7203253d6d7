import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from '@playwright/test';
import { fastTimings } from '../lab/dashboard';
import { builtCommand, shortLived } from '../lab/host/programs';
import { freePort } from '../lab/host/sandbox';
import { listedPollers } from '../support/api';
import { readKubeconfig, saveKubeconfig } from '../support/kubeconfig';
import { eventually, lab, register, release, sideBySide } from '../support/test';

const publicUrl = 'https://rollcall.example';

/** The environment is a dashboard's, which the commands must be able to share. */
function rollcall(...args: string[]) {
  const env = {
    KUBECONFIG: lab.readOnlyKubeconfig,
    ROLLCALL_HOST: '0.0.0.0',
    ROLLCALL_DATA_DIR: join(lab.dir, 'untouched'),
    ROLLCALL_PUBLIC_URL: `${publicUrl}/`,
    ROLLCALL_TEMPORAL_UI_URL: lab.temporal.uiUrl,
  };
  // Linux shares the CPU out by session. As plain children, all the commands would starve on the test's one share.
  const child = lab.sandbox.spawn(process.execPath, [...shortLived, builtCommand, ...fastTimings, ...args], env);
  return {
    progress: () => child.stderr,
    shows: (text: string) => eventually.poll(() => child.stderr).toContain(text),
    async endsWith(code: number) {
      expect(await child.exited, child.output).toBe(code);
      return child.stdout;
    },
  };
}

/** The lab twice, and a cluster that is down. */
async function threeContexts(): Promise<string> {
  const config = readKubeconfig(lab);
  const [{ context }] = config.contexts;
  config.clusters.push({ name: 'down', cluster: { server: `https://127.0.0.1:${await freePort()}` } });
  config.contexts.push({ name: 'twin', context }, { name: 'down', context: { ...context, cluster: 'down' } });
  return saveKubeconfig(lab, config);
}

export async function checkAndWait() {
  async function serving(name, options = {}) {
    const app = await lab.createDeployment({ namespace: name, name: 'app', queues: [name], ...options });
    return { app, build: await release(app, '1') };
  }

  await sideBySide({
    'wait follows a ramp': async () => {
      const { app } = await serving('ramp');
      const build = await register(app, '2');
      const run = rollcall('wait', 'ramp/app', '--build', build);
      await run.shows(`${build} is pending`);
      await app.ramp(10);
      await run.shows('ramping at 10%');
      await app.promote();
      expect(await run.endsWith(0)).toBe(
        `Done: lab/ramp/app: ${build} is current and polled\n  ${publicUrl}/d/lab/ramp/app/v/${build}\n`,
      );
      await app.retire();
    },
    'wait fails on a gate, and check reports it': async () => {
      const { app, build: old } = await serving('gate');
      const build = await register(app, '2');
      const run = rollcall('wait', 'gate/app');
      await run.shows(`${build} is pending`);
      await app.runGate({ workflowType: 'failingGate', input: { message: 'no \u001b[31mstock' } });
      const [failed, superseded, checked] = await Promise.all([
        run.endsWith(1),
        rollcall('wait', 'gate/app', '--build', old).endsWith(1),
        rollcall('check', 'gate/app').endsWith(0),
      ]);
      expect(failed).toMatch(/^Failed: .*will not be promoted.*no .*stock/);
      expect(failed).toContain(`${lab.temporal.uiUrl}/namespaces/default/workflows/`);
      expect(failed).toContain(`${publicUrl}/d/lab/gate/app/v/${build}`);
      expect(superseded).toContain(`${old} was superseded`);
      expect(checked).toMatch(/^WARNING .*GateFailed/s);
      expect(failed + run.progress() + checked).not.toContain('\u001b');
      await app.retire();
    },
    'a crash loop that Temporal still lists is critical': async () => {
      const { app, build } = await serving('crash');
      const workers = app.workers(build);
      workers.crashLoop();
      await eventually.poll(() => lab.kubectl('get', 'pods', '--namespace', 'crash')).toContain('CrashLoopBackOff');
      const text = await rollcall('check', 'crash/app').endsWith(1);
      expect(text).toMatch(/^CRITICAL lab\/crash\/app.*NoActivePollers.*PodsCrashing.*kubectl/s);
      expect(await listedPollers(lab, 'crash')).not.toEqual([]);
      await app.retire();
    },
    'a healthy deployment is fine, unless a cluster is down': async () => {
      const { app, build } = await serving('fine');
      const flags = ['--namespace', 'fine', '--kubeconfig', await threeContexts(), '--context', 'lab'];
      const [json, partial] = await Promise.all([
        rollcall('check', '--json', ...flags, '--context', 'twin').endsWith(0),
        rollcall('check', ...flags, '--context', 'down').endsWith(3),
      ]);
      const deployment = { health: 'healthy', doubts: [], versions: [{ buildId: build, phase: 'current' }] };
      expect(JSON.parse(json)).toMatchObject({
        result: 'fine',
        deployments: ['lab', 'twin'].map((cluster) => ({ ...deployment, url: `${publicUrl}/d/${cluster}/fine/app` })),
      });
      expect(partial).toMatch(/^HEALTHY {2}lab\/fine\/app.*Cannot list WorkerDeployments in down/s);
      await app.retire();
    },
    'an unreachable Temporal and a wrong name are unknown': async () => {
      const { app } = await serving('blind', { connection: { hostPort: `127.0.0.1:${await freePort()}` } });
      expect(await rollcall('check', 'blind/app').endsWith(3)).toContain('Temporal refuses the connection');
      expect(await rollcall('check', 'blind/other').endsWith(3)).toContain('There is no WorkerDeployment blind/other');
      await app.retire();
    },
  });
  expect(existsSync(join(lab.dir, 'untouched'))).toBe(false);
}

/** Pauses the lab's controller for good, so nothing may run beside or after it. */
export async function waitTimesOut() {
  const app = await lab.createDeployment({ namespace: 'unseen', name: 'app', replicas: 0 });
  lab.controller.paused = true;
  await app.deploy('1');
  await lab.kube.patch(app.resource(), { spec: { replicas: 2 } });
  const text = await rollcall('wait', 'unseen/app', '--timeout', '4s').endsWith(3);
  expect(text).toMatch(/^Timed out: lab\/unseen\/app: Waiting for the controller to see generation/);
}
