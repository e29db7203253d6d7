// What the lab does with a user's binaries, shown with scripts in their place.
import { once } from 'node:events';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join, relative } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { test as base, expect } from '@playwright/test';
import type { TimelineEvent } from '@/lib/views';
import { rolloutConditions } from './lab/controller/status';
import { freePort, Sandbox } from './lab/host/sandbox';
import { readOptions } from './lab/options';
import { type RealPrograms, startRealPrograms } from './lab/real/programs';
import { mismatches, type TemporalStep } from './lab/real/temporal-steps';

const test = base.extend<{ sandbox: Sandbox }>({
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads the fixtures from this pattern.
  sandbox: async ({}, use) => {
    const sandbox = new Sandbox();
    await use(sandbox);
    await sandbox.close();
  },
});

const refusal = /runs them only in a private network/;

function program(sandbox: Sandbox, code: string, mode = 0o700): string {
  const file = join(sandbox.dir, `program-${mode}.mjs`);
  writeFileSync(file, `#!${process.execPath}\nimport fs from 'node:fs';\nfs.writeFileSync('ran', '');\n${code}`, {
    mode,
  });
  return file;
}

async function serve(text: string): Promise<number> {
  const server = createServer((_, response) => response.end(text)).unref();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return (server.address() as AddressInfo).port;
}

function start(sandbox: Sandbox, controller: string, kubePort: number, temporalPort: number): Promise<RealPrograms> {
  const cluster = { kube: { url: `https://127.0.0.1:${kubePort}` }, kubeconfig: 'lab', tls: { cert: '', key: '' } };
  return startRealPrograms(sandbox, cluster, `127.0.0.1:${temporalPort}`, { controller });
}

/** On a machine that forbids private networks, all that can be checked is that the program never ran. */
function wasRefused(sandbox: Sandbox, outcome: unknown): boolean {
  if (!refusal.test(String(outcome))) return false;
  expect(existsSync(join(sandbox.dir, 'ran'))).toBe(false);
  test.info().annotations.push({ type: 'refused', description: String(outcome) });
  return true;
}

test('a real program reaches only the lab, nothing reaches it, and its end is reported', async ({ sandbox }) => {
  const ports = [await serve('kubernetes'), await serve('temporal'), await serve('another')] as const;
  const webhookPort = await freePort();
  const controller = program(
    sandbox,
    `const { createServer } = await import('node:http');
    const { networkInterfaces } = await import('node:os');
    const ask = (port) => fetch('http://127.0.0.1:' + port).then((reply) => reply.text(), () => null);
    const replies = await Promise.all([${ports}].map(ask));
    fs.writeFileSync('seen', JSON.stringify({ replies, interfaces: Object.keys(networkInterfaces()) }));
    for (const port of [${webhookPort}, 8081]) createServer((_, response) => response.end()).listen(port, '127.0.0.1');
    setInterval(() => fs.existsSync('end') && (console.error('lost the lease'), process.exit(3)), 50);`,
  );
  const outcome = await start(sandbox, controller, ports[0], ports[1]).catch(String);
  if (wasRefused(sandbox, outcome)) return;
  if (typeof outcome === 'string') throw new Error(outcome);

  expect(JSON.parse(readFileSync(join(sandbox.dir, 'seen'), 'utf8'))).toEqual({
    replies: ['kubernetes', 'temporal', null],
    interfaces: ['lo'],
  });
  await expect(fetch(`http://127.0.0.1:${webhookPort}`)).rejects.toMatchObject({ cause: { code: 'ECONNREFUSED' } });
  writeFileSync(join(sandbox.dir, 'end'), '');
  expect((await outcome.ended).message).toMatch(/^The controller .* ended with exit code 3\n.*lost the lease$/s);
});

test('a real program that ends while it starts is named, with its last words', async ({ sandbox }) => {
  const controller = program(sandbox, `console.error('unknown flag'); process.exit(2);`);
  const outcome = await start(sandbox, controller, await serve(''), await serve('')).catch(String);
  if (wasRefused(sandbox, outcome)) return;
  expect(outcome).toContain(`The controller (${controller}) ended with exit code 2\nunknown flag`);
});

test('a real program is never run where it cannot be confined', async ({ sandbox }) => {
  const { PATH } = process.env;
  const controller = program(sandbox, '');
  const ports = [await serve(''), await serve('')] as const;
  try {
    process.env.PATH = sandbox.dir;
    await expect(start(sandbox, controller, ...ports)).rejects.toThrow(/private network.*unshare is not on PATH/);
    writeFileSync(join(sandbox.dir, 'unshare'), '#!/bin/sh\necho Operation not permitted\nexit 1', { mode: 0o700 });
    writeFileSync(join(sandbox.dir, 'ip'), '', { mode: 0o700 });
    await expect(start(sandbox, controller, ...ports)).rejects.toThrow(/private network.*Operation not permitted/);
  } finally {
    process.env.PATH = PATH;
  }
  expect(existsSync(join(sandbox.dir, 'ran'))).toBe(false);
});

test("the lab's options name what is wrong with them", ({ sandbox }) => {
  const [file, plain] = [program(sandbox, ''), program(sandbox, '', 0o600)];
  const cases: [string[], string][] = [
    [['--controller', 'absent'], '--controller: there is no file "absent"'],
    [['--controller='], '--controller: there is no file ""'],
    [['--controller', plain], `--controller: ${plain} is not an executable file`],
    [['--controller', file, '--keda', sandbox.dir], `--keda: ${sandbox.dir} is not an executable file`],
    [['--keda', file], '--keda needs --controller'],
    [['--soak', '40'], '--soak needs --controller'],
    [['--controller', file, '--soak', '0'], '--soak needs a number of rollouts'],
    [['--controller', file, '--soak', '40', '--bare'], '--soak needs the dashboard'],
  ];
  for (const [argv, message] of cases) expect(() => readOptions(argv)).toThrow(message);
  expect(readOptions(['--controller', relative('.', file), '--', '--keda', 'x'])).toMatchObject({
    real: { controller: file, keda: undefined },
    dashboardFlags: ['--keda', 'x'],
  });
});

test('the soak finds a step that is invented, repeated, missing or late', () => {
  const steps: TemporalStep[] = [
    { kind: 'current', buildId: 'v1', at: 10_400 },
    { kind: 'draining', buildId: 'v1', at: 20_400 },
  ];
  const event = (kind: TimelineEvent['kind'], at: number): TimelineEvent => {
    return { kind, at: new Date(at).toISOString(), buildId: 'v1', summary: kind, summaryMarks: [], approximate: false };
  };
  const [current, draining] = [event('current', 10_000), event('draining', 20_400)];
  expect(mismatches(steps, [event('pending', 0), current, draining])).toEqual([]);
  expect(mismatches(steps, [event('ramping', 9000), current, { ...current }, event('draining', 21_400)])).toEqual([
    '1970-01-01T00:00:09.000Z only in the timeline: ramping',
    '1970-01-01T00:00:10.000Z only in the timeline: current',
    '1970-01-01T00:00:20.400Z only in Temporal: v1 draining',
    '1970-01-01T00:00:21.400Z only in the timeline: draining',
  ]);
});

test('during a rollout, the scripted controller writes the conditions that the real one was recorded to write', () => {
  const recording = gunzipSync(readFileSync('server/recording/real-programs.jsonl.gz')).toString();
  const [buildID = ''] = /5\.7\.0-\w{4}/.exec(recording) ?? [];
  const messages = ['NotRegistered', 'Inactive', 'Ramping']
    .flatMap((status) => rolloutConditions({ targetVersion: { buildID, status } }, []))
    .map(({ message }) => JSON.stringify(message));
  expect(messages).toHaveLength(9);
  expect(messages.filter((message) => !recording.includes(message))).toEqual([]);
});
