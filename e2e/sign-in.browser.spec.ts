import { expect, type Page, test } from '@playwright/test';
import { freePort } from './lab/host/sandbox';
import { ask } from './support/ask';
import { audit } from './support/audit';
import { type DemoServer, DemoServers } from './support/demo-server';
import { CLIENT_SECRET, createProvider, type OidcProvider, signInAs } from './support/oidc-provider';
import { everyRoute } from './support/routes';

const TOKEN = 'MARKER-api-token-for-scripts';
const SESSION_SECRET = 'MARKER-session-secret-of-all-replicas';
const secrets = ['--api-token', TOKEN, '--session-secret', SESSION_SECRET];
const bearer = { authorization: `Bearer ${TOKEN}` };
const orders = '/d/demo/order/order-fulfillment';

const servers = new DemoServers();
let provider: OidcProvider;
let main: DemoServer;
/** Started while the provider is down. Its sessions are short. */
let replica: DemoServer;
let proxied: DemoServer;
/** Signed in to `replica` beforehand, so that its session runs out during other tests. */
let expiring: { page: Page; cookie: { cookie: string } };

const heading = (page: Page) => page.getByRole('heading', { level: 1 });
const live = (page: Page) => expect(page.locator('[data-connection=live]')).toBeVisible();

async function signIn(page: Page, url: string) {
  await page.goto(url);
  await signInAs(page, 'on-call');
  await live(page);
}

async function cookieOf(page: Page) {
  const { name, value } = (await page.context().cookies()).find(({ name }) => name === 'rollcall_session');
  return { cookie: `${name}=${value}` };
}

/** On a slow machine a short session can end before its page is live. It is then begun again. */
async function liveBriefly(page: Page) {
  const again = page.getByRole('button', { name: 'Sign in again' });
  let cookie: { cookie: string };
  await expect(async () => {
    if (await again.isVisible()) await again.click();
    await page.waitForFunction(() => document.querySelector('[data-connection=live]'), null, { timeout: 5000 });
    cookie = await cookieOf(page);
  }).toPass({ timeout: 100_000 });
  return cookie;
}

function expectFirstPage(status: number, { url } = main) {
  return expect.poll(async () => (await ask(url, { accept: 'text/html' })).status, { intervals: [100] }).toBe(status);
}

test.beforeAll(async ({ browser }) => {
  const ports = [await freePort(), await freePort()];
  provider = await createProvider(ports.map((port) => `http://127.0.0.1:${port}`));
  [main, replica, proxied] = await Promise.all([
    servers.brief([...provider.flags, ...secrets, '--port', `${ports[0]}`]),
    servers.brief([...provider.flags, ...secrets, '--port', `${ports[1]}`, '--session-lifetime', '8s']),
    servers.brief(['--auth', 'proxy', '--trusted-proxy', '127.0.0.0/8', '--api-token', TOKEN]),
  ]);
  await provider.up();
  for (const server of [main, replica]) await expectFirstPage(302, server);
  const page = await browser.newPage();
  await page.goto(`${replica.url}${orders}?range=1h`);
  await signInAs(page, 'on-call');
  expiring = { page, cookie: await liveBriefly(page) };
});

test.afterAll(async () => {
  await expiring?.page.close();
  await servers.stop();
  await provider.down();
});

for (const mode of ['oidc', 'proxy']) {
  test(`with ${mode}, no route gives data to someone who is signed out`, async () => {
    const { url } = mode === 'oidc' ? main : proxied;
    const { pages, others } = everyRoute();
    const data = /order-fulfillment|checkout-abandon|"sources"|rollcall_source_up|\/_next\//;
    const page = { accept: 'text/html' };
    const ways = [
      {},
      page,
      { ...page, rsc: '1' },
      { ...page, rsc: '1', 'next-router-prefetch': '1' },
      { connection: 'upgrade', upgrade: 'websocket' },
      { authorization: 'Bearer not-a-token-of-ours', cookie: 'rollcall_session=made.up' },
      { 'x-rollcall-user': '%7B%7D' },
    ];
    expect(pages).toEqual(expect.arrayContaining(['/', orders]));
    expect(others).toEqual(expect.arrayContaining(['/api/v1/stream', '/preview.png', '/icon.svg', '/metrics']));
    let withData = 0;
    for (const path of [...pages, ...others]) {
      // The same address does answer someone who is let in.
      const allowed = await ask(url + path, bearer);
      expect(allowed.status, path).not.toBe(401);
      withData += Number(data.test(allowed.body));
      for (const headers of ways) {
        const { status, body, headers: sent } = await ask(url + path, headers);
        const what = `${path} ${JSON.stringify(headers)}`;
        const opensPage = headers === page && !/^\/(api\/|_next\/|metrics|preview)/.test(path);
        if (opensPage && mode === 'oidc') expect(sent.location, what).toContain(`${provider.issuer}/auth?`);
        else expect(status, what).toBe(401);
        expect(body, what).not.toMatch(data);
        if (/^\/(api\/|metrics|preview)/.test(path)) expect(sent['content-type']).toBe('application/problem+json');
      }
      expect((await ask(url + path, {}, 'HEAD')).status, path).toBe(401);
    }
    expect(withData).toBeGreaterThan(pages.length);
    for (const path of ['/healthz', '/readyz']) expect(await ask(url + path)).toMatchObject({ body: 'ok\n' });
  });
}

test('shared links survive the sign-in in two tabs at once, and signing out ends both', async ({ page, context }) => {
  const errors: string[] = [];
  page.on('console', (message) => message.type() === 'error' && errors.push(message.text()));
  const links = [`${main.url}${orders}?range=1h&note=a%26b+%C3%B8`, `${main.url}/?q=checkout`];
  const other = await context.newPage();
  const [asked] = await Promise.all([
    page.waitForRequest(`${provider.issuer}/auth?*`),
    page.goto(links[0]),
    other.goto(links[1]),
  ]);
  expect(Object.fromEntries(new URL(asked.url()).searchParams)).toMatchObject({
    response_type: 'code',
    code_challenge_method: 'S256',
    nonce: expect.any(String),
    state: expect.any(String),
  });
  for (const [index, tab] of [page, other].entries()) {
    await signInAs(tab, 'on-call');
    await live(tab);
    expect(tab.url()).toBe(links[index]);
  }
  await expect(page.getByRole('banner')).toContainText('Signed in as on-call@corp.example');
  expect(await context.cookies(main.url)).toMatchObject([
    { name: 'rollcall_session', httpOnly: true, sameSite: 'Lax' },
  ]);
  await audit(page, 'signed in', /Sign out/);
  expect(errors).toEqual([]);

  const cookie = await cookieOf(page);
  const status = async ({ url }: DemoServer) => (await ask(`${url}/api/v1/status`, cookie)).status;
  const fromElsewhere = await ask(`${main.url}/auth/sign-out`, { ...cookie, origin: provider.issuer }, 'POST');
  expect([fromElsewhere.status, await status(main), await status(replica)]).toEqual([403, 200, 200]);

  // It is a plain form, which must work while scripts do not.
  await expect(page.locator('[data-hydrated]').getByRole('button', { name: 'Sign out' })).toHaveCount(0);
  await page.getByRole('button', { name: 'Sign out' }).click();
  await expect(heading(page)).toHaveText('You are signed out');
  await expect(page.getByRole('link', { name: /^Sign out of localhost/ })).toBeVisible();
  await audit(page, 'signed out', /Sign in again/);
  await expect(other.locator('[data-banner=signed-out]')).toContainText('Your session has ended');
  expect([await context.cookies(main.url), await status(main)]).toEqual([[], 401]);
});

test('only the allow-list gets in, and the others are told why', async ({ page, context }) => {
  await page.goto(main.url + orders);
  await signInAs(page, '');
  await expect(page.getByRole('main')).toContainText(/did not finish.*access_denied/s);
  await audit(page, 'cancelled', /Try again/);
  await page.getByRole('link', { name: 'Try again' }).click();

  for (const [account, reason] of [
    ['stranger', '<b>stranger</b>@other.example. That address is not on the list.'],
    ['unverified', 'did not give a verified email address'],
  ]) {
    await signInAs(page, account);
    await expect(heading(page)).toHaveText('You do not have access');
    await expect(page.getByRole('main')).toContainText(reason);
    expect(await context.cookies(main.url)).toEqual([]);
    await audit(page, `refused: ${account}`, /Sign in as someone else/);
    await page.getByRole('link', { name: 'Sign in as someone else' }).click();
  }
  await signInAs(page, 'contractor');
  await live(page);
  expect(page.url()).toBe(main.url + orders);
});

test('the return address stays on the site, and a callback works only in its own browser', async ({ page }) => {
  await signIn(page, `${main.url}/auth/sign-in?to=${encodeURIComponent(provider.issuer.replace('http:', '/.'))}`);
  expect(page.url()).toBe(`${main.url}/`);

  // The provider knows this browser, and so sends it straight back with a good code.
  await page.context().clearCookies({ name: 'rollcall_session' });
  const begunElsewhere = await ask(main.url + orders, { accept: 'text/html' });
  expect((await page.goto(begunElsewhere.headers.location))?.status()).toBe(400);
  expect(new URL(page.url()).searchParams.has('code')).toBe(true);
  expect(await page.context().cookies(main.url)).toEqual([]);
  await page.getByRole('link', { name: 'Try again' }).click();
  await live(page);
  expect(page.url()).toBe(main.url + orders);
});

test('when a session expires its stream ends, and the open page says so', async () => {
  const { page, cookie } = expiring;
  await expect(page.locator('[data-banner=signed-out]')).toContainText('Your session has ended');
  await expect(page.locator('[data-fresh=false]')).toBeVisible();
  await expect(page.getByRole('banner')).toContainText('Signed out');
  expect((await ask(`${replica.url}/api/v1/stream`, cookie)).status).toBe(401);
  await audit(page, 'an ended session', /not updating.*Sign in again/s);
  expect(await liveBriefly(page)).not.toEqual(cookie);
  expect(page.url()).toBe(`${replica.url}${orders}?range=1h`);
  await page.close();
});

test('a provider that is down stops only new sign-ins, and says so', async ({ page, browser }) => {
  await signIn(page, main.url);
  await provider.down();
  const newcomer = await browser.newPage();
  await expectFirstPage(503);
  await newcomer.goto(main.url + orders);
  await expect(heading(newcomer)).toHaveText('Signing in is not possible now');
  await page.reload();
  await live(page);
  expect((await ask(`${main.url}/metrics`, bearer)).status).toBe(200);

  await provider.up();
  await audit(newcomer, 'the provider is down', /Try again/);
  await expectFirstPage(302);
  await newcomer.getByRole('link', { name: 'Try again' }).click();
  await signInAs(newcomer, 'on-call');
  await expect(newcomer).toHaveURL(main.url + orders);
  await newcomer.close();
});

test("behind a proxy, the header names the user, and the session is the proxy's", async ({ page }) => {
  expect((await page.goto(proxied.url))?.status()).toBe(401);
  await expect(page.getByRole('main')).toContainText('X-Forwarded-User');
  await audit(page, 'not signed in', /through its sign-in proxy/);
  await page.setExtraHTTPHeaders({ 'X-Forwarded-User': 'on-call' });
  await page.reload();
  await live(page);
  await expect(page.getByRole('banner')).toContainText('Signed in as on-call');
  await expect(page.getByRole('button', { name: 'Sign out' })).toHaveCount(0);
});

test('past its limits it refuses clearly, and SIGTERM ends it with every stream open', async ({ page }) => {
  const { url, child } = proxied;
  const samples = await ask(`${url}/api/v1/deployments/demo/order/order-fulfillment/samples?from=1000000000`, bearer);
  expect(samples).toMatchObject({ status: 400, body: expect.stringContaining('at most 366 days') });

  const watch = () => fetch(`${url}/api/v1/stream?subject=status`, { headers: bearer });
  const streams: Response[] = [];
  for (let batch = 0; batch < 20; batch++) streams.push(...(await Promise.all(Array.from({ length: 50 }, watch))));
  expect(streams.filter(({ ok }) => ok)).toHaveLength(1000);
  expect(await (await watch()).json()).toMatchObject({ status: 429, detail: expect.stringContaining('1000 viewers') });

  await page.setExtraHTTPHeaders({ 'X-Forwarded-User': 'on-call' });
  await page.goto(`${url}/rules/NoActivePollers`);
  await expect(page.locator('[data-banner=full]')).toContainText('limit of 1000 viewers');
  await audit(page, 'too many viewers', /not updating.*Reload/s);
  await streams.pop().body.cancel();
  await live(page);
  await expect(page.locator('[data-banner=full]')).toHaveCount(0);

  child.signal('SIGTERM');
  expect(await child.exited).toBe(0);
  expect(await streams[0].text()).toContain('event: status');
});

test('a wrong client secret is named as the cause, and no secret is shown or logged', async ({ page }) => {
  replica.child.signal('SIGTERM');
  await replica.child.exited;
  const port = new URL(replica.url).port;
  const wrong = await servers.brief([...provider.flags, '--port', port, '--oidc-client-secret', `${CLIENT_SECRET}2`]);
  await page.goto(wrong.url);
  await signInAs(page, 'on-call');
  await expect(page.getByRole('main')).toContainText('invalid_client');
  expect(wrong.output()).toContain('With no --session-secret');
  const code = new URL(page.url()).searchParams.get('code');
  for (const text of [await page.content(), ...[main, replica, proxied, wrong].map(({ output }) => output())]) {
    expect(text).not.toContain('MARKER');
    expect(text).not.toContain(code);
  }
});
