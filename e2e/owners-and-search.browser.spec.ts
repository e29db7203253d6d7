import { join } from 'node:path';
import { expect, type Page } from '@playwright/test';
import { searchFleet } from '@/lib/fleet/search';
import { iso, MINUTE } from '@/lib/format/time';
import { atMoment, pageUrl } from '@/lib/links/urls';
import { bothTypes, START } from '@/lib/testing/objects';
import { audit, test } from './support/audit';
import { DemoServers } from './support/demo-server';
import { cluster, longest } from './support/extremes';
import { ready } from './support/locators';
import { Recording } from './support/recordings';

const ref = (name: string, namespace = 'shop') => ({ cluster: 'prod', namespace, name });
const worker = pageUrl.deployment(ref('pay-worker'));
const beforeHandover = iso(START + MINUTE);
const servers = new DemoServers();
let base = '';

/** `pay-worker` passes from growth to money, and then runs out of memory. */
function record(): Recording {
  const recording = new Recording();
  const owned = [
    [ref('pay-worker'), 'growth', 'pay'],
    [ref('pay-reports'), 'money', 'reports'],
    [ref('mailer', 'mail'), longest('team-'), 'mail'],
    ...[...'abcdefgh'].map((letter) => [ref(`pay-${letter}`, 'old'), undefined, letter]),
  ];
  const worlds = owned.map(([place, owner, queue]) => {
    const world = recording.world(place, START);
    world.resource.owner = owner;
    world.deploy('v1', { queues: bothTypes(queue) }).start();
    world.run().temporal.promote('v1');
    return world.run(MINUTE + MINUTE / 2);
  });
  worlds[0].resource.owner = 'money';
  worlds[0].run().build('v1').crashLoop(137, 'OOMKilled');
  const ends = worlds.map((world) => world.run(MINUTE).now);
  recording.watch(START, Math.max(...ends), (at) => cluster('prod', at));
  return recording;
}

async function open(page: Page, path: string) {
  await page.goto(base + path);
  await expect(ready(page)).toBeVisible();
}

async function ask(path: string) {
  return (await fetch(`${base}/api/v1${path}`)).json();
}

async function search(page: Page, text: string) {
  await page.keyboard.press('/');
  await page.keyboard.insertText(text);
}

const results = (page: Page) => page.getByRole('listbox').getByRole('option');

test.beforeAll(async () => {
  base = (await servers.replay(record().write(join(servers.home, 'owned.jsonl')))).url;
});

test.afterAll(() => servers.stop());

test('a page names its owner, and a frozen one the owner of its moment', async ({ page }) => {
  await open(page, atMoment(worker, beforeHandover));
  await expect(page.locator('[data-owner]')).toHaveText(['Owned by growth']);
  await open(page, pageUrl.deployment(ref('pay-a', 'old')));
  await expect(page.locator('[data-owner]')).toHaveCount(0);
  await open(page, pageUrl.deployment(ref('mailer', 'mail')));
  await audit(page, 'a long owner', /Owned by team-/);
  await open(page, pageUrl.version(ref('pay-worker'), 'v1'));
  await expect(page.locator('[data-owner]')).toHaveText(['Owned by money', 'money']);
  await page.getByRole('link', { name: 'money' }).click();
  await expect(page.locator('[data-deployment] th a')).toHaveText(['pay-worker', 'pay-reports']);
});

test('the lists of the API take an owner', async () => {
  const names = async (query: string) => (await ask(`/deployments?${query}`)).deployments.map(({ name }) => name);
  expect(await names('owner=money')).toEqual(['pay-worker', 'pay-reports']);
  expect(await names('owner=growth')).toEqual([]);
  expect(await names(`owner=growth&at=${beforeHandover}`)).toEqual(['pay-worker']);
  expect(await names('owner=-')).toHaveLength(8);
  expect(await names('owner=-&owner=money')).toHaveLength(10);
  expect(await names('owner=')).toHaveLength(11);
  const rules = async (owner: string) => (await ask(`/findings?owner=${owner}`)).findings.map(({ rule }) => rule);
  expect(await rules('money')).toEqual(['NoActivePollers', 'PodsCrashing']);
  expect(await rules('-')).toEqual([]);
});

test('search puts the exact match first, and says that there are more', async ({ page }) => {
  await open(page, '/rules');
  await search(page, 'pay');
  await expect(results(page).first()).toHaveText('payprod/shop/pay-workerQueue');
  await audit(page, 'a search with more', /4 more match\./);
});

test('Enter straight after a paste waits for the answer, and opens the result', async ({ page }) => {
  await open(page, '/rules');
  const held = [];
  await page.route('**/api/ui/search?*', (route) => held.push(route));
  await search(page, '7@pay-worker-v1-7dc6b-gone1@');
  await page.keyboard.press('Enter');
  await expect(page.getByRole('status')).toHaveText('Searching…');
  await expect.poll(() => held).toHaveLength(1);
  await held[0].continue();
  await expect(page).toHaveURL(base + pageUrl.version(ref('pay-worker'), 'v1'));
});

test('results follow the fleet while the box keeps its focus, and the choice stays on its result', async ({ page }) => {
  const { deployments } = await ask('/deployments');
  const newcomer = { ...deployments[0], name: 'pay-re', builds: [], pods: [] };
  await open(page, '/');
  await search(page, 'pay-re');
  await expect(results(page)).toHaveText([/^pay-reports/, /^Filter/]);
  await page.keyboard.press('ArrowDown');
  const json = searchFleet([...deployments, newcomer], [], 'pay-re');
  await page.route('**/api/ui/search?*', (route) => route.fulfill({ json }));
  await expect(results(page)).toHaveText([/^pay-reprod/, /^pay-reports/, /^Filter/]);
  await expect(page.getByRole('listbox').getByRole('option', { selected: true })).toHaveText(/^Filter/);
});

test('filtering from the search keeps the other filters, and finds what the search finds', async ({ page }) => {
  await open(page, '/?owner=money&namespace=shop');
  await search(page, 'pod/pay-reports-v1-7dc6b-gone1');
  await results(page).last().click();
  await expect(page).toHaveURL(/\?owner=money&namespace=shop&q=pod/);
  await expect(page.locator('[data-deployment] th a')).toHaveText(['pay-reports']);
});

test('a result is a link: a right click stays, and Ctrl opens a tab', async ({ page, context }) => {
  await open(page, '/rules');
  await search(page, 'pay-worker');
  const first = results(page).first();
  await expect(first).toHaveAttribute('href', worker);
  await first.click({ button: 'right' });
  const [tab] = await Promise.all([context.waitForEvent('page'), first.click({ modifiers: ['ControlOrMeta'] })]);
  await expect(tab).toHaveURL(base + worker);
  await expect(page).toHaveURL(`${base}/rules`);
  await first.click();
  await expect(page).toHaveURL(base + worker);
});
