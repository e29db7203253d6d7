import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { parseBasePath } from '@/scripts/outputs.js';
import { readSite } from './site';

function read(basePath, publicUrl, variable, mode = 'oidc', warn = expect.unreachable) {
  const folder = mkdtempSync(join(tmpdir(), 'rollcall-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  mkdirSync(join(folder, '.next'));
  writeFileSync(join(folder, '.next', 'routes-manifest.json'), JSON.stringify({ basePath }));
  return readSite({ publicUrl, auth: { mode } }, folder, variable, warn).basePath;
}

test.each([
  ['', null, undefined],
  ['', 'https://ops.example', '/'],
  ['/rollcall', null, ''],
  ['/rollcall', 'https://ops.example/rollcall', 'rollcall/'],
])('takes the base path "%s" from the build, with %s and %s', (basePath, publicUrl, variable) => {
  expect(read(basePath, publicUrl, variable)).toBe(basePath);
});

test.each([
  ['', 'https://ops.example/rollcall', undefined, /--public-url .* under \/rollcall, .* at the root.*=\/rollcall\.$/],
  ['/rollcall', 'https://ops.example', undefined, /--public-url .* at the root, .* under \/rollcall.*=\/\.$/],
  ['/rollcall', null, '/other', /^ROLLCALL_BASE_PATH puts Rollcall under \/other/],
])('refuses a build for "%s" with %s and %s', (basePath, publicUrl, variable, message) => {
  expect(() => read(basePath, publicUrl, variable)).toThrow(message);
});

test('without sign-in, a root build only warns of a path in --public-url', () => {
  const warnings = [];
  expect(read('', 'https://ops.example/rollcall', undefined, 'none', (text) => warnings.push(text))).toBe('');
  expect(warnings).toEqual([expect.stringContaining('ROLLCALL_BASE_PATH=/rollcall')]);
});

test.each([
  ['/', ''],
  ['rollcall/', '/rollcall'],
  [' /ops/roll-call ', '/ops/roll-call'],
  ['https://ops.example/rollcall', null],
  ['//ops.example', null],
  ['/a/../b', null],
  ['/a b', null],
  ['/metrics', null],
])('the build reads the base path "%s" as %j', (text, path) => {
  expect(parseBasePath(text)).toBe(path);
});
