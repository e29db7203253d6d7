import { once } from 'node:events';
import { get } from 'node:http';
import { text } from 'node:stream/consumers';
import { expect, test, vi } from 'vitest';
import { BUSY_PROBLEM } from '@/lib/api/limits';
import { startServer } from './testing/start-server';

const until = (check) => vi.waitFor(check, { timeout: 20_000 });

async function start(bounds = {}, render = (_, response) => void response.end('ok')) {
  const { server, arrived } = await startServer(bounds);
  const rendered = [];
  const handle = async (request, response) => {
    rendered.push(request.url);
    await render(request, response);
  };
  const open = (path, headers = {}) => get(server.url + path, { headers, agent: false }).on('error', () => {});
  const ask = async (path, headers = {}) => {
    const [response] = await once(open(path, headers), 'response');
    return { status: response.statusCode, headers: response.headers, body: await text(response) };
  };
  // Requests wait until the pages are served, and then all reach the queue in one go.
  const serveAfter = async (count) => {
    await until(() => expect(arrived).toHaveLength(count));
    server.serve({ handle, close: async () => {} });
  };
  return { arrived, rendered, open, ask, serveAfter };
}

test('fifty viewers at once all get their page, and timers run between any two', async () => {
  let isTimerDue = false;
  let overtaken = 0;
  const { ask, serveAfter } = await start({}, (_, response) => {
    if (isTimerDue) overtaken += 1;
    isTimerDue = true;
    setTimeout(() => (isTimerDue = false));
    response.end('ok');
  });
  const answers = Promise.all(Array.from({ length: 50 }, () => ask('/')));
  await serveAfter(50);
  expect((await answers).map(({ status }) => status)).toEqual(Array(50).fill(200));
  expect(overtaken).toBe(0);
});

test('clients that loop on previews keep neither probes, metrics nor pages waiting behind them', async () => {
  const { arrived, ask, rendered, serveAfter } = await start();
  let isLooping = true;
  const loops = Array.from({ length: 50 }, async () => {
    while (isLooping) await ask('/preview.png');
  });
  await until(() => expect(arrived).toHaveLength(50));
  const others = Promise.all(['/metrics', '/', '/api/v1/status'].map((path) => ask(path)));
  await serveAfter(53);
  expect((await ask('/healthz')).status).toBe(200);
  await others;
  isLooping = false;
  await Promise.all(loops);
  expect(rendered.slice(0, 4).sort()).toEqual(['/', '/api/v1/status', '/metrics', '/preview.png']);
});

test('past its bound, a route is refused and says when to return, and no other is', async () => {
  const ends = [];
  const { ask, rendered, serveAfter } = await start({ queued: 2 }, ({ url }, response) =>
    url.endsWith('?hangs') ? new Promise((resolve) => ends.push(() => resolve(response.end()))) : response.end('ok'),
  );
  const script = '/_next/static/chunks/0a.b~c.js';
  const hung = ['/', '/api/v1/findings', script].flatMap((path) => [ask(`${path}?hangs`), ask(`${path}?hangs`)]);
  await serveAfter(6);
  await until(() => expect(rendered).toHaveLength(6));

  const page = await ask('/', { accept: 'text/html' });
  expect(page).toMatchObject({ status: 503, body: expect.stringMatching(/Rollcall is busy.*still watching/s) });
  expect(page.headers.refresh).toMatch(/^[1-9]$/);
  const api = await ask('/api/v1/findings');
  expect(api.headers).toMatchObject({
    'content-type': 'application/problem+json',
    'retry-after': expect.stringMatching(/^[1-9]$/),
  });
  expect(JSON.parse(api.body)).toMatchObject({ status: 503, type: BUSY_PROBLEM });
  for (const path of ['/metrics', '/d/a/b/c', script, '/healthz']) expect((await ask(path)).status).toBe(200);

  for (const end of ends) end();
  await Promise.all(hung);
  expect((await ask('/')).status).toBe(200);
});

test('only so many answers of a route wait for their readers, and the next begins when one hangs up', async () => {
  const big = Buffer.alloc(16 * 2 ** 20);
  const { open, ask, rendered, serveAfter } = await start({ answering: 2 }, ({ url }, response) => {
    response.end(url === '/' ? big : 'ok');
  });
  const readers = [1, 2, 3].map(() => open('/').on('response', (response) => response.on('error', () => {})));
  await serveAfter(3);
  await until(() => expect(rendered).toHaveLength(2));
  for (let count = 0; count < 5; count++) await ask('/metrics');
  expect(rendered.filter((url) => url === '/')).toHaveLength(2);
  readers.find(({ res }) => res).destroy();
  await until(() => expect(rendered.filter((url) => url === '/')).toHaveLength(3));
});

test('a request that has waited too long is refused', async () => {
  const { ask, serveAfter } = await start({ queuedMs: 0 });
  await serveAfter(0);
  expect((await ask('/')).status).toBe(503);
});

test('a client that has left costs no render', async () => {
  const { arrived, ask, open, rendered, serveAfter } = await start();
  const leaving = open('/?left');
  await until(() => expect(arrived).toHaveLength(1));
  leaving.destroy();
  await once(arrived[0], 'close');
  const staying = ask('/?stayed');
  await serveAfter(2);
  await staying;
  expect(rendered).toEqual(['/?stayed']);
});
