import { once } from 'node:events';
import { request } from 'node:http';
import { text } from 'node:stream/consumers';
import { pino } from 'pino';
import { expect, onTestFinished, test, vi } from 'vitest';
import { limits } from '@/lib/api/limits';
import { readUser, USER_HEADER, writeUser } from '@/lib/api/user';
import { createGate } from '../auth/gate';
import { listen } from './server';

const pages = {
  handle: async (request, response) => {
    if (request.url === '/throws') throw new Error('MARKER');
    response.end(request.headers['content-security-policy']);
  },
  close: async () => {},
};

const TOKEN = 'a-token-for-these-tests';
const behindProxy = (address, prefix) => ({
  auth: {
    mode: 'proxy',
    tokens: ['another-token-before-it', TOKEN],
    header: 'X-User',
    groupsHeader: 'X-Groups',
    trusted: [{ address, prefix }],
    access: null,
  },
});

/** Says what reached the pages. */
const echo = {
  ...pages,
  handle: async ({ url, headers }, response) =>
    response.end(JSON.stringify({ url, user: readUser(headers[USER_HEADER] ?? null) })),
};

async function start(site = {}, bounds = {}) {
  const log = pino({ enabled: false });
  const whole = {
    host: '127.0.0.1',
    port: 0,
    publicUrl: 'https://rollcall.example',
    basePath: '',
    auth: { mode: 'none' },
    ...site,
  };
  const server = await listen(whole, createGate(whole, null, log), log, { ...limits, ...bounds });
  onTestFinished(() => server.close());
  const ask = async (path, options = {}) => {
    const [response] = await once(
      request({ host: '127.0.0.1', port: server.port, path, ...options }).end(),
      'response',
    );
    return { status: response.statusCode, headers: response.headers, body: await text(response) };
  };
  return { server, ask };
}

test('is alive at once, and holds pages until it is ready', async () => {
  const { server, ask } = await start();
  const early = ask('/');
  expect([(await ask('/healthz')).status, (await ask('/readyz')).status]).toEqual([200, 503]);
  server.serve(pages);
  expect([(await early).status, (await ask('/readyz')).status]).toEqual([200, 200]);
});

test('gives each page and its response one new nonce', async () => {
  const { server, ask } = await start();
  server.serve(pages);
  const [first, second] = [await ask('/'), await ask('/')];
  expect(first.body).toContain("'nonce-");
  expect(first.headers['content-security-policy']).toBe(first.body);
  expect(second.body).not.toBe(first.body);
});

test.each([
  ['/', { headers: { host: 'localhost:8080' } }, 200],
  ['/', { headers: { host: '[::1]:8080' } }, 200],
  ['/', { headers: { host: 'rollcall.example' } }, 200],
  ['/', { headers: { host: 'other.example' } }, 403],
  ['/', { headers: { host: '127.0.0.1.other.example' } }, 403],
  ['/', { method: 'HEAD' }, 200],
  ['/', { method: 'POST' }, 405],
  ['/auth/sign-out', { method: 'POST' }, 405],
  ['/d/a/b/%E0%A4%A', {}, 400],
  ['/?q=100%', {}, 200],
  ['/throws', {}, 500],
])('answers %s %j with %i', async (path, options, status) => {
  const { server, ask } = await start();
  server.serve(pages);
  const response = await ask(path, options);
  expect(response.status).toBe(status);
  expect(response.body).not.toContain('MARKER');
});

test('refuses API requests with a problem document', async () => {
  const { ask } = await start();
  const { headers, body } = await ask('/api/v1/deployments', { method: 'DELETE' });
  expect(headers).toMatchObject({ 'content-type': 'application/problem+json', allow: 'GET, HEAD' });
  expect(JSON.parse(body)).toMatchObject({ status: 405, title: 'Method Not Allowed' });
});

test('allows no script or style sheet without the nonce, and no other site', async () => {
  const { ask } = await start();
  const policy = (await ask('/healthz')).headers['content-security-policy'].split('; ');
  expect(policy).toEqual(expect.arrayContaining(["default-src 'none'", "base-uri 'none'", "frame-ancestors 'none'"]));
  expect(policy.filter((part) => /unsafe|\*|http/.test(part))).toEqual(["style-src-attr 'unsafe-inline'"]);
});

test('refuses a long address or long headers, and names the limit', async () => {
  const { server, ask } = await start();
  server.serve(pages);
  const ofLength = (length) => ask('/?q='.padEnd(length, 'x'));
  expect((await ofLength(limits.urlLength)).status).toBe(200);
  expect(await ofLength(limits.urlLength + 1)).toMatchObject({ status: 414, body: expect.stringContaining('8192') });
  const withCookie = (length) => ask('/', { headers: { cookie: 'x'.repeat(length) } });
  expect((await withCookie(limits.headerBytes - 1000)).status).toBe(200);
  expect(await withCookie(limits.headerBytes)).toMatchObject({ status: 431, body: expect.stringContaining('65536') });
});

test('hangs up on an answer that is not read, and not on one that is', async () => {
  const { server } = await start({}, { stalledMs: 200 });
  const responses = [];
  server.serve({
    ...pages,
    async handle(_, response) {
      // The first never has to wait for its reader, so no pause of the machine can pass for a stall.
      const chunk = Buffer.alloc(responses.length === 0 ? 1 : 4 * 2 ** 20);
      responses.push(response);
      // As Next does, it writes no more until the socket drains.
      const timer = setInterval(() => response.writableNeedDrain || response.write(chunk), 10);
      response.on('close', () => clearInterval(timer));
    },
  });
  const open = async () => (await once(request(`${server.url}/api/v1/deployments`).end(), 'response'))[0];
  const [reading, idle] = [(await open()).resume(), await open()];
  await once(responses[1], 'close');
  expect(responses[0].destroyed).toBe(false);
  for (const viewer of [reading, idle]) viewer.destroy();
});

test.each([
  ['/ops/rollcall', 200, '"url":"/"'],
  ['/ops/rollcall?q=a', 200, '"url":"/?q=a"'],
  ['/ops/rollcall/platform', 200, '"url":"/platform"'],
  ['/ops/rollcall/metrics', 200, '"url":"/metrics"'],
  ['/metrics', 200, '"url":"/metrics"'],
  ['/ops/rollcall/readyz', 200, 'ok'],
  ['/healthz', 200, 'ok'],
  ['/', 302, ''],
  ['/platform', 404, 'under /ops/rollcall'],
  ['/ops/rollcallx', 404, 'under /ops/rollcall'],
])('under a base path, answers %s with %i', async (path, status, body) => {
  const { server, ask } = await start({ basePath: '/ops/rollcall' });
  server.serve(echo);
  expect(await ask(path)).toMatchObject({ status, body: expect.stringContaining(body) });
});

const listed = behindProxy('127.0.0.0', 8);
const unlisted = behindProxy('127.0.0.2', 32);
const forged = { [USER_HEADER]: writeUser({ name: 'forged', canSignOut: true }) };

test.each([
  ['no sign-in', {}, forged, null],
  ['a listed proxy', listed, { ...forged, 'x-user': 'on-call' }, 'on-call'],
  ['a name in UTF-8', listed, { 'x-user': Buffer.from('søk').toString('latin1') }, 'søk'],
  ["the proxy's own token", listed, { 'x-user': 'on-call', authorization: 'Bearer theirs' }, 'on-call'],
  ['a token from anywhere', unlisted, { ...forged, authorization: `bearer ${TOKEN}` }, null],
])('lets in %s', async (_, site, headers, name) => {
  const { server, ask } = await start(site);
  server.serve(echo);
  expect(JSON.parse((await ask('/', { headers })).body).user).toEqual(name && { name, canSignOut: false });
});

test.each([
  ['no name', listed, forged],
  ['an empty name', listed, { 'x-user': '' }],
  ['two names', listed, { 'x-user': ['theirs', 'on-call'] }],
  ['an unlisted address', unlisted, { 'x-user': 'on-call', 'x-forwarded-for': '127.0.0.2' }],
  ['part of a token', listed, { authorization: `Bearer ${TOKEN.slice(0, -1)}` }],
  ['an empty token', listed, { authorization: 'Bearer ' }],
  ['a token under another scheme', listed, { authorization: `Basic ${TOKEN}` }],
])('refuses %s', async (_, site, headers) => {
  const { ask } = await start(site);
  const answer = await ask('/api/v1/status', { headers });
  expect(JSON.parse(answer.body).status).toBe(401);
  expect(answer.headers['www-authenticate']).toMatch(/^Bearer/);
});

test('closes only once it has ended its streams and answered what it has taken', async () => {
  const { server, ask } = await start();
  const order = [];
  let answer = null;
  const handle = (_, response) =>
    new Promise((resolve) => {
      answer = () => resolve(void response.end('late'));
    });
  const subscribe = (_, send) => {
    send({ type: 'status', data: {} });
    return () => {};
  };
  server.serve({ ...pages, handle }, { subscribe });
  const [stream] = await once(request(`${server.url}/api/v1/stream?subject=status`).end(), 'response');
  const page = ask('/');
  await expect.poll(() => answer, { timeout: 20_000 }).not.toBeNull();
  // Its deadline never comes, however slow the machine.
  vi.useFakeTimers({ toFake: ['setTimeout'] });
  const closed = server.close().then(() => order.push('closed'));
  vi.useRealTimers();
  expect(await text(stream)).toContain('event: status');
  order.push('answered');
  answer();
  await closed;
  expect([order, (await page).body]).toEqual([['answered', 'closed'], 'late']);
});
