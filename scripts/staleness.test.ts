import { mkdirSync, mkdtempSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { beforeEach, expect, test } from 'vitest';
import { isInstalled } from './dependencies.js';
import { chooseBasePath, hashInputs } from './outputs.js';

let folder: string;
beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), 'rollcall-'));
  return () => rmSync(folder, { recursive: true });
});

function write(path, value) {
  mkdirSync(dirname(join(folder, path)), { recursive: true });
  writeFileSync(join(folder, path), JSON.stringify(value));
}

test('dependencies are installed only while they match the lock file', () => {
  const lock = (packages) => write('package-lock.json', { packages: { '': {}, ...packages } });
  lock({ a: { version: '1' }, otherPlatform: { version: '1', optional: true } });
  expect(isInstalled(folder)).toBe(false);
  write('node_modules/.package-lock.json', { packages: { a: { version: '1' } } });
  expect(isInstalled(folder)).toBe(true);
  lock({ a: { version: '2' } });
  expect(isInstalled(folder)).toBe(false);
  lock({ a: { version: '1' }, tool: { version: '1', dev: true } });
  expect(isInstalled(folder)).toBe(false);
});

test('a build goes stale when a source changes or moves, and not for a test', () => {
  const hash = () => hashInputs(folder, ['lib', 'missing']);
  write('lib/deep/a.ts', 1);
  const first = hash();
  write('lib/deep/a.test.ts', 1);
  expect(hash()).toBe(first);
  write('lib/deep/a.ts', 2);
  const second = hash();
  renameSync(join(folder, 'lib/deep/a.ts'), join(folder, 'lib/deep/b.ts'));
  expect(new Set([first, second, hash()]).size).toBe(3);
});

test.each([
  [undefined, '/ops', '/ops'],
  [' ', '/ops', '/ops'],
  ['/', '/ops', ''],
  ['other/', '/ops', '/other'],
  [undefined, undefined, ''],
])('with the base path %j, after a build for %j, it builds for %j', (given, kept, path) => {
  expect(chooseBasePath(given, kept)).toBe(path);
});
