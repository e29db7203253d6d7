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

test("the namespace is the context's, or the pod's own", () => {
  const env = { KUBERNETES_SERVICE_HOST: '127.0.0.1' };
  write('account/token', 't');
  write('account/namespace', 'watchers\n');
  expect(find({}, env)[0].namespace).toBe('watchers');
  expect(find({ kubeconfig: write('none', kubeconfig(['a'])) }, env)[0].namespace).toBeNull();
  const named = kubeconfig(['a']).replace('user: u', 'user: u\n      namespace: shop');
  expect(find({ kubeconfig: write('named', named) }, env)[0].namespace).toBe('shop');
});

test('a plugin with a path is beside its file, and one without is left to PATH', () => {
  const commandOf = (command) =>
    find({ kubeconfig: write('kube/config', kubeconfig(['a'], undefined, { exec: { command } })) })[0].user.exec
      .command;
  expect([commandOf('./bin/login'), commandOf('aws')]).toEqual([join(home, 'kube/bin/login'), 'aws']);
});

test.each([
  ['https://k8s.corp.example', { HTTPS_PROXY: 'proxy.example:3128' }, 'http://proxy.example:3128'],
  ['https://k8s.corp.example', { https_proxy: 'socks5://proxy.example' }, 'socks5://proxy.example'],
  ['https://k8s.corp.example', { HTTP_PROXY: 'http://p' }, null],
  ['https://k8s.corp.example', { HTTPS_PROXY: 'http://p', NO_PROXY: 'other, .corp.example' }, null],
  ['https://k8s.corp.example', { HTTPS_PROXY: 'http://p', no_proxy: 'corp.example:443' }, null],
  ['https://k8s.corp.example', { HTTPS_PROXY: 'http://p', NO_PROXY: 'orp.example,corp.example:6443' }, 'http://p'],
  ['https://192.0.2.7:6443', { HTTPS_PROXY: 'http://p', NO_PROXY: '192.0.2.0/24' }, null],
  ['https://192.0.2.7:6443', { HTTPS_PROXY: 'http://p', NO_PROXY: '192.0.2.0/99' }, 'http://p'],
  ['https://127.0.0.1:6443', { HTTPS_PROXY: 'http://p' }, null],
  ['https://[::1]:6443', { HTTPS_PROXY: 'http://p' }, null],
])('the proxy for %s under %o is %s', (server, env, proxy) => {
  expect(find({ kubeconfig: write('config', kubeconfig(['a'], server)) }, env)[0].cluster['proxy-url']).toBe(proxy);
});

test('reads the UTF-16 that PowerShell writes', () => {
  const file = write('config', Buffer.from(`\ufeff${kubeconfig(['a']).replaceAll('\n', '\r\n')}`, 'utf16le'));
  expect(find({ kubeconfig: file })[0].name).toBe('a');
});

test.each([
  ['users:\n- name: u\n  user:\n    token: "MARKER\n', /line \d: the kubeconfig is not valid YAML/],
  ['users:\n- name: u\n  user:\n    token: [MARKER]\n', /line 4: users.0.user.token is missing or of the wrong type/],
  ['token: *MARKER', /line 1: .*not valid YAML/],
  ['token: |MARKER\n  a', /line 1: .*not valid YAML/],
  ['token: !MARKER!a b', /line 1: .*not valid YAML/],
  ['token: "a" MARKER', /line 1: .*not valid YAML/],
  ['token: MARKER\ntoken: MARKER', /line 2: .*keys must be unique/],
  ['MARKER', /this is not a kubeconfig/],
  ['', /no contexts/],
  [kubeconfig(['a'], 'MARKER'), /no server URL/],
  [
    kubeconfig(['a']).replace('server:', 'proxy-url: ftp://me:MARKER@p\n      server:'),
    /proxy-url that is not an http/,
  ],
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
