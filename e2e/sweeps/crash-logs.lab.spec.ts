// A crash's own words, read through the real API server under the chart's permissions.
import { expect } from '@playwright/test';
import { controllerNamespace, controllerVersion } from '../lab/controller/manager';
import { builtCommand } from '../lab/host/programs';
import { findingsOf, getText, pagePath, untilHealth } from '../support/api';
import { audit } from '../support/audit';
import { helm, render, runInstalled } from '../support/chart';
import { test } from '../support/lab-test';

const WORDS = 'FATAL: password authentication failed for user "cart"';
const log = [
  'Connecting to postgres://cart:hunter2@db:5432/cart',
  `\u001b[31m${WORDS}\u001b[0m`,
  '    at Parser.parseErrorMessage (/app/node_modules/pg-protocol/dist/parser.js:283:98)',
  '<img src=x onerror=alert(1)> Shutting down',
  '',
].join('\n');

test('the card asks for the permission, then quotes a worker and the controller, and nothing else holds the words', async ({
  lab,
  open,
}) => {
  const app = await lab.createDeployment({ namespace: 'shop', name: 'orders' });
  const settings = { pollInterval: '1s', pollerTimeout: '8s', startupGrace: '20s', holdTime: '3s' };
  const rbac = { clusterReads: true, controllerNamespace };
  const values = { auth: { mode: 'none' }, settings, namespaces: ['shop'], emitEvents: true, rbac };
  await lab.kube.apply({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'ops' } });
  await helm(lab, ['install'], 'ops', { ...values, extraArgs: ['--crash-logs'] });
  const [dashboard, build] = await Promise.all([runInstalled(lab, 'ops'), app.release('1')]);
  await untilHealth(dashboard, app, 'healthy');
  const [fleet, page] = [await open(dashboard.url), await open(dashboard.url + pagePath(app))];

  app.workers(build).crashLoop('error', { log });
  await expect(page.locator('[data-crash-unread=forbidden]')).toContainText('pods/log');
  expect((await findingsOf(dashboard, app)).map(({ rule }) => rule).sort()).toEqual([
    'NoActivePollers',
    'PodsCrashing',
  ]);

  const logReaders = async (change) =>
    (await render(lab, 'ops', { ...values, crashLogs: true, ...change }))
      .filter((object) => /pods\/log|--crash-logs/.test(JSON.stringify(object)))
      .map(({ kind, metadata }) => [kind, metadata.namespace].join(' ').trim().replace(/ ops$/, ''))
      .sort();
  expect(await logReaders({})).toEqual(['Deployment', 'Role shop', `Role ${controllerNamespace}`]);
  expect(await logReaders({ namespaces: [] })).toEqual(['ClusterRole', 'Deployment']);
  await helm(lab, ['upgrade'], 'ops', { ...values, crashLogs: true });
  for (const each of [page, fleet]) {
    await expect(each.locator('[data-cause=PodsCrashing] [data-crash-quote]')).toHaveText(WORDS);
    await each.getByRole('button', { name: 'Show its last 5 lines' }).click();
    await expect(each.locator('article pre')).toContainText('postgres://cart:***@db:5432/cart');
    await expect(each.locator('article pre')).toContainText('<img src=x onerror=alert(1)>');
  }
  await audit(fleet, 'a crash with its lines', /password authentication failed/);

  const check = lab.sandbox.spawn(process.execPath, [builtCommand, 'check', 'shop/orders', '--crash-logs'], {
    KUBECONFIG: lab.readOnlyKubeconfig,
  });
  expect([await check.exited, check.stdout]).toEqual([1, expect.stringContaining(`Last words: ${WORDS}`)]);

  await lab.controller.stop();
  await lab.controller.upgrade(controllerVersion, { LAB_CRASH: 'error', LAB_LAST_WORDS: 'panic: no identity\n' });
  const platform = await open(`${dashboard.url}/platform`);
  await expect(platform.locator('[data-rule=ControllerDown] [data-crash-quote]')).toHaveText('panic: no identity');

  const events = await lab.kubectl('get', 'events', '--all-namespaces', '-o', 'json');
  const metrics = await getText(dashboard, '/metrics');
  for (const outlet of [events, metrics]) expect(outlet).toContain('NoActivePollers');
  expect(events + metrics + dashboard.logs()).not.toMatch(/authentication failed|no identity|hunter2/);
});
