import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { beforeEach, expect, test } from 'vitest';
import { defaultSettings } from '@/lib/settings/settings';
import { readCommandLine } from '../cli/command-line';
import { idleFlags, optionsOf } from '../cli/commands';
import { checkAddresses, loadConfig, readVariables } from './config';

let folder: string;
beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), 'rollcall-'));
  return () => rmSync(folder, { recursive: true });
});

function load(flags = '', env = {}, file = '') {
  const path = join(folder, 'rollcall.yaml');
  writeFileSync(path, file);
  const variables = readVariables({ ROLLCALL_CONFIG: path, ...env }, '/cwd');
  return loadConfig(readCommandLine(flags.split(' ').filter(Boolean), '/cwd').flags, variables);
}

test('has the documented defaults', () => {
  expect(load('serve')).toMatchObject({ host: '127.0.0.1', port: 3000, namespaces: [], settings: defaultSettings });
});

test('owner labels replace the default ones, in their order', () => {
  expect(load().ownerLabels).toEqual(['team', 'owner']);
  expect(load('--owner-label example.com/squad --owner-label App_1').ownerLabels).toEqual([
    'example.com/squad',
    'App_1',
  ]);
});

test('flags beat variables, which beat the file', () => {
  const file = 'port: 1\nnamespaces: [a, b]';
  const env = { ROLLCALL_PORT: '2', ROLLCALL_NAMESPACE: 'c, d' };
  expect(load('', {}, file)).toMatchObject({ port: 1, namespaces: ['a', 'b'] });
  expect(load('', env, file)).toMatchObject({ port: 2, namespaces: ['c', 'd'] });
  expect(load('--port 9 --port=3 --namespace e --namespace e', env, file)).toMatchObject({
    port: 3,
    namespaces: ['e'],
  });
  expect(load('', { ROLLCALL_PORT: 'tcp://127.0.0.1:80' }, file).port).toBe(1);
});

test('reads a file as Windows saves it, with paths relative to the file', () => {
  const lines = [
    '\ufeffport: "8080"',
    "gateFailureText: 'False'",
    'namespace: 010',
    'dataDir: data',
    'publicUrl:',
    'pollInterval: 1m30s',
    'ignoreTaskQueues: ["old-*"]',
    'connections:',
    '  - { hostPort: "temporal:7233", uiUrl: "https://ui.example/" }',
    'links:',
    '  - label: Logs',
    '    url: https://logs.example/{pod}',
    'runbooks:',
    '  NoActivePollers: https://wiki.example/pollers',
  ];
  expect(load('--kubeconfig k', {}, lines.join('\r\n'))).toMatchObject({
    port: 8080,
    namespaces: ['010'],
    dataDir: join(folder, 'data'),
    kubeconfig: resolve('/cwd/k'),
    publicUrl: null,
    gateFailureText: false,
    connections: [{ hostPort: 'temporal:7233', uiUrl: 'https://ui.example' }],
    settings: {
      pollIntervalMs: 90_000,
      ignoreTaskQueues: ['old-*'],
      links: [{ label: 'Logs', url: 'https://logs.example/{pod}' }],
      runbooks: { NoActivePollers: 'https://wiki.example/pollers' },
    },
  });
});

test('maps Temporal addresses, by cluster when there are several', () => {
  const { temporalAddresses: addresses } = load(
    '--temporal-address eu/t:7233=[::1]:1 --temporal-address dns:///t:7233=localhost:2',
  );
  expect(addresses).toEqual([
    { cluster: 'eu', from: 't:7233', to: '[::1]:1' },
    { cluster: null, from: 'dns:///t:7233', to: 'localhost:2' },
  ]);
  expect(() => checkAddresses(addresses, ['eu'])).not.toThrow();
  expect(() => checkAddresses(addresses, ['eu', 'us'])).toThrow('must name one');
  expect(() => checkAddresses(addresses, ['us'])).toThrow('names "eu"');
});

test('listens off loopback only when no login is asked for', () => {
  expect(() => load('--host 0.0.0.0')).toThrow('Add --auth none');
  expect(load('--host 0.0.0.0 --auth none').host).toBe('0.0.0.0');
  expect(load('--host [::1]').host).toBe('::1');
});

test.each([
  ['--prot 1', "unknown option '--prot'. Did you mean --port?"],
  ['--port 70000', '--port cannot be "70000"'],
  ['--kubeconfig --port 1', '--kubeconfig needs a value'],
  ['--poll-interval 15', 'a duration with its unit'],
  ['--poll-interval 0s', 'at least 1 s'],
  ['--owner-label team=shop', '--owner-label cannot be "team=shop". Give the key of one Kubernetes label'],
  ['--auth password', '--auth cannot be "password"'],
  ['--log-format jsno', 'Give auto, json or text. Did you mean json?'],
  ['--temporal-allow https://temporal.example', 'a host and port'],
  ['--database-url mysql://db/rollcall', 'must begin with postgres://'],
  ['--public-url example.com', 'begins with https://'],
  ['--temporal-address localhost:7233', 'FROM=TO'],
  ['--cluster-name a --context a --context b', 'a single cluster'],
  ['sevre', '"sevre" is not a command. Did you mean serve?'],
  ['serve now', '"now" is one word too many'],
  ['--json', 'serve has no --json'],
  ['check orders', 'Give NAMESPACE/NAME'],
  ['check a/b c/d', '"c/d" is one word too many'],
  ['check --build 1', 'check has no --build'],
  ['check --demo', 'check has no --demo'],
  ['wait', 'wait needs a WorkerDeployment'],
  ['wait a/b --emit-events', 'wait has no --emit-events'],
  ['wait a/b --timeout 10', '--timeout cannot be "10"'],
  ['wait a/b --image 1 --build 1-abcd', '--build and --image both name the target'],
  ['wait a/b --image shop/orders:', '--image cannot be "shop/orders:"'],
  ['check --soak 1m', 'check has no --soak'],
  ['--server http://127.0.0.1', 'serve has no --server'],
  ['check --server rollcall.example', '--server cannot be "rollcall.example"'],
  ['--ignore-rule NoActivePoller:a/b', '"NoActivePoller", which is not a rule. Did you mean NoActivePollers?'],
  ['--ignore-rule CrashLoopBackOff', 'Did you mean PodsCrashing?'],
  ['--ignore-rule zz*', 'which is not a rule. The dashboard'],
  ['--ignore-rule PodsCrashing:orders', 'Give RULE or RULE:NAMESPACE/NAME'],
])('refuses %s', (flags, message) => {
  expect(() => load(flags)).toThrow(message);
});

test('names the variable that is wrong', () => {
  expect(() => load('', { ROLLCALL_HOLD_TIME: 'soon' })).toThrow('ROLLCALL_HOLD_TIME cannot be "soon"');
});

test.each([
  ['port: 1\npoll-interval: 5s', 'line 2: poll-interval is unknown. Did you mean pollInterval?'],
  ['port: 1\n\nretention: 90', 'line 3: retention cannot be "90"'],
  ['namespaces:\n  - ok\n  - Not OK', 'line 3: namespaces cannot be "Not OK"'],
  ['port: [1, 2]', 'line 1: port must be a single value'],
  [
    'runbooks:\n  NoActivePoller: https://x.example',
    'line 2: NoActivePoller is unknown. Did you mean NoActivePollers?',
  ],
  ['links:\n  - label: a\n    url: not-a-url', 'line 3: url must begin with http'],
  ['connections:\n  - uiUrl: https://ui.example', 'line 2: hostPort has no value'],
  ['connections:\n  - hostPort: t:1\n  - hostPort: T:1', 'line 3: hostPort T:1 is listed twice'],
  ['connections:\n  - hostPort: t:1\n    certFile: a', 'line 3: certFile needs its key'],
  ['connections:\n  - hostPort: t:1\n    keyFile: a', 'line 3: keyFile needs its certificate'],
  ['connections:\n  - hostPort: t:1\n    tls: no\n    caFile: a', 'line 4: caFile needs TLS'],
  ['connections:\n  hostPort: t:1\n  tls: maybe', 'line 3: tls cannot be "maybe"'],
  ['connections:\n  - hostport: t:1', 'line 2: hostport is unknown. Did you mean hostPort?'],
  ['connections:\n  - hostPort: t:1\n    ca: a\n', 'line 3: ca is unknown'],
  ['port: 1\nlogLevel: warning', /line 2: logLevel cannot be "warning".* Did you mean warn\?/],
  ['tunnel: flase', /line 1: tunnel cannot be "flase".* Did you mean false\?/],
  ['retention: 7 days', 'Did you mean 7d?'],
  ['holdTime: 1 Min 30sec', 'Did you mean 1m30s?'],
  ['retention: 3 months', /or 90d\.$/],
  ['retention: 3M', /or 90d\.$/],
  [
    'port: 1\ntemporalAllow:\n  - *.tmprl.cloud:7233',
    'line 3: the settings file is not valid YAML (a value that begins with *',
  ],
  ['links: &a\n  - *a', 'line 2: links must hold "key: value" lines'],
  ['port: 1\nport: 2', 'line 2: the settings file is not valid YAML (Map keys must be unique)'],
  ['port: 1\nhost:\u00a0::1', 'line 2: the settings file is not valid YAML (a no-break space'],
  ['```yaml\nport: 1\n```', 'line 1: the settings file is not valid YAML (a Markdown fence'],
  ['port=1', 'must hold "key: value" lines'],
])('refuses the file %j', (file, message) => {
  expect(() => load('', {}, file)).toThrow(message);
});

test('reads our own access to Temporal and its links, with paths relative to the file', () => {
  const file = `
    connections:
      - { hostPort: "links:7233", uiUrl: "https://ui.example" }
      - { hostPort: "mtls:7233", serverName: t.internal, caFile: ca.pem, certFile: c.pem, keyFile: /keys/c.key }
      - { hostPort: "plain:7233", tls: "false", apiKeyFile: key }
    temporalAllowList: ["*.tmprl.cloud:7233", "mtls:*"]`;
  const { connections, temporalAllowList } = load('', {}, file);
  const none = {
    uiUrl: null,
    tls: null,
    serverName: null,
    caFile: null,
    certFile: null,
    keyFile: null,
    apiKeyFile: null,
  };
  expect(connections).toEqual([
    { ...none, hostPort: 'links:7233', uiUrl: 'https://ui.example' },
    {
      ...none,
      hostPort: 'mtls:7233',
      serverName: 't.internal',
      caFile: join(folder, 'ca.pem'),
      certFile: join(folder, 'c.pem'),
      keyFile: resolve('/keys/c.key'),
    },
    { ...none, hostPort: 'plain:7233', tls: false, apiKeyFile: join(folder, 'key') },
  ]);
  expect(temporalAllowList).toEqual(['*.tmprl.cloud:7233', 'mtls:*']);
});

test.each([
  'postgres://me:p%40ss@db:5432/rollcall?sslmode=verify-full',
  'postgresql://db/rollcall?user=me@example.com',
  'postgres://me@/rollcall?host=/run/postgresql',
  'postgres://[::1]:5432/rollcall',
])('takes the database URL %s as it is', (url) => {
  expect(load(`--database-url ${url}`).databaseUrl).toBe(url);
});

test.each([
  '--database-url mysql://me:MARKER@db/x',
  '--database-url postgres://me:MARKER#1@db/x',
  '--database-url postgres://me:12/MARKER@db/x',
  '--database-url postgres://me:MARKER@db:port/x',
  '--database-uri=postgres://me:MARKER@db/x',
  '--config --database-url=postgres://me:MARKER@db/x',
])('refuses %s without its password', (flags) => {
  expect(() => load(flags)).toThrow(/^(?!.*MARKER).*--database-ur/);
});

test('reads the same settings however they are spelled', () => {
  const plain = load(
    '',
    {},
    'port: 80\ntunnel: false\npollerTimeout: 90s\nretention: 7d\npublicUrl: https://r.example/a',
  );
  expect(plain).toMatchObject({ port: 80, settings: { pollerTimeoutMs: 90_000, retentionMs: 7 * 86_400_000 } });
  const json = { $schema: 'x', port: '80', tunnel: 'No', pollerTimeout: '1m30s', retention: '168h' };
  const spelled = JSON.stringify({ ...json, publicUrl: 'https://r.example/a/' }, null, 1).replaceAll('\n', '\r\n');
  expect(load('', {}, `\ufeff${spelled}`)).toEqual(plain);
  expect(load('', {}, Buffer.from(`\ufeff${spelled}`, 'utf16le'))).toEqual(plain);
});

test('reads a file of 1 MB, and refuses one byte more', () => {
  const file = 'port: 1\n#'.padEnd(2 ** 20, '-');
  expect(load('', {}, file).port).toBe(1);
  expect(() => load('', {}, `${file}-`)).toThrow('is over 1 MB');
});

test.each([
  ['lists', (before) => `[${Array(9).fill(before)}]`],
  ['merges', (before) => `{ <<: [${Array(9).fill(before)}] }`],
])('refuses runaway aliases in %s', (_, level) => {
  const levels = Array.from({ length: 30 }, (_, at) => `k${at + 1}: &k${at + 1} ${level(`*k${at}`)}`);
  expect(() => load('', {}, ['k0: &k0 { a: b }', ...levels].join('\n'))).toThrow(/line \d: .*Excessive alias count/);
});

test('follows aliases that are only many', () => {
  const more = Array.from({ length: 150 }, (_, at) => `  - { <<: *first, hostPort: "t${at}:1" }`);
  const file = ['connections:', '  - &first { hostPort: "t:1", caFile: ca.pem }', ...more].join('\n');
  expect(load('', {}, file).connections).toHaveLength(151);
});

test('reads a command, with flags on either side of it', () => {
  const request = (line) => readCommandLine(line.split(' '), '/cwd').request;
  expect(request('--context check check')).toEqual({
    command: 'check',
    named: null,
    json: false,
    timeoutMs: 180_000,
    server: null,
  });
  expect(request('--timeout 1m wait eu/shop/orders --build 1.0')).toEqual({
    command: 'wait',
    named: { cluster: 'eu', namespace: 'shop', name: 'orders' },
    build: '1.0',
    image: null,
    soakMs: null,
    failOnCritical: false,
    server: null,
    timeoutMs: 60_000,
  });
});

test('reads the rules to ignore from a flag, a variable or the file', () => {
  const ignoreRules = ['PodsCrashing', 'Source*:shop/*'];
  for (const config of [
    load('--ignore-rule PodsCrashing --ignore-rule Source*:shop/*'),
    load('', { ROLLCALL_IGNORE_RULE: ignoreRules.join() }),
    load('', {}, 'ignoreRules:\n  - PodsCrashing\n  - Source*:shop/*'),
  ]) {
    expect(config.settings).toMatchObject({ ignoreRules });
  }
});

test('check reads a token only with --server, and then tells which flags have no effect', () => {
  const read = (line) => {
    const { request, flags } = readCommandLine(line.split(' '), '/cwd');
    const variables = readVariables({ ROLLCALL_API_TOKEN: 'a'.repeat(16) }, '/cwd');
    return [loadConfig(flags, variables, optionsOf(request)).apiTokens.length, idleFlags(request, flags)];
  };
  expect(read('check --context a')).toEqual([0, []]);
  expect(read('check --context a --namespace b --server http://127.0.0.1')).toEqual([1, ['--context']]);
});

test("check shares the dashboard's environment, and ignores what is only for serving", () => {
  const env = { ROLLCALL_HOST: '0.0.0.0', ROLLCALL_DEMO: '1', ROLLCALL_EMIT_EVENTS: '1', ROLLCALL_HOLD_TIME: '5s' };
  expect(
    loadConfig({}, readVariables(env, '/cwd'), optionsOf(readCommandLine(['check'], '/cwd').request)),
  ).toMatchObject({
    demo: false,
    emitEvents: false,
    logLevel: 'warn',
    settings: { holdTimeMs: 5000 },
  });
});
