import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from '@playwright/test';
import { upgradePlanSchema } from '@/lib/views/platform';
import { type Dashboard, startDashboard } from '../lab/index';
import { versionKey } from '../lab/kubelet/kubelet';
import { chooseCrds, installCrd, looseCrd } from '../lab/servers/crds';
import { grant, kubeconfigOf } from '../support/accounts';
import { getJson, pagePath, statusOf, untilHealth } from '../support/api';
import { test } from '../support/lab-test';
import { describeCards, unfold } from '../support/locators';
import { Terminal } from '../support/terminal';

const namespace = 'temporal-system';
const legacyKinds = ['TemporalWorkerDeployment', 'TemporalConnection'];

function crdsOf(folder: string, kinds: string[]) {
  const upstream = process.env.ROLLCALL_LAB_CRDS;
  return upstream
    ? chooseCrds({ folder: join(upstream, folder), keda: false, loose: false })
    : kinds.map((kind) => looseCrd('temporal.io', kind));
}

/** Stands in for the published CRDs chart 0.24.0. */
function writeCrdsChart(lab): string {
  const dir = join(lab.dir, 'crds-chart');
  mkdirSync(join(dir, 'templates'), { recursive: true });
  writeFileSync(join(dir, 'Chart.yaml'), 'apiVersion: v2\nname: temporal-worker-controller-crds\nversion: 0.24.0\n');
  for (const crd of crdsOf('controller-1.5', [...legacyKinds, 'WorkerResourceTemplate'])) {
    writeFileSync(join(dir, 'templates', `${crd.metadata.name}.yaml`), JSON.stringify(crd, null, 1));
  }
  return dir;
}

async function planTo(dashboard: Dashboard, to: string) {
  return upgradePlanSchema.parse(await getJson(dashboard, `/api/v1/clusters/lab/upgrade-plan?to=${to}`));
}

function paste(lab, command: string) {
  return new Terminal(lab).paste(`cd ${lab.dir} && ${command}`);
}

async function run(lab, command: string): Promise<string> {
  const { code, output } = await paste(lab, command);
  expect(code, `${command}\n${output}`).toBe(0);
  return output;
}

const hook = (caBundle?: string) => ({
  apiVersion: 'admissionregistration.k8s.io/v1',
  kind: 'ValidatingWebhookConfiguration',
  metadata: { name: 'wrt-webhook', labels: { 'app.kubernetes.io/name': 'temporal-worker-controller' } },
  webhooks: [
    {
      name: 'vworkerresourcetemplate.kb.io',
      admissionReviewVersions: ['v1'],
      sideEffects: 'None',
      clientConfig: { caBundle, service: { namespace, name: 'webhook' } },
      rules: [
        {
          apiGroups: ['temporal.io'],
          apiVersions: ['*'],
          operations: ['CREATE'],
          resources: ['workerresourcetemplates'],
        },
      ],
    },
  ],
});

const addon = (name: string, instance: string, tag: string) => {
  const labels = { 'app.kubernetes.io/name': name, 'app.kubernetes.io/instance': instance };
  const template = { metadata: { labels }, spec: { containers: [{ name, image: `${name}:${tag}` }] } };
  const spec = { selector: { matchLabels: labels }, template };
  return { apiVersion: 'apps/v1', kind: 'Deployment', metadata: { namespace, name, labels }, spec };
};

const subchart = addon('cert-manager', 'temporal-worker-controller', 'v1.18.0');

/** Controller 1.5.2 with both generations of CRDs, its webhook, KEDA and cert-manager. */
async function install(lab, caBundle?: string) {
  await Promise.all(legacyKinds.map((kind) => installCrd(lab.kube, looseCrd('temporal.io', kind))));
  await lab.controller.upgrade('1.5.2');
  for (const each of [hook(caBundle), addon('keda-operator', 'keda', '2.20.2'), subchart]) await lab.kube.apply(each);
  await lab.kubectl('-n', namespace, 'rollout', 'status', 'deployment', lab.controller.deployment.metadata.name);
}

async function releaseOrders(lab) {
  const app = await lab.createDeployment({ namespace: 'shop', name: 'orders' });
  return { app, build: await app.release('1.0.0') };
}

test.use({ labOptions: { crds: false } });

test.describe('on a bare cluster', () => {
  test.use({ labOptions: { bare: true, crds: false } });

  test('a controller upgraded before its CRDs is one card, whose commands mend it', async ({ lab, open }) => {
    // As the old chart left them: made by Helm, and without its labels.
    for (const crd of crdsOf('controller-1.3', legacyKinds)) await lab.kube.apply(crd, 'helm');
    await lab.kube.apply({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace } });
    await lab.controller.upgrade('1.5.1', { LAB_CRASH: 'error' });
    const dashboard = await startDashboard(lab);
    const page = await open(`${dashboard.url}/`);
    const cards = page.locator('article[data-rule]');

    await expect.poll(() => describeCards(cards)).toEqual(['critical ControllerDown: CrdMissing']);
    await expect(cards).toContainText(
      /WorkerResourceTemplate.*label the existing CRDs for Helm.*CRDs chart 0\.24\.0.*then start the controller/,
    );
    await unfold(cards);
    await expect(cards).toContainText('container manager exits with code 1');
    await page.locator('[data-banner=controller]').getByRole('link', { name: 'See why' }).click();
    await expect(page.locator('[data-crd=WorkerResourceTemplate]')).toContainText('Missing');
    await expect(page.locator('[data-controller]')).toHaveAttribute('data-state', 'down');

    const plan = await planTo(dashboard, '1.12.0');
    expect(plan.blockers[0]?.summary).toContain('WorkerResourceTemplate');
    await expect(page.locator('[data-step] p:first-child')).toHaveText(plan.steps.map(({ summary }) => summary));
    await page.getByLabel('Upgrade to').selectOption('1.6.0');
    await expect(page).toHaveURL(/to=1\.6\.0/);
    await expect(page.locator('[data-step]').last()).toContainText('v1.6.0');

    await cards.getByRole('button', { name: /steps/ }).click();
    await expect(cards.getByRole('button', { name: 'Show fewer steps' })).toBeVisible();
    const [adopt = '', install = '', ...rest] = await cards.locator('ol code.block').allTextContents();
    const installLocal = install.replace(/oci:\S+/, writeCrdsChart(lab));
    expect((await paste(lab, installLocal)).output).toContain('invalid ownership metadata');
    for (const command of [adopt, installLocal]) await run(lab, command);
    await expect.poll(() => describeCards(cards)).toEqual(['critical ControllerDown']);
    await expect(page.locator('[data-crd=WorkerResourceTemplate]')).toContainText(
      /Served.*Helm release temporal-worker-controller-crds/,
    );

    const [logs = '', restart = ''] = [/ logs /, / rollout restart /].map((form) =>
      rest.find((each) => form.test(each)),
    );
    expect(await run(lab, logs)).toContain('starting temporalio/temporal-worker-controller:v1.5.1');
    lab.kubelet.setFaults(versionKey(namespace), { crash: false });
    await run(lab, restart);
    await expect(cards).toHaveCount(0);
    await expect(page.locator('[data-controller]')).toHaveAttribute('data-state', 'up');
    await expect(page.locator('[data-banner=controller]')).toHaveCount(0);
  });
});

test('the platform page shows what is installed, and a webhook without its CA', async ({ lab, open }) => {
  await install(lab);
  await releaseOrders(lab);
  const dashboard = await startDashboard(lab);
  const platform = await open(`${dashboard.url}/platform`);
  const cards = platform.locator('article[data-rule]');
  await expect(platform.locator('[data-addon=keda]')).toContainText('KEDA 2.20.2');
  await expect(platform.locator('[data-controller]')).toContainText('All namespaces');
  await expect(platform.getByRole('region', { name: 'Connections to Temporal' })).toContainText(/calls a second/);
  await expect.poll(() => describeCards(cards)).toEqual(['warning WebhookUntrusted']);
  await unfold(cards);
  expect(await run(lab, (await cards.locator('ol code.block').textContent()) ?? '')).toContain(
    'vworkerresourcetemplate',
  );
  await lab.kube.apply(hook(btoa('a CA')));
  await expect(cards).toHaveCount(0);
});

test('the commands of an upgrade plan run', async ({ lab }) => {
  await install(lab);
  await releaseOrders(lab);
  const dashboard = await startDashboard(lab);
  await expect.poll(async () => (await planTo(dashboard, '1.12.0')).blockers.at(-1)?.summary).toContain('subchart');
  const { steps } = await planTo(dashboard, '1.12.0');
  const commands = steps.flatMap((step) => step.commands).filter((command) => command.startsWith('kubectl'));
  for (const command of new Set(commands)) await run(lab, command);
  expect((await lab.kube.get(subchart)).metadata.annotations).toMatchObject({ 'helm.sh/resource-policy': 'keep' });
});

test('bad requests for an upgrade plan', async ({ lab }) => {
  await install(lab);
  const dashboard = await startDashboard(lab);
  await expect.poll(async () => (await statusOf(dashboard)).clusters[0]?.controllers).toHaveLength(1);
  const expected = {
    'lab/upgrade-plan': 400,
    'lab/upgrade-plan?to=newest': 400,
    'lab/upgrade-plan?to=1.12.0&controller=a/b': 404,
    'other/upgrade-plan?to=1.12.0': 404,
  };
  for (const [path, status] of Object.entries(expected)) {
    const response = await fetch(`${dashboard.url}/api/v1/clusters/${path}`);
    expect([response.status, response.headers.get('content-type')], path).toEqual([status, 'application/problem+json']);
  }
  expect(await planTo(dashboard, '1.99.0')).toMatchObject({
    steps: [],
    blockers: [{ summary: expect.stringContaining('does not know') }],
  });
});

test('the platform page of an account that is limited to one namespace, in two clusters', async ({ lab, open }) => {
  await install(lab);
  await releaseOrders(lab);
  const account = { namespace: 'shop', name: 'narrow' };
  await grant(lab, account, [{ apiGroups: ['*'], resources: ['*'], verbs: ['get', 'list', 'watch'] }], 'shop');
  const limited = await kubeconfigOf(lab, account);
  await lab.kubectl('--kubeconfig', limited, 'config', 'set-context', 'twin', '--cluster=lab', '--user=lab');
  const narrow = await startDashboard(lab, {
    flags: ['--kubeconfig', limited, '--namespace', 'shop', '--context', 'lab', '--context', 'twin'],
  });
  const page = await open(`${narrow.url}/platform`, { phone: true });
  await expect(page.locator('[data-crd=WorkerDeployment]')).toContainText('Served');
  for (const resource of ['deployments.apps', 'customresourcedefinitions', 'validatingwebhookconfigurations']) {
    await expect(
      page.locator('[data-unseen]', { hasText: `needs list and watch on ${resource}` }).first(),
    ).toBeVisible();
  }
  await expect(page.locator('article[data-rule]:not([data-severity=info])')).toHaveCount(0);
  await page.getByRole('button', { name: 'twin' }).click();
  await expect(page).toHaveURL(/cluster=twin/);
  await expect(page.getByText('The controller of twin')).toBeVisible();
});

test('while the controller is down, every page says that statuses are frozen', async ({ lab, open }) => {
  await install(lab, btoa('a CA'));
  const { app, build } = await releaseOrders(lab);
  const dashboard = await startDashboard(lab);
  const platform = await open(`${dashboard.url}/platform`);
  const cards = platform.locator('article[data-rule]');
  await untilHealth(dashboard, app, 'healthy');
  await lab.controller.stop();
  await expect.poll(() => describeCards(cards)).toEqual(['critical ControllerDown']);
  const whileDown = (await statusOf(dashboard)).now;
  for (const path of [
    '/',
    pagePath(app),
    pagePath(app, build),
    `${pagePath(app, build)}/report`,
    '/rules',
    '/platform',
  ]) {
    await platform.goto(dashboard.url + path);
    await expect(platform.locator('[data-banner=controller]'), path).toContainText('statuses are frozen');
  }
  await lab.controller.start();
  await expect(platform.locator('[data-banner=controller]')).toHaveCount(0);
  await platform.goto(`${dashboard.url}/platform?at=${whileDown}`);
  await expect(platform.locator('[data-controller]')).toHaveAttribute('data-state', 'down');
  await expect(platform.locator('[data-banner=controller]')).toBeVisible();
});
