import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import { connect, createServer as createTcpServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { generate } from 'selfsigned';
import { expect, onTestFinished, test, vi } from 'vitest';
import { WebSocketServer } from 'ws';
import { z } from 'zod';
import { Api } from './api';
import { controlDeadlines, passDeadlines } from './testing/harness';

async function listen(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections?.());
  return server.address().port;
}

function apiFor(target, readMs = 20_000) {
  const api = new Api({ cluster: {}, user: {}, ...target }, readMs);
  onTestFinished(() => api.stop());
  return api;
}

/** Answers with the request's headers. */
const echo = (request, response) => response.end(JSON.stringify(request.headers));
const headersOf = (api) => api.get(z.record(z.string(), z.string()), '/');
const plugin = (script) => ({ command: process.execPath, args: ['-e', script] });

test("reads and WebSockets both go through the proxy, with the kubeconfig's trust and credentials", async () => {
  const extensions = [{ name: 'subjectAltName', altNames: [{ type: 2, value: 'api.test' }] }];
  const { cert, private: key } = await generate([], { keyType: 'ec', algorithm: 'sha256', extensions });
  const server = createSecureServer({ cert, key, ca: cert, requestCert: true }, echo);
  new WebSocketServer({ server }).on('connection', (socket, { headers }) => socket.send(headers.authorization));
  const port = await listen(server);
  const tunnels = [];
  const proxy = createServer().on('connect', (request, client) => {
    tunnels.push([request.url, request.headers['proxy-authorization']]);
    client.write('HTTP/1.1 200 OK\r\n\r\n');
    pipeline(client, connect(port, '127.0.0.1'), client, () => {});
  });
  const proxyUrl = `http://me:pw@127.0.0.1:${await listen(proxy)}`;
  const api = apiFor({
    server: `https://127.0.0.1:${port}`,
    cluster: { 'certificate-authority-data': btoa(cert), 'tls-server-name': 'api.test', 'proxy-url': proxyUrl },
    user: { token: 't', 'client-certificate-data': btoa(cert), 'client-key-data': btoa(key) },
  });
  expect((await headersOf(api)).authorization).toBe('Bearer t');
  const socket = await api.upgrade('/', {}, 'v4.channel.k8s.io');
  socket.resume();
  expect(String((await once(socket, 'message'))[0])).toBe('Bearer t');
  expect(tunnels).toEqual(Array(2).fill([`127.0.0.1:${port}`, `Basic ${btoa('me:pw')}`]));
});

test('a SOCKS proxy resolves the name itself', async () => {
  const port = await listen(createServer(echo));
  const names = [];
  const proxy = createTcpServer(async (client) => {
    await once(client, 'data');
    client.write(Buffer.of(5, 0));
    const [request] = await once(client, 'data');
    names.push(request.subarray(5, -2).toString());
    client.write(Buffer.of(5, 0, 0, 1, 0, 0, 0, 0, 0, 0));
    pipeline(client, connect(port, '127.0.0.1'), client, () => {});
  });
  const cluster = { 'proxy-url': `socks5://127.0.0.1:${await listen(proxy)}` };
  await headersOf(apiFor({ server: `http://localhost:${port}`, cluster }));
  expect(names).toEqual(['localhost']);
});

test('a proxy that never answers meets the deadline', async () => {
  controlDeadlines();
  const proxy = createServer();
  const address = `127.0.0.1:${await listen(proxy)}`;
  const api = apiFor({ server: `https://${address}`, cluster: { 'proxy-url': `http://${address}` } });
  for (const ask of [() => headersOf(api), () => api.upgrade('/', {}, 'v4.channel.k8s.io')]) {
    const asking = ask();
    const [, client] = await once(proxy, 'connect');
    onTestFinished(() => void client.destroy());
    passDeadlines();
    await expect(asking).rejects.toMatchObject({ kind: 'timeout' });
  }
});

test('contexts that share a plugin run it one at a time, and each once', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'rollcall-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const exec =
    plugin(`const note = (word) => require('fs').appendFileSync(${JSON.stringify(join(folder, 'runs'))}, word);
    note('start ');
    setTimeout(() => { note('end '); console.log('{"status":{"token":"t"}}'); }, 150);`);
  const server = `http://127.0.0.1:${await listen(createServer(echo))}`;
  const [a, b] = [apiFor({ server, user: { exec } }), apiFor({ server, user: { exec } })];
  await Promise.all([a, b, a, b].map(headersOf));
  expect(readFileSync(join(folder, 'runs'), 'utf8')).toBe('start end start end ');
});

test("a plugin gets the cluster's extension, must give a credential, and yields to a token", async () => {
  const server = `http://127.0.0.1:${await listen(createServer(echo))}`;
  const cluster = { extensions: [{ name: 'client.authentication.k8s.io/exec', extension: { audience: 'prod' } }] };
  const script = `const { config } = JSON.parse(process.env.KUBERNETES_EXEC_INFO).spec.cluster;
    console.log(JSON.stringify({ status: { token: config?.audience } }))`;
  const exec = { ...plugin(script), provideClusterInfo: true };
  expect((await headersOf(apiFor({ server, cluster, user: { exec } }))).authorization).toBe('Bearer prod');
  await expect(headersOf(apiFor({ server, user: { exec } }))).rejects.toThrow('did not print an ExecCredential');
  const user = { exec, token: 'own', as: 'me', 'as-user-extra': { scopes: ['view'] } };
  expect(await headersOf(apiFor({ server, user }))).toMatchObject({
    authorization: 'Bearer own',
    'impersonate-user': 'me',
    'impersonate-extra-scopes': 'view',
  });
});

test('a deadline that passes while our own event loop stands still is no timeout', async () => {
  const server = createServer((_, response) => {
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1500);
    vi.advanceTimersByTime(20_000);
    response.end('{}');
  });
  const api = apiFor({ server: `http://127.0.0.1:${await listen(server)}` }, 20_000);
  controlDeadlines();
  expect(await headersOf(api)).toEqual({});
});
