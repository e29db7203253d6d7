import { execFileSync, spawnSync } from 'node:child_process';
import { sign } from 'node:crypto';
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import { expect } from '@playwright/test';
import { Connection } from '@temporalio/client';
import fc from 'fast-check';
import Database from 'libsql';
import { progressive } from '../lab/controller/manifests';
import { startDashboard } from '../lab/index';
import { startRelay } from '../lab/servers/relay';
import { grant } from '../support/accounts';
import { pagePath, statusOf, timelineOf, untilHealth, viewOf } from '../support/api';
import { startApiProxy } from '../support/api-proxy';
import { watchInvariants } from '../support/invariants';
import { test as labTest } from '../support/lab-test';

/** Three poll intervals, and a second in which to judge. */
const readingLastsMs = 4000;

const test = labTest.extend({
  /** Its old version is scaled down and still there, which is what a blind dashboard would call pruned. */
  steady: async ({ lab }, use) => {
    const steady = await lab.createDeployment({ namespace: 'shop', name: 'steady' });
    await steady.scaleDown(await steady.deploy('1', { unpullable: true }));
    await steady.release('2');
    await use(steady);
  },
  /** Starts a dashboard behind a proxy of its own. The test fails if the dashboard ever breaks an invariant. */
  watch: async ({ lab }, use) => {
    const watched = [];
    await use(async (apps, flags = []) => {
      const proxy = await startApiProxy(lab);
      const namespaces = apps.flatMap(({ namespace }) => ['--namespace', namespace]);
      const dashboard = await startDashboard(lab, {
        flags: ['--kubeconfig', proxy.kubeconfig, '--poller-timeout', '5m', ...namespaces, ...flags],
      });
      const invariants = await watchInvariants(dashboard, apps);
      watched.push(invariants);
      return { proxy, dashboard, invariants };
    });
    for (const invariants of watched) await invariants.end();
  },
});

/** A deployment with no worker, to show that a change in Kubernetes arrives. */
async function marker(lab, namespace, name) {
  const app = await lab.createDeployment({ namespace, name, replicas: 0 });
  await app.deploy('1');
  return app;
}

const expectProblem = (dashboard, system, kind) =>
  expect
    .poll(async () => (await statusOf(dashboard)).sources.map((each) => `${each.system} ${each.problem?.kind}`), {
      intervals: [250],
    })
    .toContain(`${system} ${kind}`);
const kindsOf = async (dashboard, app) => (await timelineOf(dashboard, app)).map(({ kind }) => kind);

test('a network that swallows everything', async ({ steady, watch }) => {
  const { proxy, dashboard, invariants } = await watch([steady]);
  await invariants.endure(steady, {
    begin: proxy.swallow,
    noticedWithinSeconds: 30,
    meanwhile: () => expectProblem(dashboard, 'kubernetes', 'timeout'),
    end: proxy.mend,
  });
});

test('a watch that is silently dead', async ({ lab, steady, watch }) => {
  const { proxy, dashboard, invariants } = await watch([steady], ['--namespace', 'unheard']);
  proxy.silence();
  const unheard = await marker(lab, 'unheard', 'unheard');
  expect(await viewOf(dashboard, unheard)).toBeUndefined();
  await expect.poll(() => viewOf(dashboard, unheard)).toBeDefined();
  await invariants.recovered(steady);
});

test('a watch reset, then expired, then an object recreated during a gap', async ({ lab, steady, watch }) => {
  const first = await lab.createDeployment({ namespace: 'gaps', name: 'reborn' });
  const old = await first.release('1');
  const { proxy, dashboard, invariants } = await watch([steady, first]);

  proxy.reset();
  const passing = await marker(lab, 'gaps', 'passing');
  await expect.poll(() => viewOf(dashboard, passing)).toMatchObject({ deletedAt: null });
  await invariants.recovered(steady);

  // The deletion is never heard of, so only a new list can show it.
  await proxy.expire(() => passing.remove());
  await expect.poll(() => viewOf(dashboard, passing)).toMatchObject({ deletedAt: expect.any(String) });
  await expect.poll(() => [...proxy.expired]).toContain('/apis/temporal.io/v1alpha1/namespaces/gaps/workerdeployments');
  await invariants.recovered(steady);

  const second = await lab.createDeployment({ namespace: 'gaps', name: 'reborn' });
  await invariants.endure(steady, {
    begin: proxy.cut,
    async meanwhile() {
      // Temporal, which is still read, shows its workers going.
      invariants.permit(first, 'critical');
      await first.remove();
      await second.release('2');
      invariants.permit(first, `pruned ${old}`);
    },
    end: proxy.mend,
  });
  await invariants.recovered(second);
  await expect
    .poll(async () => (await viewOf(dashboard, second)).versions.map(({ buildId, phase }) => [buildId, phase]))
    .toEqual([
      [second.target, 'current'],
      [old, 'pruned'],
    ]);
  expect((await kindsOf(dashboard, second)).filter((kind) => kind === 'deployment-recreated')).toHaveLength(1);
});

/** Signed with the lab's own key, because the server issues none that lasts under ten minutes. */
async function tokenOf(lab, { namespace, name }, endsInSeconds) {
  const { metadata } = await lab.kube.get({ apiVersion: 'v1', kind: 'ServiceAccount', metadata: { namespace, name } });
  const [iss, now] = ['https://kubernetes.default.svc', Math.floor(Date.now() / 1000)];
  const claims = {
    iss,
    aud: [iss],
    sub: `system:serviceaccount:${namespace}:${name}`,
    iat: now - 3600,
    nbf: now - 3600,
    exp: now + endsInSeconds,
    'kubernetes.io': { namespace, serviceaccount: { name, uid: metadata.uid } },
  };
  const body = [{ alg: 'ES256' }, claims].map((part) => Buffer.from(JSON.stringify(part)).toString('base64url'));
  const key = { key: readFileSync(join(lab.dir, 'accounts.key')), dsaEncoding: 'ieee-p1363' };
  return [...body, sign('sha256', Buffer.from(body.join('.')), key).toString('base64url')].join('.');
}

test('a token expired, then permissions withdrawn', async ({ lab, steady, watch }) => {
  const account = { namespace: 'shop', name: 'reader' };
  const { rules } = await lab.kube.request('GET', '/apis/rbac.authorization.k8s.io/v1/clusterroles/rollcall');
  await grant(lab, account, rules);
  const { proxy, dashboard, invariants } = await watch([steady]);
  // The server checks access when a watch begins, so each fault ends the open ones, as their timeout would.
  await invariants.endure(steady, {
    async begin() {
      proxy.setToken(await tokenOf(lab, account, -600));
      proxy.reset();
    },
    meanwhile: () => expectProblem(dashboard, 'kubernetes', 'credentials'),
    end: async () => proxy.setToken(await tokenOf(lab, account, 3600)),
  });
  for (const [group, resource] of [
    ['apps', 'deployments'],
    ['temporal.io', 'workerdeployments.temporal.io'],
  ]) {
    const canWatch = ['auth', 'can-i', 'watch', resource, '-n', 'shop', '--as=system:serviceaccount:shop:reader'];
    await invariants.endure(steady, {
      async begin() {
        const fewer = rules.filter(({ apiGroups }) => !apiGroups.includes(group));
        await grant(lab, account, fewer);
        await expect.poll(() => lab.kubectl(...canWatch).catch(() => 'no')).toBe('no');
        proxy.reset();
      },
      meanwhile: () => expectProblem(dashboard, 'kubernetes', 'forbidden'),
      end: () => grant(lab, account, rules),
    });
  }
});

test('one connection of two down', async ({ lab, steady, watch }) => {
  const relay = await startRelay(Number(lab.temporal.address.split(':')[1]));
  lab.onStop(relay.close);
  const connection = { hostPort: `127.0.0.1:${relay.port}` };
  const far = await lab.createDeployment({ namespace: 'far', name: 'far', connection });
  await far.release('1');
  const { dashboard, invariants } = await watch([steady, far]);
  await invariants.endure(far, {
    begin: relay.cut,
    readingLastsMs,
    async meanwhile() {
      await expect
        .poll(async () => (await statusOf(dashboard)).findings.filter(({ rule }) => rule === 'SourceUnavailable'))
        .toMatchObject([{ affects: [far.deploymentName] }]);
      await untilHealth(dashboard, steady, 'healthy');
    },
    end: relay.mend,
  });
});

const stepsIn = (events) =>
  events
    .filter(({ kind }) => !/^(not-watching|finding-)/.test(kind))
    .map(({ buildId, kind, percentage, summary }) =>
      // Pollers are confirmed at each ramp step, and only the summary says at which.
      [buildId, kind, kind === 'pollers-active' ? summary : percentage].filter(Boolean).join(' '),
    );

// Two dashboards follow one rollout, and each is killed once in each of its ten steps.
test('kill -9 at 20 moments of a rollout', async ({ lab, watch }) => {
  test.slow();
  const ramp = [5, 10, 25, 50];
  const app = await lab.createDeployment({ namespace: 'killed', name: 'killed', rollout: progressive(...ramp) });
  const old = await app.release('1');
  const pinned = await app.startWorkflow({ build: old });
  const victims = await Promise.all([1, 2].map(async () => ({ ...(await watch([app])), everShown: new Set() })));
  const steps = [
    () => app.deploy('2'),
    () => app.registered(),
    ...ramp.map((percentage) => () => app.ramp(percentage)),
    () => app.promote(),
    () => pinned.end().then(() => app.drained(old)),
    () => app.scaleDown(old),
    () => {
      for (const { invariants } of victims) invariants.permit(app, `pruned ${old}`);
      return app.prune(old);
    },
  ];
  const delays = fc.sample(fc.noBias(fc.nat(800)), { seed: 9, numRuns: 20 });
  async function kill({ dashboard, invariants, everShown }, step) {
    // The delay picks the moment of the kill. Nothing waits on it to come true.
    await pause(delays.pop());
    await invariants.excuse(async () => {
      await dashboard.kill();
      for (const each of stepsIn(invariants.shown(app))) everShown.add(each);
      await Promise.all([dashboard.restart(), step]);
    });
    const kept = stepsIn(await timelineOf(dashboard, app));
    expect(kept).toEqual(expect.arrayContaining([...everShown]));
    expect(kept).toEqual([...new Set(kept)]);
    await expect.poll(() => viewOf(dashboard, app), { intervals: [100] }).toMatchObject({ blind: null });
  }
  for (const step of steps) {
    const made = step();
    await Promise.all([made, ...victims.map((victim) => kill(victim, made))]);
  }
  expect(delays).toEqual([]);

  const whole = [`${app.target} pending`, `${app.target} current`, `${old} deprecated`, `${old} pruned`];
  for (const { dashboard, invariants, everShown } of victims) {
    await invariants.recovered(app);
    await expect.poll(async () => stepsIn(await timelineOf(dashboard, app))).toEqual(expect.arrayContaining(whole));
    expect([...everShown]).toContain(`${app.target} current`);
    await invariants.end();
    await dashboard.stop();
    const database = new Database(join(dashboard.dataDir, 'history.db'));
    expect(database.prepare('pragma integrity_check').raw().all()).toEqual([['ok']]);
    database.close();
  }
});

test('a full disk, then a second instance', async ({ lab, watch, open }) => {
  test.skip(Boolean(spawnSync('prlimit', ['--version']).error), 'needs prlimit');
  const app = await lab.createDeployment({ namespace: 'full', name: 'full' });
  const build = await app.release('1');
  const { dashboard, invariants } = await watch([app]);
  const page = await open(dashboard.url + pagePath(app));
  const warning = page.getByText('History is not being kept.').first();
  // Only the soft limit, which needs no privilege to raise again.
  const limitFiles = (size) => execFileSync('prlimit', [`--pid=${dashboard.pid()}`, `--fsize=${size}:`]);

  limitFiles(0);
  await expect(warning).toBeVisible();
  invariants.permit(app, 'critical');
  app.workers(build).crashLoop();
  await expect(page.locator('[data-health=critical]').first()).toBeVisible();
  const during = new Date().toISOString();
  await expect(warning).toBeVisible();
  limitFiles('unlimited');
  await expect(warning).toBeHidden();
  await page.close();
  app.workers(build).recover();

  await invariants.excuse(() => dashboard.kill().then(dashboard.restart));
  const [outage] = (await timelineOf(dashboard, app)).filter(({ rule }) => rule === 'NoActivePollers');
  expect(Date.parse(outage.at)).toBeLessThan(Date.parse(during));
  const frozen = await fetch(`${dashboard.url}/api/v1/deployments/lab/full/full?at=${during}`);
  expect(await frozen.json()).toMatchObject({ health: 'critical' });

  await expect(startDashboard(lab, { dataDir: dashboard.dataDir })).rejects.toThrow(
    /Another Rollcall is using the data folder/,
  );
  await invariants.recovered(app);
});

test('a corrupt database, and a newer one', async ({ lab, steady }) => {
  const dashboard = await startDashboard(lab, { flags: ['--namespace', 'shop'] });
  await untilHealth(dashboard, steady, 'healthy');
  await dashboard.kill();
  const database = new Database(join(dashboard.dataDir, 'history.db'));
  const copy = (name) => {
    cpSync(dashboard.dataDir, join(lab.dir, name), { recursive: true });
    return join(lab.dir, name);
  };
  async function expectRefusal(dataDir, message) {
    const bytes = () => ['history.db', 'history.db-wal'].map((name) => readFileSync(join(dataDir, name), 'base64'));
    const before = bytes();
    await expect(startDashboard(lab, { dataDir })).rejects.toThrow(message);
    expect(bytes().map((each, index) => each === before[index])).toEqual([true, true]);
  }

  database.exec('pragma wal_checkpoint(truncate)');
  const corrupt = copy('corrupt');
  const content = readFileSync(join(corrupt, 'history.db'));
  writeFileSync(join(corrupt, 'history.db'), content.fill(0xff, content.length - 4096));
  await expectRefusal(corrupt, /Cannot open the history in .*malformed\); it is left untouched/);

  // It stays in the log, as after a crash of that release.
  database.exec("insert into kysely_migration values ('9999-future', '2099-01-01T00:00:00.000Z')");
  await expectRefusal(copy('newer'), /written by a newer Rollcall, and is left untouched/);
  database.close();
});

// Short, so that the pollers look stale when Temporal comes back.
const shortTimeout = ['--poller-timeout', '8s'];

const expectNothingPruned = async (dashboard, app) =>
  expect((await viewOf(dashboard, app)).versions.map(({ phase }) => phase)).toEqual(['current', 'deprecated']);

test('Temporal frozen', async ({ lab: { temporal }, steady, watch }) => {
  const { dashboard, invariants } = await watch([steady], shortTimeout);
  await invariants.endure(steady, { begin: () => temporal.freeze(), readingLastsMs, end: () => temporal.thaw() });
  await expectNothingPruned(dashboard, steady);
});

test('the API server killed and restarted', async ({ lab: { apiServer }, steady, watch }) => {
  const { dashboard, invariants } = await watch([steady]);
  await invariants.endure(steady, { begin: () => apiServer.stop(), end: () => apiServer.start() });
  await expectNothingPruned(dashboard, steady);
});

test('Temporal killed and restarted', async ({ lab: { temporal }, steady, watch }) => {
  const { dashboard, invariants } = await watch([steady], shortTimeout);
  await invariants.endure(steady, {
    begin: () => temporal.stop(),
    readingLastsMs,
    meanwhile: () => expectProblem(dashboard, 'temporal', 'refused'),
    end: () => temporal.start(),
  });
  await expectNothingPruned(dashboard, steady);
});

test('Temporal rate-limiting, because a neighbour uses up the limit', async ({ lab, steady, watch }) => {
  const { temporal } = lab;
  // Its reads would use up the limit.
  lab.controller.paused = true;
  temporal.dynamicConfig['frontend.globalNamespaceWorkerDeploymentReadRPS'] = 3;
  await temporal.restart();
  const { dashboard, invariants } = await watch([steady]);
  const neighbour = Connection.lazy({ address: temporal.address, interceptors: [] });
  const request = { namespace: 'default', deploymentName: 'nothing' };
  const reads = setInterval(() => neighbour.workflowService.describeWorkerDeployment(request).catch(() => {}), 10);
  await expectProblem(dashboard, 'temporal', 'rate-limited').finally(() => clearInterval(reads));
  await neighbour.close();
  await invariants.recovered(steady);
  await expectNothingPruned(dashboard, steady);
});
