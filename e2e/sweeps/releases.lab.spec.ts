import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from '@playwright/test';
import { podTemplate, workerDeploymentManifest } from '../lab/controller/manifests';
import { startDashboard } from '../lab/index';
import { installCrd, looseCrd, readCrds } from '../lab/servers/crds';
import { grant, kubeconfigOf } from '../support/accounts';
import { getJson, pagePath, statusOf, timelineOf, untilHealth, viewOf } from '../support/api';
import { test } from '../support/lab-test';
import { badge, phasesShown } from '../support/locators';
import { recordStream } from '../support/stream-recorder';
import { slowTimings, startRuleCheck } from '../support/timings';

// The schemas of 1.8 refuse both a new legacy object and `objectRef`.
test.use({ labOptions: { crds: false } });

function legacyCrds(lab) {
  const folder = join(process.env.ROLLCALL_LAB_CRDS ?? lab.dir, 'controller-1.3');
  if (existsSync(folder)) return readCrds(folder);
  return ['TemporalWorkerDeployment', 'TemporalConnection'].map((kind) => looseCrd('temporal.io', kind));
}

async function runController(lab, version) {
  const { namespace, name } = lab.controller.deployment.metadata;
  const image = `manager=temporalio/temporal-worker-controller:v${version}`;
  await lab.kubectl('-n', namespace, 'set', 'image', `deployment/${name}`, image);
}

test('the legacy CRDs arrive, the rename is followed on an open page, and they leave', async ({ lab, open }) => {
  // Between the upgrade and the migration the twin has no status, which the hold time must cover. The forgotten
  // object is then read from a second dashboard, which does not wait that long.
  const [dashboard, prompt, expectNoFault] = await Promise.all([
    startDashboard(lab, { flags: slowTimings }),
    startDashboard(lab),
    startRuleCheck(lab),
  ]);
  const legacySources = async () =>
    (await statusOf(dashboard)).sources.filter(({ name }) => /^temporal(workerdeployment|connection)s\./.test(name));
  const untilLegacyKinds = (state) => expect.poll(legacySources).toMatchObject(Array(2).fill({ state, problem: null }));
  await untilLegacyKinds('absent');
  const crds = legacyCrds(lab);
  await Promise.all(crds.map((crd) => installCrd(lab.kube, crd)));
  const app = await lab.createDeployment({ namespace: 'old', name: 'orders', legacy: true });
  await runController(lab, '1.6.0');
  // Each kind is found by itself, and a deployment that is seen before its connection rightly gets a gap.
  await untilLegacyKinds('up');
  const build = await app.release('1');
  await untilHealth(dashboard, app, 'healthy');
  await expectNoFault(app);
  const page = await open(dashboard.url + pagePath(app));
  await expect(page.locator('[data-resource-kind]')).toHaveText('TemporalWorkerDeployment');
  const stream = await recordStream(dashboard, app);
  const kindsOfWhole = async () =>
    (await timelineOf(dashboard, app)).filter(({ buildId }) => buildId === null).map(({ kind }) => kind);

  const options = { namespace: 'old', name: 'forgotten', legacy: true };
  const forgotten = await lab.createDeployment(options);
  await lab.kube.apply(workerDeploymentManifest(options, podTemplate(options, '1', {})));
  await app.createTwin();
  await runController(lab, '1.7.0');
  await expect.poll(kindsOfWhole, { intervals: [100] }).toEqual(['controller-changed']);
  await lab.kube.delete(await app.migrate());
  await expect(page.locator('[data-controller-change]')).toHaveAccessibleName(/upgraded from 1.6.0 to 1.7.0/);
  await expect(page.locator('[data-resource-kind]')).toHaveCount(0);
  await expectNoFault(app);

  const unmanaged = async () =>
    (await viewOf(prompt, forgotten))?.findings.find(({ rule }) => rule === 'LegacyKindUnmanaged');
  await expect.poll(unmanaged).toBeDefined();
  const [, ...words] = (await unmanaged()).nextSteps[0].command.split(' ');
  expect(await lab.kubectl(...words)).toMatch(/kind: TemporalWorkerDeployment[\s\S]*kind: TemporalConnection/);

  await runController(lab, '1.9.0');
  await Promise.all(crds.map((crd) => lab.kube.delete(crd)));
  await untilLegacyKinds('absent');
  await expect
    .poll(async () => (await viewOf(dashboard, forgotten)).verdict)
    .toContain('TemporalWorkerDeployment was deleted');
  await expect(page.locator('[data-controller-change]')).toHaveCount(2);
  await expectNoFault(app);

  stream.stop();
  expect(stream.alarms()).toEqual([]);
  expect(stream.text()).not.toMatch(/"state":"(ghost|unknown)"|"pods":\[\]/);
  expect(await kindsOfWhole()).toEqual(['controller-changed', 'deployment-renamed', 'controller-changed']);
  expect(await phasesShown(page, build)).toEqual(['pending', 'current']);
  await expect(badge(page, build)).toHaveAttribute('data-state', 'polling');
  await page.getByRole('button', { name: 'Table' }).click();
  await expect(page.locator('tr[data-kind=deployment-renamed]')).toContainText('takes over');
  await expect(page.locator('tr[data-kind=controller-changed]')).toHaveCount(2);
  const { deployments } = await getJson(dashboard, '/api/v1/deployments');
  expect(deployments.filter(({ name }) => name === 'orders')).toHaveLength(1);
});

test('an account limited to one namespace is told what it cannot see', async ({ lab, open }) => {
  const app = await lab.createDeployment({ namespace: 'team', name: 'mailer' });
  const shared = await lab.createDeployment({ namespace: 'team', name: 'shared', clusterConnection: true });
  const connection = { apiKeySecretRef: { name: 'locked', key: 'key' } };
  const locked = { namespace: 'team', name: 'locked', connection };
  await lab.createDeployment({ ...locked, secret: { key: 'unread' } });
  await lab.kube.apply(workerDeploymentManifest(locked, podTemplate(locked, '1', {})));
  const account = { namespace: 'team', name: 'rollcall' };
  const rules = [
    ['temporal.io', '*'],
    ['apps', 'deployments'],
    ['autoscaling', 'horizontalpodautoscalers'],
    ['keda.sh', 'scaledobjects'],
  ].map(([group, resource]) => ({ apiGroups: [group], resources: [resource], verbs: ['list', 'watch'] }));
  await grant(lab, account, rules, 'team');
  const elsewhere = await lab.createDeployment({ namespace: 'other', name: 'unseen', replicas: 0 });
  const [build, , dashboard] = await Promise.all([
    app.release('1'),
    shared.release('1'),
    // A long timeout, so that only the Deployment can tell of the crash.
    kubeconfigOf(lab, account).then((file) =>
      startDashboard(lab, { flags: ['--kubeconfig', file, '--poller-timeout', '5m'] }),
    ),
    elsewhere.deploy('1'),
  ]);

  await untilHealth(dashboard, app, 'healthy');
  expect(await viewOf(dashboard, shared)).toMatchObject({
    health: 'unknown',
    blind: 'Cannot read its ClusterConnection',
  });
  expect((await viewOf(dashboard, app)).versions[0]).toMatchObject({
    unseen: ['pods', 'events'],
    replicas: { ready: 1 },
  });
  const page = await open(dashboard.url);
  await expect(page.locator('[data-notice=partial]')).toContainText('A partial fleet: only namespace team');
  await expect(page.locator('[data-deployment]')).toHaveCount(3);
  await expect(page.locator('article[data-rule=SourceUnavailable]', { hasText: 'forbidden' }).first()).toBeVisible();
  const findings = async () => JSON.stringify((await statusOf(dashboard)).findings);
  await expect.poll(findings).toMatch(/Secret team\/locked.*cannot get resource/);
  const said = await findings();
  expect(said).toContain('Only namespace team is shown');
  expect(said).toContain('Grant get, list and watch on pods and events in team');
  expect(said).toContain('Grant get, list and watch on clusterconnections.temporal.io with a ClusterRoleBinding');

  await app.workers(build).crashLoop('error');
  await expect
    .poll(async () => (await viewOf(dashboard, app)).versions[0].taskQueues[0])
    .toMatchObject({ state: 'unknown', reason: 'no replica is ready, and its pods cannot be read' });
});

test('a ClusterConnection works', async ({ lab }) => {
  const app = await lab.createDeployment({ namespace: 'team', name: 'shared', clusterConnection: true });
  const [dashboard] = await Promise.all([startDashboard(lab), app.release('1')]);
  await untilHealth(dashboard, app, 'healthy');
});
