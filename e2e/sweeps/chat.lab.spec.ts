import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect } from '@playwright/test';
import { builtCommand } from '../lab/host/programs';
import { startDashboard } from '../lab/index';
import { audit } from '../support/audit';
import { render, scratchFile } from '../support/chart';
import { test } from '../support/lab-test';
import { startReceiver, WEBHOOK_SECRET } from '../support/webhook';

test('a rollout and an outage are posted once through a crash of Rollcall, and a failing webhook shows', async ({
  lab,
  open,
}) => {
  const [chat, broken] = [await startReceiver(), await startReceiver()];
  broken.answer = (response) => response.writeHead(429, { 'Retry-After': '600' }).end('rate_limited');
  const app = await lab.createDeployment({ namespace: 'shop', name: 'orders' });
  await app.release('1.0.0');
  const config = scratchFile(lab, {
    notify: [
      { url: chat.url, rollouts: true },
      { url: broken.url, format: 'json' },
    ],
  });
  const dashboard = await startDashboard(lab, { flags: ['--config', config] });
  const headlines = () => chat.messages.map(({ text }) => text.split('\n')[0]);

  const build = await app.release('2.0.0');
  await expect.poll(() => headlines().at(-1)).toBe('*Promoted: shop/orders*');
  const rollouts = headlines();
  app.workers(build).crashLoop('oom');
  await expect.poll(headlines).toEqual([...rollouts, '*Critical: shop/orders*']);
  const { text } = chat.messages.at(-1);
  expect(text).toContain('Cause: Out of memory');
  const page = await open(/<(.*)\|/.exec(text)[1]);
  await expect(page.locator('article[data-rule=NoActivePollers]')).toBeVisible();

  await page.goto(`${dashboard.url}/platform`);
  await expect(page.locator('[data-webhook="1"]')).toContainText('Delivered');
  await expect(page.locator('[data-webhook="2"]')).toContainText(
    /429 Too Many Requests: rate_limited.*1 message waiting/,
  );
  await audit(page, 'the Platform page with webhooks', /Webhook 2/);
  expect(await page.content()).not.toContain(WEBHOOK_SECRET);

  await page.close();
  await dashboard.kill();
  app.workers(build).recover();
  await dashboard.restart();
  await expect.poll(headlines).toEqual([...rollouts, '*Critical: shop/orders*', '*Resolved: shop/orders*']);
  expect(broken.messages).toHaveLength(1);
  expect(dashboard.logs()).not.toContain(WEBHOOK_SECRET);
});

test('the chart takes webhooks from Secrets, and its settings reach them', async ({ lab }) => {
  const chat = await startReceiver();
  const url = { secretName: 'chat', key: 'on-call' };
  const dns = { ports: [{ port: 53 }] };
  const https = { ports: [{ port: 443 }] };
  const values = {
    auth: { mode: 'none' },
    publicUrl: 'https://rollcall.example.com',
    notify: [{ url }, { url, format: 'json', owners: ['payments'], rollouts: true }],
    networkPolicy: { enabled: true, egress: [dns], notifyEgress: [https] },
  };
  const objects = await render(lab, 'default', values);
  const find = (kind) => objects.find((object) => object.kind === kind);
  expect(find('NetworkPolicy').spec.egress).toEqual([dns, https]);
  await lab.kube.apply(find('Deployment'));

  const { containers, volumes } = find('Deployment').spec.template.spec;
  const { mountPath } = containers[0].volumeMounts.find(({ name }) => name === 'webhooks');
  const { sources } = volumes.find(({ name }) => name === 'webhooks').projected;
  expect(sources).toMatchObject([{ secret: { name: 'chat', items: [{ key: 'on-call' }] } }]);
  const folder = mkdtempSync(join(lab.dir, 'mount-'));
  const file = join(folder, sources[0].secret.items[0].path);
  mkdirSync(dirname(file));
  writeFileSync(file, `${chat.url}\n`);
  const settings = join(folder, 'settings.yaml');
  writeFileSync(settings, find('ConfigMap').data['settings.yaml'].replaceAll(mountPath, folder));
  expect(await lab.sandbox.run(process.execPath, [builtCommand, 'test-notify', '--config', settings])).toContain(
    'Webhook 2 (rollouts and critical problems of payments): sent.',
  );
  expect(chat.messages).toHaveLength(2);

  for (const [change, words] of [
    [{ notify: [{ url: chat.url }] }, 'Entry 1 of notify needs url'],
    [{ notify: [{ url }, { urlFile: chat.url }] }, 'Entry 2 of notify needs url'],
    [{ settings: { notify: [{ url: chat.url }] } }, "could put a webhook's URL in a ConfigMap"],
    [{ publicUrl: '' }, 'notify needs publicUrl'],
    [{ networkPolicy: { enabled: true, egress: [dns] } }, 'may block notify'],
  ]) {
    const refusal = await render(lab, 'default', { ...values, ...change }).catch(String);
    expect(refusal).toContain(words);
    expect(refusal).not.toContain(WEBHOOK_SECRET);
  }
});
