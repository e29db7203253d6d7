import { EventEmitter, once } from 'node:events';
import { join } from 'node:path';
import { expect, type Page } from '@playwright/test';
import { audit, test } from './support/audit';
import { DemoServers } from './support/demo-server';
import { ready } from './support/locators';
import { shift } from './support/shift';

const servers = new DemoServers();
const api = '**/api/v1/activity*';
/** Holds back an answer until the test has seen the page without it. */
const server = new EventEmitter();
let base: string;

test.use({ timezoneId: 'Asia/Kathmandu', locale: 'de-DE' });

test.beforeAll(async () => {
  base = (await servers.replay(shift().write(join(servers.home, 'shift.jsonl')))).url;
});

test.afterAll(() => servers.stop());

async function open(page: Page, path: string) {
  await page.goto(base + path);
  await expect(ready(page)).toBeVisible();
}

const heading = (page: Page) => page.getByRole('heading', { level: 1 });
const rows = (page: Page) => page.locator('[data-entry]');
const button = (page: Page, name: string) => page.getByRole('button', { name, exact: true });

test('it tells what happened and what was not watched, and an entry opens its moment', async ({ page }) => {
  await open(page, '/rules');
  await page.getByRole('navigation').getByRole('link', { name: 'Activity' }).click();
  await expect(heading(page)).toHaveText(/^Last 12 hours: 6 rollouts, 2 incidents, 1 still open$/);
  await expect(rows(page).first()).toHaveText(
    /Open.*checkout\/cart.*4 min after the rollout of 0\.13\.2.*6 min so far/,
  );
  const ended = page.locator('[data-state=ended]');
  await expect(ended).toHaveText(/out of memory.*Up to 310 tasks waited.*8 min$/);
  await expect(page.locator('[data-state=rolled-back]')).toContainText('payments/refunds');
  await expect(page.locator('[data-entry=gap]')).toHaveText([/Not watched.*10 min$/, /no history of this time.*11 h$/]);
  await expect(page.locator('[data-lane]')).toHaveText([/^checkout/, /^payments/, /^search/, /^Not watched/]);
  const [outageBar, chart] = await Promise.all(
    ['[data-lane] a[title^=Ended]', '[data-lane] div'].map((part) => page.locator(part).first().boundingBox()),
  );
  expect(outageBar.width / chart.width, 'an hour of history fills the chart').toBeGreaterThan(0.1);
  await audit(page, 'the activity', /Copy handover/);

  await expect(ended.locator('time')).toHaveText(/^09:15:\d\d$/);
  await button(page, 'UTC').click();
  await expect(ended.locator('time')).toHaveText(/^15:00:\d\d$/);
  await ended.getByRole('link').first().click();
  await expect(page.locator('[data-banner=past]')).toBeVisible();
  await expect(page.locator('article[data-rule=NoActivePollers]')).toContainText('Out of memory');

  // From a frozen page, the stretch ends at that moment.
  await page.getByRole('navigation').getByRole('link', { name: 'Activity' }).click();
  await expect(heading(page)).toHaveText(/^5 Jan 03:\d\d to 5 Jan 15:\d\d: 5 rollouts, 1 incident/);
});

test('ranges, filters and pages are in the address, and the chart and the handover cover every page', async ({
  page,
  context,
}) => {
  await context.grantPermissions(['clipboard-read', 'clipboard-write']);
  await open(page, '/activity');
  await expect(rows(page).first()).toBeVisible();
  const all = await rows(page).allTextContents();
  const bars = await page.locator('[data-lane] a').count();

  await open(page, '/activity?limit=3');
  const paged = await rows(page).allTextContents();
  while (await button(page, 'Older entries').count()) {
    await expect(page.locator('[data-lane] a')).toHaveCount(bars);
    const before = await rows(page).first().textContent();
    await button(page, 'Older entries').click();
    await expect(rows(page).first()).not.toHaveText(before);
    await expect(rows(page).first()).toBeVisible();
    paged.push(...(await rows(page).allTextContents()));
  }
  expect(paged).toEqual(all);

  await button(page, 'Copy handover').click();
  await expect(page.getByRole('main').getByRole('status')).toHaveText('Copied');
  const text = await page.evaluate(() => navigator.clipboard.readText());
  expect(text).toMatch(/Still open \(1\)\n.*checkout\/cart.*Broke and ended \(1\).*rolled back.*Not watched/s);
  const links = text.match(/http\S+/g);
  expect(links).toHaveLength(bars + 1);
  for (const link of links) expect((await fetch(link)).status, link).toBe(200);
  await audit(page, 'the handover', /Copied/);

  await page.getByLabel('Owner', { exact: true }).selectOption('money');
  await button(page, '7 d').click();
  await expect(page).toHaveURL(`${base}/activity?limit=3&owner=money&last=7d`);
  await page.reload();
  await expect(heading(page)).toHaveText(/^Last 7 days: 2 rollouts, 0 incidents$/);
  await expect(page.getByRole('table')).not.toContainText('checkout');
  await expect(page.locator('[data-entry=gap]').last()).toContainText('29 Dec');
  await expect(page.locator('[data-connection=live]')).toBeVisible();
  await page.getByLabel('Namespace').selectOption('search');
  await expect(page.locator('[data-notice=empty]')).toContainText('No activity matches');
  await audit(page, 'no activity', /not watching all of it.*Clear the filters/s);
  await button(page, 'Clear the filters').click();
  await expect(heading(page)).toHaveText(/^Last 7 days: 6 rollouts/);
  await page.goBack();
  await expect(page.locator('[data-notice=empty]')).toBeVisible();
});

test('it follows the server, and loading, failure and refusal each look like themselves', async ({ page, errors }) => {
  expect((await page.goto(`${base}/activity?last=40d`)).status()).toBe(400);
  await expect(page.locator('[data-connection=live]')).toBeVisible();
  await audit(page, 'a refused range', /at most 31 days/);

  const answered = once(server, 'answer');
  await page.route(api, (route) => answered.then(() => route.fulfill({ status: 502 })));
  await button(page, 'Show the last 12 hours').click();
  await expect(page.locator('[data-notice]')).toHaveAttribute('data-notice', 'loading');
  server.emit('answer');
  await expect(page.locator('[data-notice=failed]')).toContainText('answered 502');
  await audit(page, 'a failure', /keeps trying/);

  await page.unrouteAll();
  await expect(heading(page)).toContainText('1 still open');
  await page.route(api, (route) => route.fulfill({ status: 502 }));
  await expect(page.locator('[data-notice=stale]')).toContainText('This is not updating');
  await expect(rows(page).first()).toBeVisible();
  await button(page, 'Copy handover').click();
  await expect(page.getByRole('main').getByRole('status')).toContainText('Nothing was copied');
  expect(errors.splice(0).filter((error) => !/status of (400|502)/.test(error))).toEqual([]);
});

test('the fleet’s line obeys its filter and its moment, and moves nothing when it arrives', async ({ page }) => {
  const line = page.locator('[data-recap]');
  for (const width of [360, 1280]) {
    const answered = once(server, 'answer');
    await page.route(/\/api\/(v1\/activity|ui\/recap)/, (route) => answered.then(() => route.continue()));
    await page.setViewportSize({ width, height: 800 });
    await open(page, '/');
    const place = async () => (await page.locator('[data-deployment]').first().boundingBox()).y;
    const before = await place();
    server.emit('answer');
    await expect(line).toContainText(
      'Last 12 h (only 1 h on record): 6 rollouts, 1 rolled back, 1 incident that ended (8 min), 10 min not watched.',
    );
    const isCut = await line.locator('span').evaluate((text) => text.scrollHeight > text.clientHeight);
    expect(isCut).toBe(false);
    await expect(page.locator('[data-recurrence]')).toHaveText('twice in 12 h');
    expect(await place()).toBe(before);
    const [links, state] = await Promise.all(
      ['nav', 'nav + a'].map((part) => page.locator(`header ${part}`).boundingBox()),
    );
    expect(state.y, 'the header keeps the state beside its links').toBeLessThan(links.y + links.height);
    await page.unrouteAll();
  }
  await open(page, '/?q=indexer');
  await expect(line).toContainText('2 rollouts, no incident that ended');
  // The outage was still open then, and the rollback yet to come.
  await open(page, '/?at=2026-01-05T09:17:00Z');
  await expect(line).toContainText(/^The 12 h before \(only 17 min on record\): 5 rollouts, no incident that ended/);
  await open(page, '/?owner=money');
  await expect(line).toContainText('1 rolled back, no incident that ended');
  await line.getByRole('link').click();
  await expect(page).toHaveURL(`${base}/activity?owner=money`);

  await open(page, '/d/prod/search/indexer');
  await page.getByRole('link', { name: 'Activity in search' }).click();
  await expect(page.getByLabel('Namespace')).toHaveValue('search');
});
