import { join } from 'node:path';
import { expect, type Page } from '@playwright/test';
import { audit, test } from './support/audit';
import { badNight, calmAt, lastWords } from './support/bad-night';
import { DemoServers } from './support/demo-server';
import { ready } from './support/locators';
import { tapFleet } from './support/tap-fleet';

const servers = new DemoServers();
let base = '';

test.beforeAll(async () => {
  base = (await servers.replay(badNight().write(join(servers.home, 'bad-night.jsonl')))).url;
});

test.afterAll(() => servers.stop());

async function open(page: Page, path: string) {
  await page.goto(base + path);
  await expect(ready(page)).toBeVisible();
}

const problems = (page: Page) => page.locator('article[data-rule]');
const problem = (page: Page, name: string) => problems(page).filter({ has: page.locator(`a[href$="/${name}"]`) });
const row = (page: Page, key: string) => page.locator(`[data-deployment="prod/${key}"]`);

test('a 1080p screen shows eight problems with their causes, and the first rows', async ({ page }) => {
  // What a task bar, the tabs, the address bar and the bookmarks leave.
  await page.setViewportSize({ width: 1920, height: 900 });
  await open(page, '/');
  await expect(page.getByRole('heading', { level: 1 })).toHaveText('8 of 80 deployments need attention');
  await expect(problems(page)).toHaveText([
    /checkout\/checkout-abandon.*shop · 3 min.*420 tasks waiting.*Crash loop.*password authentication.*--previous/,
    /payments\/charges.*column total_cents does not exist.*\d\d failing · money/,
    /media\/transcoder.*Out of memory.*media · [34] min/,
    /mail\/digest.*Crash loop\. “panic: SMTP_HOST is not set”.*growth/,
    ...Array(4).fill(/(money|media|discovery) · \d+ (min|s)/),
  ]);
  await expect(page.locator('article[data-open=true]')).toHaveCount(1);
  for (const each of await problems(page).all()) await expect(each).toBeInViewport({ ratio: 1 });
  for (const line of await page.locator('article[data-open=false]').all()) {
    expect((await line.boundingBox()).height).toBeLessThan(40);
  }
  await expect(problem(page, 'digest').locator('[data-crash-quote]')).toBeInViewport({ ratio: 1 });
  const rows = page.locator('[data-deployment]');
  await expect(rows.nth(2)).toBeInViewport({ ratio: 1 });
  await expect(rows.first()).toContainText(/checkout-abandon.*shop/);
  await audit(page, 'eight problems', /ledger schema 41/);

  await problem(page, 'invoicer').getByRole('button', { name: 'Details' }).click();
  await expect(problem(page, 'invoicer')).toContainText(/Impact.*Next.*Evidence/);
  await expect(problems(page).first()).not.toContainText('Evidence');
  await problems(page).first().getByRole('button', { name: 'Details' }).click();
  await audit(page, 'unfolded problems', /Evidence.*Evidence/s);
});

test.describe('on a phone', () => {
  test.use({ viewport: { width: 360, height: 660 }, hasTouch: true, isMobile: true });

  test('the worst problem’s cause shows without scrolling', async ({ page }) => {
    await open(page, '/');
    const cause = problems(page).first().locator('[data-cause]');
    await expect(cause).toContainText(lastWords);
    await expect(cause).toBeInViewport({ ratio: 1 });
    await page.getByRole('button', { name: /^Skip 7 problems/ }).tap();
    await expect(page.locator('[data-deployment]').first()).toBeInViewport();
  });
});

test('a filter governs the headline, the tab, the problems and what is shared', async ({ page }) => {
  await open(page, '/');
  const icon = page.locator('link[rel=icon]');
  const red = await icon.getAttribute('href');
  await page.getByLabel('Owner', { exact: true }).selectOption('discovery');
  await expect(page.getByRole('heading', { level: 1 })).toHaveText(
    '2 of 16 deployments owned by discovery need attention',
  );
  await expect(page).toHaveTitle(/^Warning: Fleet owned by discovery/);
  await expect(icon).not.toHaveAttribute('href', red);
  await expect(problems(page).locator('[data-owner]')).toHaveText(['discovery', 'discovery']);
  await expect(page.getByRole('button', { name: 'Needs attention 2' })).toBeVisible();
  await expect(page.locator('[data-elsewhere]')).toHaveCount(0);

  await page.getByRole('button', { name: 'Share' }).click();
  const shared = page.getByLabel('What is shared');
  await page.getByRole('button', { name: /^Copy live link/ }).click();
  await expect(shared).toHaveValue(`${base}/?owner=discovery`);
  await page.getByRole('button', { name: /^Copy incident summary/ }).click();
  await expect(shared).toHaveValue(/^Warning: Fleet owned by discovery\n.*2 of 16.*\/\?owner=discovery&at=\S+$/s);
  const summary = await shared.inputValue();
  expect(summary).not.toContain('checkout');
  await open(page, summary.split('\n').at(-1).replace(base, ''));
  await expect(page.locator('[data-banner=past]')).toBeVisible();
  await expect(problems(page).locator('[data-owner]')).toHaveText(['discovery', 'discovery']);

  await open(page, '/');
  await page.getByLabel('Owner', { exact: true }).selectOption('No owner');
  await expect(page).toHaveTitle(/^Healthy: Fleet with no owner/);
  await expect(page.locator('[data-deployment] [data-owner]')).toHaveText(Array(13).fill(/None$/));
  await expect(page.locator('[data-elsewhere]')).toHaveText('Outside this filter, 4 deployments are critical.');
  await audit(page, 'a calm filter', /13 deployments with no owner, none needs attention/);
});

test('a link’s preview is about its filter, live and frozen', async () => {
  const pictures = new Set();
  for (const [query, title] of [
    ['', 'Critical: Fleet'],
    ['?namespace=search', 'Warning: Fleet in search'],
    ['?owner=ledger', 'Healthy: Fleet owned by ledger'],
    [`?namespace=search&at=${calmAt}`, 'Healthy: Fleet in search'],
  ]) {
    const html = await (await fetch(`${base}/${query}`)).text();
    const tag = (name: string) => new RegExp(`"og:${name}" content="([^"]*)"`).exec(html)[1].replaceAll('&amp;', '&');
    expect([tag('title'), tag('url')]).toEqual([title, `${base}/${query}`]);
    pictures.add(Buffer.from(await (await fetch(tag('image'))).arrayBuffer()).toString('base64'));
  }
  expect(pictures.size).toBe(4);
});

test('rows tell of a rollback, a manual rollout and a deletion', async ({ page }) => {
  await open(page, '/');
  await expect(row(page, 'accounts/refunds')).toContainText(/Rolled back \d min ago from v2/);
  await expect(row(page, 'accounts/payouts')).toContainText('v2 Manual');
  await expect(row(page, 'old/leaving')).toContainText(/^Deleting.*Being deleted for \d min/);
  await page.getByRole('button', { name: 'Deleted 1' }).click();
  await expect(row(page, 'old/gone').locator('td').first()).toHaveText('Deleted');
});

test('rows give the share of workflows that fail, where it was measured', async ({ page }) => {
  await open(page, '/');
  await expect(row(page, 'payments/charges').locator('[data-failing]')).toHaveText(/ [45]\d%$/);
  await expect(row(page, 'media/transcoder').getByRole('img', { name: 'Not measured' })).toBeVisible();
  await open(page, `/?at=${calmAt}`);
  await expect(page.getByRole('columnheader')).toContainText(['Task queues', 'Next']);
  await expect(page.getByRole('columnheader', { name: 'Failing' })).toHaveCount(0);
});

test('unfolding and arrowing through a list add no step to Back', async ({ page }) => {
  await open(page, '/');
  const steps = () => page.evaluate(() => history.length);
  const before = await steps();
  await problem(page, 'invoicer').getByRole('button', { name: 'Details' }).click();
  await expect(problem(page, 'invoicer')).toHaveAttribute('data-open', 'true');
  for (const namespace of ['accounts', 'billing']) {
    await page.getByLabel('Namespace').press('ArrowDown');
    await expect(page.getByRole('heading', { level: 1 })).toContainText(`in ${namespace}`);
  }
  expect(await steps()).toBe(before);
});

test('the open problem stays while backlogs wobble, and a worse one folds nothing that is being read', async ({
  page,
}) => {
  const { deployments, put } = await tapFleet(page, base);
  const transcoder = deployments.find(({ name }) => name === 'transcoder');
  const backlog = (tasksWaiting: number) =>
    put({
      ...transcoder,
      findings: transcoder.findings.map((each) => (each.taskQueue ? { ...each, tasksWaiting } : each)),
    });
  await open(page, '/');
  await problem(page, 'invoicer').getByRole('button', { name: 'Details' }).click();
  backlog(450);
  await expect(problems(page).nth(1)).toContainText(/media\/transcoder.*450 waiting/);
  await expect(problems(page).first()).toContainText('checkout-abandon');

  const copy = problem(page, 'checkout-abandon').getByRole('button', { name: 'Copy' });
  await copy.focus();
  backlog(5000);
  await expect(problems(page).first()).toContainText('media/transcoder');
  await expect(page.locator('[data-deployment]').first()).toContainText('transcoder');
  await expect(page.locator('article[data-open=true]')).toContainText(['transcoder', 'checkout-abandon', 'invoicer']);
  await expect(copy).toBeFocused();
  await problem(page, 'checkout-abandon').getByRole('button', { name: 'Less' }).click();
  await expect(problem(page, 'checkout-abandon')).toHaveAttribute('data-open', 'false');
});

test('hundreds of problems are capped, with a way to the rest, and an unfolded one stays', async ({ page }) => {
  const { deployments, put } = await tapFleet(page, base);
  const transcoder = deployments.find(({ name }) => name === 'transcoder');
  const [finding] = transcoder.findings;
  await open(page, '/');
  await problem(page, 'invoicer').getByRole('button', { name: 'Details' }).click();
  const findings = Array.from({ length: 300 }, (_, index) => ({ ...finding, id: `${index}`, cards: [`${index}`] }));
  put({ ...transcoder, findings });
  await expect(page.getByRole('region', { name: 'Findings' })).toContainText('293 more are critical');
  await expect(problems(page)).toHaveCount(11);
  await expect(problems(page).last()).toContainText(/invoicer.*Evidence/);
  await page.getByRole('button', { name: 'Show more of the 307 problems' }).click();
  await expect(problems(page)).toHaveCount(101);
  const pager = page.getByRole('navigation', { name: 'Pages of problems' });
  for (const range of ['101 to 200', '201 to 300', '301 to 307']) {
    await pager.getByRole('button', { name: 'Next' }).click();
    await expect(pager).toContainText(`${range} of 307`);
  }
  await expect(problems(page)).toHaveCount(7);
  await audit(page, 'the last page of problems', /Show fewer problems/);
});

test('a frozen page takes another filter, and says so when it cannot', async ({ page, errors }) => {
  await open(page, `/?at=${calmAt}`);
  const heading = page.getByRole('heading', { level: 1 });
  await page.getByLabel('Namespace').selectOption('search');
  await expect(heading).toHaveText(/in search, none needs attention/);
  await page.route('**/api/ui/overview?*', (route) => route.fulfill({ status: 502 }));
  await page.getByLabel('Namespace').selectOption('mail');
  await expect(page.getByRole('main').getByRole('alert')).toContainText('could not be read: Rollcall answered 502');
  await expect(heading).not.toContainText('in mail');
  expect(errors.splice(0).filter((error) => !/status of 502/.test(error))).toEqual([]);
});

test('a page whose stream is refused still takes another filter', async ({ page, errors }) => {
  await open(page, '/');
  await page.route('**/api/v1/stream*', (route) => route.fulfill({ status: 429 }));
  await page.getByLabel('Namespace').selectOption('search');
  await expect(page.getByRole('heading', { level: 1 })).toContainText('in search');
  await expect(page.locator('[data-connection=lost]')).toBeVisible();
  await page.goto('about:blank');
  expect(errors.splice(0).filter((error) => !/429/.test(error))).toEqual([]);
});
