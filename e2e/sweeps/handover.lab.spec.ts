// One crash loop, as its team hears of it and as the next shift finds it.
import { expect } from '@playwright/test';
import type { Activity } from '@/lib/views';
import { startDashboard } from '../lab/index';
import { getJson, pagePath, untilHealth } from '../support/api';
import { scratchFile } from '../support/chart';
import { test } from '../support/lab-test';
import { cardsOf } from '../support/locators';
import { startReceiver } from '../support/webhook';

const WORDS = 'FATAL: password authentication failed for user "cart"';

test('a crash loop is told once to its owner alone, its words outlive the pod, and it stays in the activity', async ({
  lab,
  open,
}) => {
  const [ours, theirs] = [await startReceiver(), await startReceiver()];
  for (const { close } of [ours, theirs]) lab.onStop(close);
  const serving = async (namespace, name, team) => {
    const app = await lab.createDeployment({ namespace, name });
    const build = await app.release('1');
    await lab.kubectl('-n', namespace, 'label', 'workerdeployment', name, `team=${team}`);
    return { app, workers: app.workers(build) };
  };
  const [{ app, workers }, other] = await Promise.all([
    serving('checkout', 'cart', 'shop'),
    serving('billing', 'invoicer', 'money'),
  ]);
  const notify = [
    { url: ours.url, owners: ['shop'], format: 'json' },
    { url: theirs.url, owners: ['money'] },
  ];
  const dashboard = await startDashboard(lab, { flags: ['--crash-logs', '--config', scratchFile(lab, { notify })] });
  for (const each of [app, other.app]) await untilHealth(dashboard, each, 'healthy');
  const fleet = await open(dashboard.url, { losesConnection: true });

  workers.crashLoop('error', { log: `Connecting to db:5432\n${WORDS}\n` });
  await expect(cardsOf(fleet, app).locator('[data-crash-quote]')).toHaveText(WORDS);
  await expect
    .poll(() => ours.messages)
    .toMatchObject([{ event: 'opened', owner: 'shop', summary: expect.stringContaining(WORDS) }]);

  const [crashed] = workers.podNames();
  await lab.kubectl('-n', 'checkout', 'delete', 'pod', crashed);
  workers.recover();
  await untilHealth(dashboard, app, 'healthy');
  await dashboard.restart();
  await expect(lab.kubectl('-n', 'checkout', 'logs', crashed)).rejects.toThrow('not found');

  const frozen = await open(ours.messages[0].url);
  await expect(frozen.locator('[data-crash-quote]')).toHaveText(WORDS);
  await frozen.getByRole('button', { name: /^Show its last/ }).click();
  await expect(frozen.locator('article pre')).toContainText('Connecting to db:5432');
  await expect(frozen.locator('article figcaption')).toContainText(crashed);

  const incidents = async (owner) =>
    (await getJson<Activity>(dashboard, `/api/v1/activity?owner=${owner}`)).entries.filter(
      ({ kind }) => kind === 'incident',
    );
  await expect
    .poll(() => incidents('shop'))
    .toMatchObject([
      { name: 'cart', state: 'ended', cause: { rule: 'PodsCrashing' }, url: expect.stringContaining(pagePath(app)) },
    ]);
  expect(await incidents('money')).toEqual([]);
  const activity = await open(`${dashboard.url}/activity`);
  await expect(activity.locator('[data-entry=incident][data-state=ended]')).toContainText(WORDS);
  const [{ url }] = await incidents('shop');
  await expect((await open(dashboard.url + url)).locator('[data-crash-quote]')).toHaveText(WORDS);

  // A doubled or misdirected message would have come before the end does.
  await expect.poll(() => ours.messages.map(({ event }) => event)).toEqual(['opened', 'resolved']);
  expect(theirs.messages).toEqual([]);
  other.workers.crashLoop();
  await expect.poll(() => theirs.messages).toMatchObject([{ text: expect.stringContaining('billing/invoicer') }]);
  expect(ours.messages).toHaveLength(2);
});
