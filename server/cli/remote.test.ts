import { once } from 'node:events';
import { createServer } from 'node:http';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { BUSY_PROBLEM } from '@/lib/api/limits';
import { iso, MINUTE } from '@/lib/format/time';
import { summarise } from '@/lib/present/summary';
import { settled, World } from '@/lib/testing/world';
import { loadConfig, readVariables } from '../config/config';
import { readCommandLine } from './command-line';
import { optionsOf } from './commands';
import { check, wait } from './verdicts';

const token = 'MARKER-0123456789abcdef';
const worldOf = (namespace) => settled({}, new World({}, { cluster: 'prod', namespace, name: 'orders' })).run();
const [world, billing] = [worldOf('shop'), worldOf('billing')];
const source = { cluster: 'prod', system: 'kubernetes', name: 'workerdeployments', state: 'up', optional: false };
const status = {
  now: iso(world.now),
  listing: 'synced',
  sources: [{ ...source, lastGoodAt: null, problem: null, callsPerSecond: null, stretch: null }],
  findings: [],
  historyProblem: null,
};

const json = (body, code = 200) => ({
  code,
  headers: { 'content-type': 'application/json' },
  text: JSON.stringify(body),
});
const problem = (code, detail) => json({ status: code, detail }, code);
const html = (code) => ({ code, headers: { 'content-type': 'text/html' }, text: '<h1>Welcome</h1>' });

/** The API of a Rollcall with two deployments. */
function rollcall({ url }, change: { status?: object; view?: object } = {}) {
  const views = [{ ...world.view, ...change.view }, billing.view];
  if (url === '/api/v1/status') return json({ ...status, ...change.status });
  if (url === '/api/v1/deployments') return json({ deployments: views.map(summarise) });
  const view = views.find(({ namespace }) => url === `/api/v1/deployments/prod/${namespace}/orders`);
  return view ? json(view) : problem(404, 'No such deployment.');
}

/** An answer of null cuts the connection, and undefined never comes. */
async function serve(answer) {
  const requests = [];
  const server = createServer((request, response) => {
    requests.push(request);
    const reply = answer(request);
    if (reply) response.writeHead(reply.code, reply.headers).end(reply.text);
    if (reply === null) response.destroy();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const close = () => server.close().closeAllConnections();
  onTestFinished(close);
  return { url: `http://127.0.0.1:${server.address().port}`, requests, close };
}

async function run(line, { url }, env: object = { ROLLCALL_API_TOKEN: token }) {
  const progress = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
  onTestFinished(() => progress.mockRestore());
  const { request, flags } = readCommandLine([...line.split(' '), '--server', url], '/cwd');
  const config = loadConfig(flags, readVariables(env, '/cwd'), optionsOf(request));
  const outcome = await (request.command === 'check' ? check : wait)(request, config);
  return { ...outcome, progress: progress.mock.calls.join('') };
}

test('check asks with the token, keeps to its namespace, and links to the server', async () => {
  const server = await serve(rollcall);
  const { code, output } = await run('check --json --namespace shop', server);
  expect(code).toBe(0);
  expect(JSON.parse(output).deployments).toMatchObject([
    { health: 'healthy', url: `${server.url}/d/prod/shop/orders` },
  ]);
  expect([...new Set(server.requests.map(({ headers }) => headers.authorization))]).toEqual([`Bearer ${token}`]);
});

test('wait rides out a restart, whatever answers meanwhile', async () => {
  const outage = [(request) => rollcall(request, { status: { listing: 'loading' } }), () => null, () => html(404)];
  let looks = 0;
  const server = await serve((request) => {
    if (request.url === '/api/v1/status') looks += 1;
    return (outage[looks - 1] ?? rollcall)(request);
  });
  const { code, output, progress } = await run('wait shop/orders --build v1 --public-url https://r.example', server);
  expect(progress).toMatch(/cannot be reached.*does not answer as Rollcall does/s);
  expect(code).toBe(0);
  expect(output).toMatch(
    /^Done: prod\/shop\/orders: v1 is current.*\n {2}https:\/\/r\.example\/d\/prod\/shop\/orders\/v\/v1\n$/,
  );
});

describe('a busy server', () => {
  const busy = json({ type: BUSY_PROBLEM, status: 503, detail: 'Too many.' }, 503);

  test('is asked again for just what it refused', async () => {
    let refusals = 1;
    const server = await serve((request) =>
      request.url.endsWith('/shop/orders') && refusals-- > 0 ? busy : rollcall(request),
    );
    const { code, output } = await run('check --json', server);
    expect([code, JSON.parse(output).deployments.length]).toEqual([0, 2]);
    const asked = server.requests.map(({ url }) => url);
    expect(
      asked.slice(0, asked.indexOf('/api/v1/status', 1)).filter((url) => url.endsWith('/shop/orders')),
    ).toHaveLength(2);
  });

  test('does not pass for one that lacks the deployment', async () => {
    const server = await serve((request) => (request.url.endsWith('/shop/orders') ? busy : rollcall(request)));
    const { code, output } = await run('check --timeout 2s', server);
    expect(code).not.toBe(0);
    expect(output).toContain('503: Too many');
  });
});

test('a soak is added to the timeout, once there is a promotion', async () => {
  const startedAt = Date.now();
  const running = (view) => (request) =>
    rollcall(request, { view, status: { now: iso(world.now + Date.now() - startedAt) } });
  const [soaked, unpromoted] = await Promise.all([
    run('wait shop/orders --build v1 --timeout 2s --soak 3s', await serve(running({}))),
    run('wait shop/orders --build v2 --timeout 2s --soak 1h', await serve(running({}))),
  ]);
  expect([soaked.code, unpromoted.code]).toEqual([0, 3]);
  expect(Date.now() - startedAt).toBeGreaterThanOrEqual(3000);
});

describe.each(['check', 'check shop/orders', 'wait shop/orders'])('%s ends at once', (line) => {
  const recording = (demo) => (request) =>
    rollcall(request, { status: { recording: { demo, playing: true, cutOff: false } } });
  test.each([
    ['a wrong token', () => problem(401, 'No.'), /does not accept the token \(401\)\. Check --api-token/],
    [
      'a refusal that repeats the token',
      ({ headers }) => problem(403, headers.authorization),
      /\(403: Bearer \*\*\*\)/,
    ],
    ['a web page', () => html(200), /does not answer as Rollcall does/],
    ['a wrong path', () => problem(404, 'Rollcall is served under /x.'), /404: Rollcall is served under \/x/],
    ['another API', () => json({ ok: true }), /is not Rollcall/],
    [
      'an older Rollcall',
      (request) => rollcall(request, { view: { facts: undefined } }),
      /older Rollcall.*no work figures/,
    ],
    ['the demo', recording(true), /plays the demo/],
    ['a recording', recording(false), /plays a recording/],
  ])('on %s', async (_, answer, message) => {
    const error = await run(line, await serve(answer)).catch((thrown) => thrown);
    expect(error.message).toMatch(message);
    expect(error.message).not.toContain('MARKER');
  });
});

test('sign-in without a token names the flag', async () => {
  await expect(run('check', await serve(() => problem(401, 'Sign in.')), {})).rejects.toThrow('Give --api-token');
});

test('a redirect is not followed', async () => {
  const elsewhere = await serve(rollcall);
  const server = await serve(({ url }) => ({ code: 307, headers: { location: `${elsewhere.url}${url}?state=s` } }));
  await expect(run('check', server)).rejects.toThrow(
    `redirects to ${elsewhere.url}/api/v1/status, which is not followed`,
  );
  expect(elsewhere.requests).toEqual([]);
});

test('a wrong cluster is a usage error', async () => {
  await expect(run('check prd/shop/orders', await serve(rollcall))).rejects.toThrow('Did you mean prod?');
});

test('with no evidence, the commands cannot tell, and say why', async () => {
  const servers = await Promise.all([
    serve(rollcall),
    serve(() => undefined),
    serve(() => html(502)),
    serve((request) => rollcall(request, { status: { now: iso(world.now + 5 * MINUTE) } })),
  ]);
  servers[0].close();
  const causes = ['ECONNREFUSED', 'does not answer', 'answers 502', 'has not judged it since'];
  for (const line of ['check shop/orders --timeout 2s', 'wait shop/orders --build v1 --timeout 2s']) {
    expect(await Promise.all(servers.map((server) => run(line, server)))).toMatchObject(
      causes.map((cause) => ({ code: 3, output: expect.stringContaining(cause) })),
    );
  }
});
