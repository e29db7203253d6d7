// Causes that Kubernetes tells, as its API server and kubectl really show them.
import { expect } from '@playwright/test';
import { startDashboard } from '../lab/index';
import { findingsOf, untilHealth, viewOf } from '../support/api';
import { test } from '../support/lab-test';
import { recordStream } from '../support/stream-recorder';
import { Terminal } from '../support/terminal';
import { slowTimings } from '../support/timings';

const patient = [...slowTimings, '--poll-interval', '1s'];

async function serving(lab, flags, behaviour = {}) {
  const app = await lab.createDeployment({ namespace: 'shop', name: 'orders' });
  const build = await app.release('1', behaviour);
  const dashboard = await startDashboard(lab, { flags });
  await untilHealth(dashboard, app, 'healthy');
  return {
    app,
    build,
    dashboard,
    workers: app.workers(build),
    terminal: new Terminal(lab),
    version: async () => (await viewOf(dashboard, app)).versions.find(({ buildId }) => buildId === build),
    async until(rule, fields = {}, from = dashboard) {
      await expect.poll(() => findingsOf(from, app)).toContainEqual(expect.objectContaining({ rule, ...fields }));
      return findingsOf(from, app);
    },
  };
}

const saying = (words) => expect.stringContaining(words);

test('a crashing proxy is a warning, and the worker listed after it an outage whose log command outlives the pod', async ({
  lab,
}) => {
  const sidecars = [{ name: 'sql', image: 'registry.example/cloud-sql-proxy:2' }];
  const { app, dashboard, workers, terminal, version, until } = await serving(lab, patient, { sidecars });
  const stream = await recordStream(dashboard, app);
  workers.crashSidecar('sql');
  await until('PodsCrashing', { severity: 'warning', summary: saying('container sql') });
  await expect.poll(async () => (await version()).pods[0].restarts).toBeGreaterThan(2);
  expect(stream.text().match(/"critical"|"ghost"/g)).toBeNull();
  expect((await version()).image).toBe('registry.example/shop/orders:1');
  stream.stop();

  workers.recover();
  workers.crashLoop();
  await until('NoActivePollers', { severity: 'critical' });
  const copied = await until('PodsCrashing', { summary: saying('container worker') });
  const [old] = workers.podNames();
  expect((await terminal.paste(`kubectl -n shop delete pod ${old}`)).code).toBe(0);
  await expect.poll(async () => (await version()).pods.find(({ name }) => name !== old)?.restarts).toBeGreaterThan(1);
  await terminal.inspect(copied);
});

test('the log command for one crashing pod of two reads that one', async ({ lab }) => {
  const { app, build, workers, terminal, version, until } = await serving(lab, patient);
  const [name] = workers.podNames();
  await app.scale(build, 2);
  await expect.poll(async () => (await version()).replicas.ready).toBe(2);
  const crashing = async () => (await version()).pods.find((pod) => pod.name === name);
  for (const restarts of [1, 2]) {
    workers.restart(name);
    await expect.poll(crashing).toMatchObject({ restarts, ready: true });
  }
  const findings = await until('PodsCrashing', { summary: saying('1 of 2 pods') });
  await terminal.inspect(findings);
  const { output } = await terminal.paste(findings.find(({ rule }) => rule === 'PodsCrashing').nextSteps[0].command);
  expect([...new Set(output.match(/(?<=^\[pod\/)[^/]+/gm))]).toEqual([name]);
});

test('a drain is normal, and evictions that repeat are told with their message, also once the pods are deleted', async ({
  lab,
}) => {
  const { app, dashboard, workers, terminal, version, until } = await serving(lab, patient);
  const stream = await recordStream(dashboard, app);
  const [name] = workers.podNames();
  const eviction = { apiVersion: 'policy/v1', kind: 'Eviction', metadata: { name } };
  await lab.kube.request('POST', `/api/v1/namespaces/shop/pods/${name}/eviction`, eviction);
  await expect.poll(async () => (await version()).pods.map((pod) => pod.name)).not.toContain(name);
  await untilHealth(dashboard, app, 'healthy');
  expect(stream.text().match(/PodsEvicted/g)).toBeNull();
  stream.stop();

  const message = 'The node was low on resource: ephemeral-storage.';
  await workers.evict(message);
  await until('PodsEvicted', { severity: 'info' });
  await workers.evict(message);
  await workers.evict(message);
  const repeated = { severity: 'warning', summary: expect.stringMatching(/^3 pods .*ephemeral-storage/) };
  await terminal.inspect(await until('PodsEvicted', repeated));
  await expect
    .poll(async () => (await version()).pods.filter(({ status }) => status === 'Evicted').map(({ detail }) => detail))
    .toEqual([message, message, message]);

  expect((await terminal.paste('kubectl -n shop delete pods --field-selector status.phase=Failed')).code).toBe(0);
  await until('PodsEvicted', repeated, await startDashboard(lab, { flags: patient }));
});

test('a lost node is the cause of the silence, and an edit of the Deployment is a change', async ({ lab }) => {
  const { app, build, dashboard, workers, terminal, version, until } = await serving(lab, []);
  await workers.loseNode();
  const findings = await until('NoActivePollers', { explainedBy: ['NodeLost'] });
  expect(findings.find(({ rule }) => rule === 'NodeLost').summary).toContain('lab-node');
  expect(JSON.stringify(findings)).not.toContain(' logs ');
  await terminal.inspect(findings);
  workers.regainNode();
  await untilHealth(dashboard, app, 'healthy');

  expect((await version()).changes).toBeNull();
  const deployment = `deployment -l temporal.io/build-id=${build}`;
  expect((await terminal.paste(`kubectl -n shop set env ${deployment} LEVEL=PLANTED`)).code).toBe(0);
  await expect
    .poll(async () => (await version()).changes?.items)
    .toMatchObject([{ area: 'env', name: 'LEVEL', change: 'added', drift: { by: 'kubectl-set' } }]);
  expect(JSON.stringify(await viewOf(dashboard, app))).not.toContain('PLANTED');
});

test('a readiness probe that fails while the worker polls, and a liveness probe that keeps killing it', async ({
  lab,
}) => {
  const { app, dashboard, workers, terminal, version, until } = await serving(lab, ['--poller-timeout', '5m']);
  workers.failProbe('Readiness', 'HTTP probe failed with statuscode: 503');
  await until('ProbeFailing', { severity: 'warning', summary: expect.stringMatching(/readiness probe.*503/) });
  workers.recover();
  await untilHealth(dashboard, app, 'healthy');

  workers.failProbe('Liveness', 'HTTP probe failed with statuscode: 500');
  await until('ProbeFailing', { summary: expect.stringMatching(/liveness probe.*500/) });
  const stream = await recordStream(dashboard, app);
  await expect.poll(async () => (await version()).pods[0].restarts).toBeGreaterThan(2);
  stream.stop();
  const views = stream.sent('deployment');
  const causes = views.map(({ findings }) => findings.filter(({ rule }) => /Probe|Crashing/.test(rule)));
  expect([...new Set(causes.map((each) => each.map(({ id }) => id).join()))]).toEqual([saying('ProbeFailing')]);
  expect(views.map(({ health }) => health)).not.toContain('healthy');
  await terminal.inspect(await findingsOf(dashboard, app));
});
