import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { beforeEach, expect, test } from 'vitest';
import { stringify } from 'yaml';
import { findTargets } from './kubeconfig';

let home: string;
beforeEach(() => {
  home = mkdtempSync(join(tmpdir(), 'rollcall-'));
  return () => rmSync(home, { recursive: true });
});

function write(name, content) {
  const path = join(home, name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
  return path;
}

const kubeconfig = (names, server = 'http://127.0.0.1:1', user = {}) =>
  stringify({
    'current-context': names[0],
    contexts: names.map((name) => ({ name, context: { cluster: 'c', user: 'u' } })),
    clusters: [{ name: 'c', cluster: { server } }],
    users: [{ name: 'u', user }],
  });

const find = (choice = {}, env = {}) =>
  findTargets(
    { kubeconfig: null, contexts: [], clusterName: null, ...choice },
    { env, home, serviceAccount: join(home, 'account') },
  );

test('prefers the flag, then KUBECONFIG, then the home folder, then the pod, and never guesses', () => {
  expect(find()).toBeNull();
  const env = { KUBERNETES_SERVICE_HOST: '::1', KUBERNETES_SERVICE_PORT: '6443' };
  write('account/token', 't');
  expect(find({}, env)).toMatchObject([{ name: 'local', context: null, server: 'https://[::1]:6443' }]);
  write('.kube/config', kubeconfig(['home']));
  expect(find({}, env)[0].name).toBe('home');
  const listed = { ...env, KUBECONFIG: write('listed', kubeconfig(['listed'])) };
  expect(find({}, listed)[0].name).toBe('listed');
  expect(find({ kubeconfig: write('flag', kubeconfig(['flag'])) }, listed)[0].name).toBe('flag');
});

test('merges files so that the first wins, with paths relative to each', () => {
  const tokenFile = write('first/token', 't');
  const first = write('first/config', kubeconfig(['a'], 'http://me:pw@127.0.0.1:1/k8s/', { tokenFile: 'token' }));
  const env = { KUBECONFIG: [join(home, 'missing'), first, write('second', kubeconfig(['b']))].join(delimiter) };
  expect(find({}, env)).toMatchObject([{ name: 'a' }]);
  expect(find({ contexts: ['b'] }, env)).toMatchObject([{ server: 'http://127.0.0.1:1/k8s', user: { tokenFile } }]);
});

test('makes cluster names safe for URLs, and refuses two that collide', () => {
  const contexts = ['arn:aws:eks:eu-west-1:1234:cluster/prod', 'me@kind', 'me/kind'];
  const file = write('config', kubeconfig(contexts));
  expect(find({ kubeconfig: file, contexts: contexts.slice(0, 2) }).map(({ name }) => name)).toEqual([
    'arn-aws-eks-eu-west-1-1234-cluster-prod',
    'me-kind',
  ]);
  expect(find({ kubeconfig: file, clusterName: 'prod' })).toMatchObject([{ name: 'prod', context: contexts[0] }]);
  expect(() => find({ kubeconfig: file, contexts })).toThrow('would both be "me-kind"');
});

test('reads the UTF-16 that PowerShell writes', () => {
  const file = write('config', Buffer.from(`\ufeff${kubeconfig(['a']).replaceAll('\n', '\r\n')}`, 'utf16le'));
  expect(find({ kubeconfig: file })[0].name).toBe('a');
});

test.each([
  ['users:\n- name: u\n  user:\n    token: "MARKER\n', /line \d: the kubeconfig is not valid YAML/],
  ['users:\n- name: u\n  user:\n    token: [MARKER]\n', /line 4: users.0.user.token is missing or of the wrong type/],
  ['token: *MARKER', /not valid YAML/],
  ['MARKER', /this is not a kubeconfig/],
  ['', /no contexts/],
  [kubeconfig(['a'], 'MARKER'), /no server URL/],
  [kubeconfig(['a'], undefined, { 'client-key': 'gone.key' }), /gone.key, which cannot be read/],
  [kubeconfig(['a']).replace('current-context: a', ''), /no current context.*one of: a/],
])('names the fault of broken file %# without quoting it', (content, message) => {
  const attempt = () => find({ kubeconfig: write('config', content) });
  expect(attempt).toThrow(message);
  expect(attempt).not.toThrow('MARKER');
});

test('a named source that is missing is an error, not the lack of a kubeconfig', () => {
  expect(() => find({}, { KUBECONFIG: join(home, 'missing') })).toThrow('KUBECONFIG names');
  expect(() => find({ contexts: ['prod'] })).toThrow('no kubeconfig to hold context "prod"');
});
