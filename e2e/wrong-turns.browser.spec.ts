import { join } from 'node:path';
import { expect, type Page } from '@playwright/test';
import { apiUrl, pageUrl } from '@/lib/links/urls';
import { test } from './support/audit';
import { DemoServers } from './support/demo-server';
import { awkward, veteran } from './support/extremes';
import { ready } from './support/locators';
import { tapStream } from './support/tap-stream';

const { ref } = veteran;
const build = 'v2.rsc';
const report = pageUrl.report(ref, build);
const servers = new DemoServers();
let base: string;
let rampedAt: string;

async function ask(path: string) {
  return (await fetch(base + path)).json();
}

async function open(page: Page, path: string) {
  await page.goto(base + path);
  await expect(ready(page)).toBeVisible();
}

test.beforeAll(async () => {
  base = (await servers.replay(awkward().write(join(servers.home, 'awkward.jsonl')))).url;
  const { events } = await ask(`${apiUrl.deployment(ref)}/timeline`);
  rampedAt = events.find(({ kind }) => kind === 'ramping').momentAt;
});

test.afterAll(() => servers.stop());

test('a build ID that ends in .rsc has a page, by link and by address', async ({ page }) => {
  await open(page, pageUrl.deployment(ref));
  await page.locator('[data-lane]').getByRole('link', { name: build }).click();
  await expect(page.getByRole('heading', { level: 1 })).toHaveText(build);
  await page.reload();
  await expect(page.getByRole('heading', { level: 1 })).toHaveText(build);
  expect((await ask(apiUrl.version(ref, build))).buildId).toBe(build);
});

test('a mistyped address offers the right page, at the same moment', async ({ page, errors }) => {
  for (const [wrong, offer, right] of [
    [`${report.slice(0, -1)}?`, `The rollout report of ${build}`, report],
    ['/platfrom?', 'Platform', '/platform'],
    [`${pageUrl.deployment(ref)}z?`, 'prod/shop/orders', pageUrl.deployment(ref)],
    [`${report}?tz=Asia/Bankok&`, 'open this page without it', report],
  ]) {
    await open(page, `${wrong}at=${rampedAt}`);
    await page.getByRole('main').getByRole('link', { name: offer, exact: true }).click();
    await expect(page.locator('[data-banner=past] time')).toHaveAttribute('datetime', rampedAt);
    expect(new URL(page.url()).pathname).toBe(right);
  }
  expect(errors.splice(0).filter((error) => !/status of 40[04]/.test(error))).toEqual([]);
});

test('an unknown cluster gets no other cluster’s plan', async ({ page }) => {
  await open(page, pageUrl.platform('nope'));
  await expect(page.getByRole('main')).toContainText('no cluster named nope');
  await expect(page.getByRole('main')).not.toContainText('Upgrade plan');
  await page.getByRole('button', { name: 'prod' }).click();
  await expect(page.getByRole('main')).toContainText('Upgrade plan');
});

test('a step that finds no Rollcall stays on the page, and says so', async ({ page, context, errors }) => {
  await open(page, `${pageUrl.deployment(ref)}?at=${rampedAt}`);
  await expect(page.locator('.recharts-wrapper').first()).toBeVisible();
  const shown = page.locator('[data-banner=past] time');
  await context.setOffline(true);
  await page.getByRole('button', { name: 'Previous event' }).click();
  await expect(page.locator('[data-banner=past]')).toContainText('Rollcall does not answer');
  await expect(shown).toHaveAttribute('datetime', rampedAt);
  await context.setOffline(false);
  await page.getByRole('button', { name: 'Previous event' }).click();
  await expect(shown).not.toHaveAttribute('datetime', rampedAt);
  expect(errors.splice(0).filter((error) => !error.includes('net::ERR_'))).toEqual([]);
});

test('the header’s links are large enough for a finger', async ({ page }) => {
  await page.setViewportSize({ width: 360, height: 740 });
  await open(page, '/');
  const links = await page.getByRole('banner').getByRole('link').all();
  expect(links).toHaveLength(5);
  for (const link of links) {
    const { width, height } = await link.boundingBox();
    expect(Math.min(width, height)).toBeGreaterThanOrEqual(44);
  }
});

test('an old build’s charts open on its own queue, and name the build that replaced it', async ({ page }) => {
  await open(page, pageUrl.version(ref, 'v1'));
  const panel = page.getByRole('region', { name: 'Charts' });
  await expect(panel.getByRole('option')).toHaveText(['orders (workflow)', 'orders (activity)']);
  await expect(panel.locator('[data-chart=livePollers]')).toContainText(`${build} current`);
  await expect(panel).toContainText('Not measured: workflows that fail');
  await page.route('**/samples?*', () => {});
  await panel.getByRole('button', { name: '24 h' }).click();
  await expect(panel).toContainText('Loading…');
});

test('an open report follows its rollout, and copies what it shows', async ({ page, context }) => {
  await context.grantPermissions(['clipboard-read', 'clipboard-write']);
  const send = await tapStream(page);
  await open(page, report);
  const outcome = page.getByRole('definition').first();
  const whole = await ask(`${apiUrl.deployment(ref)}/timeline`);
  await send('earlier-events', { events: [] });
  await send('timeline', await ask(`${apiUrl.deployment(ref)}/timeline?at=${rampedAt}`));
  await expect(outcome).toHaveText('In progress');
  await send('timeline', whole);
  await expect(outcome).toHaveText('Promoted');
  await page.getByRole('button', { name: 'Copy as Markdown' }).click();
  const downloaded = await (await fetch(base + apiUrl.report(ref, build, 'UTC'))).text();
  await expect.poll(() => page.evaluate(() => navigator.clipboard.readText())).toBe(downloaded);
});

test('the keyboard finds a zone by today’s name of its city', async ({ page }) => {
  await open(page, report);
  const zones = page.getByLabel('Time zone');
  const column = page.getByRole('columnheader', { name: /^Time/ }).first();
  await expect(zones.getByRole('option', { name: 'Kyiv, Europe' })).toHaveCount(1);
  await zones.focus();
  await page.keyboard.press('/');
  await expect(zones).toBeFocused();
  await zones.selectOption({ label: 'Kolkata, Asia' });
  await expect(column).toHaveText('Time (Asia/Kolkata)');
  await zones.selectOption('UTC');
  await expect(column).toHaveText('Time (UTC)');
  await zones.press('ArrowDown');
  await expect(column).toHaveText('Time (Africa/Abidjan)');
});
