import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { type AddressInfo, createServer, type Server } from 'node:net';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { expect, test } from '@playwright/test';
import { builtCommand } from './lab/host/programs';
import { freePort } from './lab/host/sandbox';
import { selfSigned } from './support/tls-front';
import { startReceiver, WEBHOOK_SECRET } from './support/webhook';

let home: string;
let child: ChildProcess | undefined;
const children: ChildProcess[] = [];

async function holdPort(): Promise<{ server: Server; port: number }> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  return { server, port: (server.address() as AddressInfo).port };
}

/** In an empty home with a bare environment, so that no real kubeconfig can be found. */
function rollcall(args: string[], variables = {}) {
  const env = { HOME: home, USERPROFILE: home, ROLLCALL_PORT: '0', ROLLCALL_DATA_DIR: 'data', ...variables };
  const started = spawn(process.execPath, [builtCommand, ...args], { cwd: home, env });
  const run = { output: '', exit: once(started, 'close').then(([code]) => code) };
  for (const stream of [started.stdout, started.stderr]) {
    stream.on('data', (chunk) => {
      run.output += chunk;
    });
  }
  child = started;
  children.push(started);
  return run;
}

async function expectRefusal(args: string[], code: number, line: RegExp) {
  const run = rollcall(args);
  expect(await run.exit, run.output).toBe(code);
  expect(run.output).toMatch(/^rollcall: .*\n$/);
  expect(run.output).toMatch(line);
  expect(run.output).not.toContain('MARKER');
  expect(existsSync(join(home, 'data'))).toBe(false);
}

test.beforeEach(async () => {
  home = mkdtempSync(join(tmpdir(), 'rollcall-'));
  const kubeconfig = {
    'current-context': 'away',
    contexts: [{ name: 'away', context: { cluster: 'away', user: 'me' } }],
    clusters: [{ name: 'away', cluster: { server: `https://127.0.0.1:${await freePort()}` } }],
    users: [{ name: 'me', user: { token: 'MARKER' } }],
  };
  writeFileSync(join(home, 'good'), JSON.stringify(kubeconfig));
  writeFileSync(join(home, 'broken'), 'users:\n- user:\n\ttoken: MARKER\n');
  writeFileSync(join(home, 'typo.yaml'), 'port: 0\npollIntervall: 5s\n');
  writeFileSync(join(home, 'huge.yaml'), '#'.repeat(2 ** 20 + 1));
});

test.afterEach(() => {
  for (const each of children.splice(0)) each.kill('SIGKILL');
  rmSync(home, { recursive: true, maxRetries: 3 });
});

const badStarts: [string, number, RegExp][] = [
  ['--kubeconfig missing', 1, /missing does not exist.*--kubeconfig/],
  ['--kubeconfig broken', 1, /broken, line 3: .*not valid YAML/],
  ['--kubeconfig good --context prod', 1, /no context "prod".*one of: away/],
  ['--kubeconfig good --data-dir good/data', 1, /good.data.*--data-dir/],
  ['--kubeconfg good', 2, /Did you mean --kubeconfig\?/],
  ['--poll-interval 15', 2, /--poll-interval cannot be "15".*15s/],
  ['--auth password', 2, /--auth cannot be "password"/],
  ['--config typo.yaml', 2, /line 2: pollIntervall is unknown. Did you mean pollInterval\?/],
  ['serve --record new.jsonl', 1, /no kubeconfig.*--kubeconfig/],
  ['--demo --kubeconfig good', 2, /--demo shows no cluster/],
  ['--replay good', 1, /good is not a Rollcall recording/],
  ['--config huge.yaml', 1, /huge.yaml is over 1 MB/],
  ['--port postgres://me:MARKER@127.0.0.1/history', 2, /--port cannot be/],
  ['check', 3, /no kubeconfig.*--kubeconfig/],
  ['wait shop/orders --kubeconfig broken', 3, /broken, line 3/],
  ['check orders --kubeconfig good', 2, /NAMESPACE\/NAME/],
  ['check awya/shop/orders --kubeconfig good', 2, /Did you mean away\?/],
  ['copy-history', 2, /--database-url/],
  ['test-notify', 2, /no webhook/],
];

for (const [flags, code, line] of badStarts) {
  test(`rollcall ${flags} stops with one line`, () => expectRefusal(flags.split(' '), code, line));
}

test('a port in use stops the start before history is touched', async () => {
  const { server, port } = await holdPort();
  try {
    await expectRefusal(['--kubeconfig', 'good', '--port', String(port)], 1, new RegExp(`${port}.* in use.*--port`));
  } finally {
    server.close();
  }
});

test('--help and --version need nothing else to be right', async () => {
  const help = rollcall(['--help'], { ROLLCALL_PORT: 'wrong' });
  expect(await help.exit).toBe(0);
  expect(help.output).toContain('--temporal-address');
  expect(help.output).toContain('copy-history');
  const ofWait = rollcall(['wait', '--help']);
  expect(await ofWait.exit).toBe(0);
  expect(ofWait.output).toMatch(/--build.*Exit codes/s);
  expect(ofWait.output).not.toContain('--port');
  const version = rollcall(['check', '--version']);
  expect(await version.exit).toBe(0);
  expect(version.output).toMatch(/^\d+\.\d+\.\d+\n$/);
});

test('check cannot tell when the cluster is unreachable, and says why', async () => {
  const run = rollcall(['check', '--kubeconfig', 'good']);
  expect(await run.exit, run.output).toBe(3);
  expect(run.output).toMatch(/Cannot list WorkerDeployments in away: .*refused/i);
  expect(run.output).not.toContain('MARKER');
  expect(existsSync(join(home, 'data'))).toBe(false);
});

test('serves although the cluster is unreachable, and stops cleanly under an open stream', async () => {
  const run = rollcall(['--kubeconfig', 'good', '--port', '0', '--log-format', 'json']);
  await expect.poll(() => run.output, { timeout: 60_000 }).toContain('ready at');
  const url = run.output.match(/ready at ([^"]+)/)[1];

  expect((await fetch(`${url}/readyz`)).status).toBe(200);
  await expect.poll(async () => (await fetch(url)).text()).toMatch(/refused/i);
  const page = await fetch(url);
  const html = await page.text();
  expect(page.status).toBe(200);
  expect(html).toContain(`nonce="${page.headers.get('content-security-policy').match(/'nonce-(.+?)'/)[1]}"`);
  expect(html + run.output).not.toContain('MARKER');

  const stream = await fetch(`${url}/api/v1/stream`);
  expect(stream.headers.get('content-type')).toContain('text/event-stream');
  child.kill('SIGTERM');
  expect(await stream.text()).toContain('data:');
  expect(await run.exit).toBe(0);
  expect(run.output.split('\n').filter((line) => line && !line.startsWith('{"level"'))).toEqual([]);
});

test('with no kubeconfig at all it plays the demo, and touches no history', async () => {
  const run = rollcall([]);
  await expect.poll(() => run.output, { timeout: 60_000 }).toContain('ready at');
  const url = /ready at (\S+)/.exec(run.output)[1];
  expect((await (await fetch(`${url}/api/v1/status`)).json()).recording).toMatchObject({ demo: true });
  expect(await (await fetch(url)).text()).toContain('This is a recording');
  expect(existsSync(join(home, 'data'))).toBe(false);
});

test('it serves a page without loading the compiler, although next.config.ts is TypeScript', async () => {
  const run = rollcall([]);
  await expect.poll(() => run.output, { timeout: 60_000 }).toContain('ready at');
  expect((await fetch(/ready at (\S+)/.exec(run.output)[1])).status).toBe(200);
  // Only Linux lists the libraries of a process in a file.
  if (process.platform === 'linux') expect(readFileSync(`/proc/${child.pid}/maps`, 'utf8')).not.toContain('next-swc');
});

test('a webhook gets its message over HTTPS, once its certificate is trusted', async () => {
  const pair = await selfSigned('localhost');
  const chat = await startReceiver(pair);
  writeFileSync(join(home, 'ca.pem'), pair.cert);
  writeFileSync(join(home, 'chat.yaml'), `notify:\n  - url: ${chat.url}\n`);
  const doubting = rollcall(['test-notify', '--config', 'chat.yaml']);
  expect([await doubting.exit, chat.messages]).toEqual([1, []]);
  expect(doubting.output).toMatch(/certificate.*NODE_EXTRA_CA_CERTS/);
  expect(doubting.output).not.toContain(WEBHOOK_SECRET);
  const trusting = rollcall(['test-notify', '--config', 'chat.yaml'], { NODE_EXTRA_CA_CERTS: 'ca.pem' });
  expect(await trusting.exit, trusting.output).toBe(0);
  expect(chat.messages).toMatchObject([{ text: expect.stringContaining('This webhook works') }]);
});

test('only a live server posts to chat', async () => {
  const [silent, live] = [await startReceiver(), await startReceiver()];
  for (const [name, { url }] of Object.entries({ silent, live })) {
    writeFileSync(join(home, name), JSON.stringify({ pollInterval: '3s', notify: [{ url, severity: 'info' }] }));
  }
  const start = (...args: string[]) => rollcall([...args, '--config', 'silent']);
  const players = [start('--demo'), start('--replay', resolve('server/recording/demo.jsonl'))];
  const waiting = start('wait', 'shop/orders', '--kubeconfig', 'good');
  expect(await start('check', '--kubeconfig', 'good').exit).toBe(3);
  for (const run of players) await expect.poll(() => run.output, { timeout: 60_000 }).toContain('ready at');

  // It starts last, so the others have had as long as a message takes.
  rollcall(['--kubeconfig', 'good', '--config', 'live']);
  await expect.poll(() => live.messages, { timeout: 60_000 }).not.toEqual([]);
  expect(waiting.output).toMatch(/refused/i);
  expect(silent.messages).toEqual([]);
});
