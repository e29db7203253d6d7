import { cpSync, linkSync, mkdirSync, mkdtempSync, readdirSync, readlinkSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, type Page, test } from '@playwright/test';
import { projectRoot } from '../lab/host/programs';
import { freePort } from '../lab/host/sandbox';
import { ask } from '../support/ask';
import { DemoServers } from '../support/demo-server';
import { createProvider, signInAs } from '../support/oidc-provider';

const BASE = '/ops/rollcall';
const orders = '/d/demo/order/order-fulfillment';
const servers = new DemoServers();
let folder: string;

const live = (page: Page) => expect(page.locator('[data-connection=live]')).toBeVisible();
const isNoCache = (path: string) => path !== join(projectRoot, '.next', 'cache');
const npmStart = (flags: string[], env = {}) => servers.brief(flags, join(folder, 'scripts', 'start.js'), env);

/** Builds only if no earlier test has. */
const startUnderBase = (flags: string[] = []) => npmStart(flags, { ROLLCALL_BASE_PATH: BASE });

/** Turbopack follows no symbolic link out of its project, and a copy would be slow. */
function hardLink(from: string, to: string) {
  mkdirSync(to);
  for (const entry of readdirSync(from, { withFileTypes: true })) {
    const [source, target] = [join(from, entry.name), join(to, entry.name)];
    if (entry.isDirectory()) hardLink(source, target);
    else if (entry.isSymbolicLink()) symlinkSync(readlinkSync(source), target);
    else linkSync(source, target);
  }
}

test.beforeAll(async () => {
  // On the project's own disk, which hard links need.
  mkdirSync(join(projectRoot, '.lab'), { recursive: true });
  folder = mkdtempSync(join(projectRoot, '.lab', 'sub-path-'));
  for (const name of readdirSync(projectRoot)) {
    if (!/^(app|components|lib|public|scripts|server|dist|\.next|.*\.(json|config\.\w+))$/.test(name)) continue;
    cpSync(join(projectRoot, name), join(folder, name), { recursive: true, filter: isNoCache });
  }
  hardLink(join(projectRoot, 'node_modules'), join(folder, 'node_modules'));
});

test.afterAll(async () => {
  await servers.stop();
  rmSync(folder, { recursive: true, maxRetries: 3 });
});

test('the build for the root is stale for another path, and for no other', async () => {
  for (const [path, builds] of [
    ['/', false],
    [`${BASE}/`, true],
  ]) {
    const { url, output, child } = await npmStart([], { ROLLCALL_BASE_PATH: path });
    expect(output().includes('Building'), output()).toBe(builds);
    expect((await ask(url + orders)).body).toContain(`"${path}_next/static/`);
    await child.kill();
  }
});

test('a start without the variable keeps the built path, which every answer honours', async () => {
  await (await startUnderBase()).child.kill();
  const server = await npmStart([]);
  const { url } = server;
  const { origin, pathname } = new URL(url);
  expect(pathname).toBe(BASE);
  expect(server.output()).not.toContain('Building');
  for (const path of ['/healthz', '/readyz', '/metrics']) {
    expect([(await ask(origin + path)).status, (await ask(url + path)).status], path).toEqual([200, 200]);
  }
  expect((await ask(`${origin}/?q=a`)).headers.location).toBe(`${BASE}?q=a`);
  expect((await ask(`${url}/go/order/order-fulfillment`)).headers.location).toBe(BASE + orders);
  expect((await ask(`${url}/rules/noactivepollers`)).headers.location).toBe(`${BASE}/rules/NoActivePollers`);
  const statuses = [`${url}/`, `${url}/d/demo/order/none`, `${url}?at=never`, origin + orders];
  expect(await Promise.all(statuses.map(async (each) => (await ask(each)).status))).toEqual([200, 404, 400, 404]);
  expect(JSON.parse((await ask(`${url}/api/v1/openapi.json`)).body).servers).toEqual([{ url: BASE }]);
  expect((await ask(`${url}/api/none`)).body).toContain(`${BASE}/api/v1/openapi.json`);
  await expect(npmStart(['--public-url', origin])).rejects.toThrow(/code 2: .*at the root.*under \/ops\/rollcall/);
});

test('the pages work under it, and ask for nothing outside it', async ({ page }) => {
  const { url } = await startUnderBase();
  const faults: string[] = [];
  page.on('console', (message) => message.type() === 'error' && faults.push(message.text()));
  page.on('request', (request) => request.url().startsWith(url) || faults.push(request.url()));
  const expectLinksInside = async () => {
    const targets = await page
      .locator('[href^="/"]:not([rel=preconnect]), [src^="/"], [action^="/"]')
      .evaluateAll((all) => all.map((one) => ['href', 'src', 'action'].map((name) => one.getAttribute(name)).join('')));
    expect(targets.length).toBeGreaterThan(5);
    expect.soft(targets.filter((target) => target.split(BASE).length !== 2 || !target.startsWith(BASE))).toEqual([]);
  };
  const follow = async (name: string, address: string | RegExp) => {
    await expectLinksInside();
    await page.getByRole('link', { name, exact: true }).first().click();
    await expect(page).toHaveURL(address);
    await live(page);
  };

  await page.goto(url);
  await live(page);
  await follow('Platform', `${url}/platform`);
  await follow('Rules', `${url}/rules`);
  await expectLinksInside();
  await page.getByLabel('Search the rules').fill('poller');
  await page.getByLabel('Search the rules').press('Enter');
  await expect(page).toHaveURL(`${url}/rules?q=poller`);
  await follow('Activity', `${url}/activity`);
  await page.getByRole('button', { name: 'Copy handover' }).click();
  const handover = await page.getByLabel('The handover').inputValue();
  expect(handover).toContain(`${url}${orders}`);
  await follow('Fleet', url);
  await follow('Wall', /\/rollcall\/?\?view=wall$/);
  await follow('Leave the wall', url);
  await follow('order-fulfillment', url + orders);

  const picture = await page.locator('meta[property="og:image"]').getAttribute('content');
  expect((await ask(picture)).headers['content-type']).toBe('image/png');
  await page.getByRole('button', { name: 'Share' }).click();
  await page.getByRole('button', { name: 'Copy live link' }).click();
  await expect(page.getByLabel('What is shared')).toHaveValue(url + orders);
  await page.keyboard.press('Escape');

  const samples = page.waitForResponse(/\/samples\?/);
  await page.getByRole('region', { name: 'Charts' }).getByRole('button', { name: '24 h' }).click();
  expect((await samples).status()).toBe(200);
  expect(page.url()).toBe(`${url}${orders}?span=24h`);
  await follow('Rollout report', /\/report/);
  await expectLinksInside();
  const markdown = await ask(
    new URL(await page.getByRole('link', { name: 'Download' }).getAttribute('href'), url).href,
  );
  expect(markdown.body).toContain(`${url}${orders}/v/`);

  await page.goto(url + orders);
  await live(page);
  await page.getByRole('button', { name: 'Previous event' }).click();
  await expect(page.locator('[data-banner=past]')).toBeVisible();
  expect(page.url()).toContain(`${url}${orders}?at=`);
  await follow('Back to the latest', url + orders);
  await page.locator('[data-lane]').getByRole('link').first().click();
  await expect(page).toHaveURL(/\/v\//);
  await expectLinksInside();
  expect(faults).toEqual([]);
});

test('signing in and out works under it, and its cookies stay in it', async ({ page, context }) => {
  const port = await freePort();
  const url = `http://127.0.0.1:${port}${BASE}`;
  const provider = await createProvider([url]);
  await provider.up();
  try {
    await startUnderBase([...provider.flags, '--port', `${port}`, '--public-url', url]);
    expect((await ask(`http://127.0.0.1:${port}/metrics`)).status).toBe(401);
    await page.goto(`${url}${orders}?range=1h`);
    await signInAs(page, 'on-call');
    await live(page);
    expect(page.url()).toBe(`${url}${orders}?range=1h`);
    expect(await context.cookies(url)).toMatchObject([{ name: 'rollcall_session', path: BASE }]);
    await page.getByRole('button', { name: 'Sign out' }).click();
    await page.getByRole('link', { name: 'Sign in again' }).click();
    await signInAs(page, 'on-call');
    await live(page);
  } finally {
    await provider.down();
  }
});
