import { afterEach, expect, test, vi } from 'vitest';
import { createLog } from './log';

afterEach(() => vi.unstubAllEnvs());

function logged(write, { format = 'auto', level = 'info', inCluster = false, isTTY = false } = {}) {
  vi.stubEnv('KUBERNETES_SERVICE_HOST', inCluster ? '127.0.0.1' : undefined);
  const lines = [];
  write(createLog({ logFormat: format, logLevel: level }, { isTTY, write: (line) => lines.push(line) }));
  return lines.join('');
}

const ready = (log) => log.info({ port: 1 }, 'Ready');

test.each([{ inCluster: true }, { format: 'json', isTTY: true }])('is JSON with %j', (where) => {
  expect(JSON.parse(logged(ready, where))).toEqual({ level: 'info', time: expect.any(String), port: 1, msg: 'Ready' });
});

test.each([{}, { inCluster: true, isTTY: true }, { inCluster: true, format: 'text' }])('is text with %j', (where) => {
  expect(logged(ready, where)).toMatch(/^\S+Z INFO {2}Ready port=1\n$/);
});

test('leaves out what is below its level', () => {
  expect(logged(ready, { level: 'warn' })).toBe('');
  expect(logged((log) => log.debug('Detail'), { level: 'debug' })).toContain('DEBUG Detail');
});

test.each(['json', 'text'])('as %s, it holds no password of a URL', (format) => {
  const err = new Error('postgres://me:MARKER"@MARKER@db/history is away');
  const line = logged((log) => log.error({ err }, err.message), { format });
  expect(line).toContain('postgres://me:***@db/history');
  expect(line).not.toContain('MARKER');
});

test('as text, it holds no control code', () => {
  const text = 'a\u001b[2Jb\u009bc';
  expect(logged((log) => log.error({ err: new Error(text), text }, text))).not.toMatch(/(?!\n)\p{Cc}/u);
});
