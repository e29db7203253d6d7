import { readFileSync, writeFileSync } from 'node:fs';
import { get } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, type Page } from '@playwright/test';
import { audit, test } from './support/audit';
import { type DemoServer, DemoServers, demoRecording } from './support/demo-server';

const orders = '/d/demo/order/order-fulfillment';
const checkout = '/d/demo/checkout/checkout-abandon';
const crashing = `${checkout}/v/0.13.2-f678`;
const report = `${orders}/v/2.10.2-8d45/report`;
const api = (page: string) => page.replace('/d/', '/api/v1/deployments/').replace('/v/', '/versions/');

const servers = new DemoServers();
let base: string;
let cutOff: DemoServer;
let demo: DemoServer;

async function eventsOf(page: string) {
  return (await (await fetch(`${base}${api(page)}/timeline`)).json()).events;
}

async function momentOf(page: string, wanted: object): Promise<string> {
  const matches = (event) => Object.entries(wanted).every(([key, value]) => event[key] === value);
  return (await eventsOf(page)).find(matches).momentAt;
}

async function open(page: Page, path: string) {
  await page.goto(base + path);
  await expect(page.locator('[data-connection=live]')).toBeVisible();
}

async function expectFrozenAt(page: Page, at: string) {
  await expect(page.locator('[data-banner=past] time')).toHaveAttribute('datetime', at);
}

test.beforeAll(async () => {
  const lines = readFileSync(demoRecording, 'utf8').split('\n');
  writeFileSync(join(servers.home, 'cut.jsonl'), `${lines.slice(0, Math.floor(lines.length / 8)).join('\n')}\n{"at":`);
  [{ url: base }, cutOff, demo] = await Promise.all([
    servers.replay(demoRecording),
    servers.replay('cut.jsonl', ['--public-url', 'https://rollcall.example']),
    servers.demo(),
  ]);
});

test.afterAll(() => servers.stop());

test('the demo is labelled, and the tab stops claiming a health when Rollcall goes', async ({ page, errors }) => {
  const { url, child } = demo;
  await page.goto(`${url}/d/demo/search/indexer`);
  await expect(page.locator('[data-banner=recording]')).toContainText('npm start -- --kubeconfig FILE');
  await expect(page.getByRole('banner')).toContainText('Recording');
  await expect(page.getByRole('banner')).not.toContainText('Live');
  await expect(page).toHaveTitle(/^Healthy: search\/indexer/);
  // The charts' script must be in before its server goes.
  await expect(page.locator('.recharts-wrapper').first()).toBeVisible();
  const icon = page.locator('link[rel=icon]');
  const healthy = await icon.getAttribute('href');
  await child.kill();
  await expect(page).toHaveTitle(/^Offline: search\/indexer/);
  await expect(icon).not.toHaveAttribute('href', healthy);
  await audit(page, 'a lost connection', /Connection to Rollcall lost.*Reconnecting/s);
  await page.close();
  expect(errors.splice(0).filter((error) => !error.includes('net::ERR_'))).toEqual([]);
});

test('a frozen page shows the past without a stream, keeps its moment, and leads back', async ({ page }) => {
  const at = await momentOf(checkout, { kind: 'ramping', percentage: 50 });
  const streams: string[] = [];
  page.on('request', (request) => request.url().includes('/stream') && streams.push(request.url()));
  await page.goto(`${base}/?at=${Date.parse(at)}`);
  await page.getByRole('link', { name: 'checkout-abandon', exact: true }).click();
  await page.locator('[data-lane]').getByRole('link', { name: '0.13.2-f678' }).click();
  await expect(page).toHaveTitle(/^Healthy: 0\.13\.2-f678 .* UTC/);
  await expectFrozenAt(page, at);
  await expect(page.locator('[data-version-phase]')).toContainText('50% of new workflows');
  await expect(page.locator('[data-poller]').first()).toContainText(/polled \d+ s earlier/);
  await expect(page.locator('a[href^="/"]:not([href*="at="])')).toHaveText(['Back to the latest']);
  expect(streams).toEqual([]);

  await page.getByRole('link', { name: 'Back to the latest' }).click();
  await expect(page).toHaveTitle(/^Critical: 0\.13\.2-f678/);
  await expect(page.locator('[data-connection=live]')).toBeVisible();
  await expect(
    page.locator('main').getByText('Nothing polls checkout-abandon for current build 0.13.2-f678.'),
  ).toHaveCount(0);
  await expect(page.locator('[data-rule=NoActivePollers] ol li')).toHaveText([/--previous/]);
});

test('the API answers for the past', async () => {
  const at = await momentOf(checkout, { kind: 'ramping', percentage: 50 });
  const ask = async (path: string) => (await fetch(`${base}${path}?at=${at.replace('Z', '+00:00')}`)).json();
  expect(await ask(api(crashing))).toMatchObject({ phase: 'ramping', health: 'healthy' });
  expect((await ask(api(checkout))).rollout.percentage).toBe(50);
  expect((await ask(`${api(checkout)}/timeline`)).events.filter((event) => event.at > at)).toEqual([]);
  expect((await ask('/api/v1/deployments')).deployments.map(({ health }) => health)).not.toContain('critical');
  expect((await ask('/api/v1/findings')).findings.map(({ rule }) => rule)).not.toContain('NoActivePollers');
});

test('a bad address gets its status, and its reason without scripts', async () => {
  const early = await momentOf(checkout, { kind: 'current' });
  for (const [path, status, reason] of [
    [`${checkout}?at=2026-02-30T10:00:00Z`, 400, '2026-03-14T07:56:42Z'],
    [`${crashing}?at=2026-03-14T07:56:42`, 400, 'Unix seconds'],
    [`${checkout}?at=9999999999`, 400, 'after this recording ends'],
    [`${checkout}?at=1000000000`, 404, 'history begins at'],
    [`${crashing}?at=${early}`, 404, 'history begins at'],
    [`${report}?tz=Mars/Olympus`, 400, 'Asia/Bangkok'],
    [`${orders}/v/nope`, 404, 'no record of build nope'],
  ] as const) {
    const [html, json] = [await fetch(base + path), await fetch(base + api(path))];
    const visible = (await html.text()).replace(/<script.*?<\/script>/gs, '');
    expect([html.status, json.status], path).toEqual([status, status]);
    expect(visible).toContain(reason);
    expect(visible).toContain('This is a recording');
    expect(json.headers.get('content-type')).toBe('application/problem+json');
    expect((await json.json()).detail).toContain(reason);
  }
  for (const [path, status] of [
    ['/?at=soon', 400],
    ['/rules/Nope', 404],
    ['/go/order/nope', 404],
    [`${api(orders)}/samples?from=1000000002&to=1000000001`, 400],
  ] as const) {
    expect((await fetch(base + path)).status, path).toBe(status);
  }
  expect((await fetch(`${base}/go/checkout/checkout-abandon?at=${early}`)).url).toBe(`${base}${checkout}?at=${early}`);
});

test('the keyboard steps through events both ways, and a click goes to the time under it', async ({ page }) => {
  const moments = [...new Set<string>((await eventsOf(orders)).map(({ momentAt }) => momentAt))].sort();
  await open(page, orders);
  await page.getByRole('button', { name: 'Previous event' }).press('Enter');
  await expectFrozenAt(page, moments.at(-1));
  await expect(page.getByRole('button', { name: 'Previous event' })).toBeFocused();
  for (const key of ['ArrowLeft', 'ArrowLeft', 'ArrowLeft']) await page.keyboard.press(key);
  await expectFrozenAt(page, moments.at(-4));
  await page.keyboard.press('ArrowRight');
  await expectFrozenAt(page, moments.at(-3));

  const [from, to] = [await momentOf(orders, { percentage: 10 }), await momentOf(orders, { percentage: 50 })];
  await page.locator('[data-phase=ramping][data-percentage="10"]').click();
  await expect(page.locator('[data-verdict]')).toContainText('at 10%');
  const clicked = Date.parse(new URL(page.url()).searchParams.get('at'));
  expect(Math.abs(clicked - (Date.parse(from) + Date.parse(to)) / 2)).toBeLessThan(5000);
  await page.locator('[data-phase=ramping]').press('Enter');
  await expectFrozenAt(page, from);
});

for (const hasClipboardApi of [true, false]) {
  test(`a summary is copied as HTML and text ${hasClipboardApi ? 'with' : 'without'} the clipboard API`, async ({
    page,
    context,
  }) => {
    await context.grantPermissions(['clipboard-read', 'clipboard-write']);
    await page.addInitScript((keep) => {
      Object.assign(window, { realClipboard: navigator.clipboard });
      if (!keep) Object.defineProperty(navigator, 'clipboard', { value: undefined });
    }, hasClipboardApi);
    await open(page, crashing);
    await page.evaluate(() => window.realClipboard.writeText('nothing'));
    await page.getByRole('button', { name: 'Share' }).click();
    await page.getByRole('button', { name: 'Copy incident summary' }).click();
    await expect(page.getByRole('status')).toHaveText('Copied');
    const [plain, html] = await page.evaluate(async () => {
      const [item] = await window.realClipboard.read();
      return Promise.all(['text/plain', 'text/html'].map(async (type) => (await item.getType(type)).text()));
    });
    expect(plain).toMatch(
      /^Critical: .*recording.*Nothing polls.*Version: 0.13.2-f678.*Queue: .*Since: .*Impact: .*Cause: Out of memory.*Next: .*UTC\n/s,
    );
    const link = plain.split('\n').at(-1);
    expect(html).toContain(`href="${link}"`);
    expect(html).not.toContain('<table');
    expect((await (await fetch(api(link))).json()).health).toBe('critical');
  });
}

test('a link previews its moment, for any agent', async () => {
  const at = await momentOf(checkout, { kind: 'ramping', percentage: 50 });
  const pictures: Buffer[] = [];
  for (const [path, title] of [
    [crashing, 'Critical: 0.13.2-f678'],
    [`${crashing}?at=${at}`, 'Healthy: 0.13.2-f678'],
    ['/', 'Critical: Fleet'],
  ]) {
    // Unlike fetch, this sends no User-Agent.
    const html = await new Promise<string>((resolve) => get(base + path, (response) => resolve(text(response))));
    const head = html.slice(0, 32_000).split('</head>')[0];
    const tag = (name: string) => new RegExp(`"og:${name}" content="([^"]*)"`).exec(head)[1].replaceAll('&amp;', '&');
    expect(head).toContain(`<title>${title}`);
    expect(tag('title')).toContain(title);
    expect(tag('description')).toMatch(/UTC.*recording/);
    expect(tag('url')).toBe(base + path);
    pictures.push(Buffer.from(await (await fetch(tag('image'))).arrayBuffer()));
  }
  expect(pictures.map((png) => [png.toString('latin1', 1, 4), png.readUInt32BE(16)])).toEqual(
    Array(3).fill(['PNG', 1200]),
  );
  expect(pictures[0].equals(pictures[1])).toBe(false);
});

test('the report runs to the pruning of the replaced version, in a chosen zone', async ({ page }) => {
  await open(page, orders);
  await page.getByRole('link', { name: 'Rollout report' }).click();
  await page.getByLabel('Time zone').selectOption('Asia/Bangkok');
  const steps = page.getByRole('region', { name: 'Steps' });
  await expect(steps).toContainText(
    /Asia\/Bangkok.*new target.*10%.*50%.*current.*draining.*drained.*autoscaler.*scaled down.*pruned/,
  );
  const ramp = (await eventsOf(orders)).find(({ percentage }) => percentage === 10);
  const local = new Date(Date.parse(ramp.at) + 7 * 3600_000).toISOString().slice(11, 19);
  await expect(steps.getByRole('row', { name: '10%' })).toContainText(local);
  const [download] = await Promise.all([
    page.waitForEvent('download'),
    page.getByRole('link', { name: 'Download' }).click(),
  ]);
  const markdown = readFileSync(await download.path(), 'utf8');
  expect(markdown).toContain(`${local} | 2.10.2-8d45 ramps to 10% |`);
  expect(markdown).toMatch(/At 50%, every queue is polled.*Version not found \(cleared after/s);
});

test('charts load apart from the page, and loading, failed and empty differ', async ({ page }) => {
  const html = await (await fetch(base + orders)).text();
  const scripts = [...html.matchAll(/<script src="([^"]+)"/g)].map(async ([, src]) => (await fetch(base + src)).text());
  expect(scripts.length).toBeGreaterThan(0);
  expect((await Promise.all(scripts)).join('').includes('recharts-wrapper')).toBe(false);

  const panel = page.getByRole('region', { name: 'Charts' });
  let release: () => void;
  const held = new Promise<void>((resolve) => {
    release = resolve;
  });
  await page.route('**/samples?*', (route) => held.then(() => route.fulfill({ body: 'not JSON' })));
  await open(page, orders);
  await expect(panel).toContainText('Loading the charts');
  release();
  await expect(panel.locator('[data-notice=failed]')).toBeVisible();
  await audit(page, 'charts that failed', /charts could not be loaded.*Try again/s);
  await page.unrouteAll();
  await panel.getByRole('button', { name: 'Try again' }).click();
  await expect(panel.locator('[data-chart=trafficPercentage] .recharts-wrapper .recharts-line-curve')).toHaveCount(2);
  await expect(panel.locator('[data-chart=livePollers]')).toContainText(/10%.*50%.*Current/);
  await panel.getByLabel('Task queue').selectOption('refunds (activity)');
  await page.route('**/samples?*', (route) => route.fulfill({ json: { from: '', to: '', versions: [] } }));
  await panel.getByRole('button', { name: '24 h' }).click();
  await expect(panel.locator('[data-notice=empty]')).toBeVisible();
  await expect(page).toHaveURL(/queue=activity%3Arefunds&span=24h/);
  await expect(page.locator('[data-outcome]')).toHaveText([/2.10.2-8d45Promoted/, /2.10.1-fcc8Promoted/]);
});

test('a cut-off recording says so, and its clock stands still', async ({ page }) => {
  const { url } = cutOff;
  await page.clock.install();
  await page.goto(`${url}/platform`);
  await expect(page.getByRole('banner')).toContainText('Recording ended');
  await expect(page.locator('[data-banner=recording]')).toContainText(/It has ended.*cut off/);
  // Until the page has come alive, there is no timer to advance.
  await expect(page.locator('[data-connection=live]')).toBeVisible();
  const before = await page.locator('main').innerText();
  expect(before).toMatch(/\d s ago/);
  await page.clock.runFor(5000);
  expect(await page.locator('main').innerText()).toBe(before);

  await page.getByRole('link', { name: 'Fleet' }).click();
  await page.getByRole('button', { name: 'Share' }).click();
  await page.getByRole('button', { name: 'Copy frozen link' }).click();
  const { now } = await (await fetch(`${url}/api/v1/status`)).json();
  await expect(page.getByLabel('What is shared')).toHaveValue(`https://rollcall.example/?at=${now}`);
  await audit(page, 'a copied link', /What is shared/);
});
