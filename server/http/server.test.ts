import { once } from 'node:events';
import { request } from 'node:http';
import { text } from 'node:stream/consumers';
import { pino } from 'pino';
import { expect, onTestFinished, test } from 'vitest';
import { listen } from './server';

const pages = {
  handle: async (request, response) => {
    if (request.url === '/throws') throw new Error('MARKER');
    response.end(request.headers['content-security-policy']);
  },
  close: async () => {},
};

async function start() {
  const server = await listen(
    { host: '127.0.0.1', port: 0, publicUrl: 'https://rollcall.example' },
    pino({ enabled: false }),
  );
  onTestFinished(() => server.close(async () => {}));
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
