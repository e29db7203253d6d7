import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { UsageError } from '../startup-error';
import { loadConfig, readVariables } from './config';

const folder = mkdtempSync(join(tmpdir(), 'rollcall-'));
afterAll(() => rmSync(folder, { recursive: true }));

const proxy = { ROLLCALL_AUTH: 'proxy', ROLLCALL_TRUSTED_PROXY: '::1' };
const oidc = { ROLLCALL_AUTH: 'oidc', ROLLCALL_OIDC_ISSUER: 'https://id.example', ROLLCALL_OIDC_CLIENT_ID: 'a' };

function load(file, variables = proxy) {
  const path = join(folder, 'rollcall.yaml');
  writeFileSync(path, file);
  return loadConfig({}, readVariables({ ROLLCALL_CONFIG: path, ...variables }, folder)).auth.access;
}

const sound = 'access:\n  - groups: [sre, 007]\n    namespaces: "*"\n';
const file = `${sound}  - emails: Kim@Example.com\n    namespaces:\n      - shop-*\n      - prod/pay\n`;

test.each([
  ['as written', file],
  ['from Windows', `\uFEFF${file.replaceAll('\n', '\r\n')}`],
  ['with no closing newline', file.trimEnd()],
])('reads the entries %s', (_, text) => {
  expect(load(text)).toEqual([
    { groups: ['sre', '007'], emails: [], namespaces: ['*'] },
    { groups: [], emails: ['kim@example.com'], namespaces: ['shop-*', 'prod/pay'] },
  ]);
});

test('is null when left out, and with OIDC stands in for the allow-list', () => {
  expect(load('port: 80')).toBeNull();
  expect(load('access: { groups: "CN=sre,DC=corp", namespaces: shop }', oidc)[0].groups).toEqual(['CN=sre,DC=corp']);
});

test.each([
  ['  - namespaces: [shop]', 'line 4: access has an entry that matches nobody'],
  ['  - groups: [dev]', 'line 4: access has an entry that shows nothing'],
  ['  - groups: [dev]\n    namespaces: []', 'line 4: access has an entry that shows nothing'],
  ['  - groups: [dev]\n    namespace: shop', 'line 5: namespace is unknown. Did you mean namespaces?'],
  ['  - groups: [dev]\n    namespaces:\n      - shop\n      - Pay', 'line 7: namespaces cannot be "Pay"'],
  ['  - groups: [dev]\n    namespaces: prod/shop/orders', 'line 5: namespaces cannot be "prod/shop/orders"'],
  ['  - groups: [dev]\n    namespaces: shop, pay', 'line 5: namespaces cannot be "shop, pay"'],
  ['  - groups: [dev]\n    namespaces: prod/', 'line 5: namespaces cannot be "prod/"'],
  ['  - namespaces: shop\n    emails: "*@example.com"', 'line 5: emails cannot be "*@example.com"'],
  ['  - namespaces: shop\n    groups: dev, ops', 'line 5: groups holds a comma'],
  ['  - namespaces: shop\n    groups: [""]', 'line 5: groups has no value'],
  ['  - dev', 'line 4: access must hold "key: value" lines'],
])('refuses %j', (entry, message) => {
  expect(() => load(sound + entry)).toThrow(UsageError);
  expect(() => load(sound + entry)).toThrow(message);
});

test.each(['access: []', 'access:\n  # - groups: [sre]'])('%j does not open everything', (text) => {
  expect(() => load(text)).toThrow('line 1: access has no entry');
});

test.each([{}, { ROLLCALL_AUTH: 'none' }])('needs a sign-in, and refuses %j', (variables) => {
  expect(() => load(sound, variables)).toThrow('line 1: access needs people to sign in');
});
