import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { beforeEach, expect, test } from 'vitest';
import { defaultSettings } from '@/lib/settings';
import { readFlags, readVariables } from './command-line';
import { checkAddresses, loadConfig } from './load-config';

let folder: string;
beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), 'rollcall-'));
  return () => rmSync(folder, { recursive: true });
});

function load(flags = '', env = {}, file = '') {
  const path = join(folder, 'rollcall.yaml');
  writeFileSync(path, file);
  const variables = readVariables({ ROLLCALL_CONFIG: path, ...env }, '/cwd');
  return loadConfig(readFlags(flags.split(' ').filter(Boolean), '/cwd'), variables);
}

test('has the documented defaults', () => {
  expect(load('serve')).toMatchObject({ host: '127.0.0.1', port: 3000, namespaces: [], settings: defaultSettings });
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
    temporal: { gateFailureText: false, uiUrls: new Map([['temporal:7233', 'https://ui.example']]) },
    settings: {
      pollIntervalMs: 90_000,
      ignoreTaskQueues: ['old-*'],
      links: [{ label: 'Logs', url: 'https://logs.example/{pod}' }],
      runbooks: { NoActivePollers: 'https://wiki.example/pollers' },
    },
  });
});

test('maps Temporal addresses, by cluster when there are several', () => {
  const { addresses } = load(
    '--temporal-address eu/t:7233=[::1]:1 --temporal-address dns:///t:7233=localhost:2',
  ).temporal;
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
  ['--auth oidc', '--auth cannot be "oidc"'],
  ['--public-url example.com', 'begins with https://'],
  ['--temporal-address localhost:7233', 'FROM=TO'],
  ['--cluster-name a --context a --context b', 'a single cluster'],
  ['sevre', '"sevre" is not a command'],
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
  ['port: 1\nport: 2', 'line 2: the settings file is not valid YAML (a key is set twice)'],
  ['port: 1\nhost:\u00a0::1', 'line 2: the settings file is not valid YAML (a no-break space'],
  ['```yaml\nport: 1\n```', 'line 1: the settings file is not valid YAML (a Markdown fence'],
  ['port=1', 'must hold "key: value" lines'],
])('refuses the file %j', (file, message) => {
  expect(() => load('', {}, file)).toThrow(message);
});
