import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { parse } from 'yaml';
import { z } from 'zod';
import { StartupError } from '../startup-error';
import { loadConfig, readVariables } from './config';
import { settingsSchema } from './settings-file';

const read = (path) => readFileSync(new URL(`../../${path}`, import.meta.url), 'utf8');
const shipped = JSON.parse(read('settings.schema.json'));
const validator = z.fromJSONSchema(shipped);
const manual = read('docs/settings.md');
const folder = mkdtempSync(join(tmpdir(), 'rollcall-'));
afterAll(() => rmSync(folder, { recursive: true }));

function verdicts(file) {
  const path = join(folder, 'rollcall.yaml');
  writeFileSync(path, file);
  const schema = validator.safeParse(parse(file)).success;
  try {
    loadConfig({}, readVariables({ ROLLCALL_CONFIG: path }, folder));
    return { schema, reader: true };
  } catch (error) {
    if (!(error instanceof StartupError)) throw error;
    return { schema, reader: false };
  }
}

test('the shipped schema is current: npm run generate', () => {
  expect(shipped).toEqual(settingsSchema());
});

test.each([
  manual.match(/```yaml\n(.*?)```/s)[1],
  'port: 8080',
  'port: "8080"',
  'port:',
  'publicUrl: ""',
  'proxyHeader: ""',
  'connections: [{ hostPort: "t:7233", caFile: "" }]',
  'tunnel: "False"',
  'tunnel: off',
  'tunnel: 0',
  'holdTime: 0',
  'retention: 7d',
  'pollerTimeout: 1m30s',
  'publicUrl: https://r.example/',
  'namespace: shop',
  'namespaces: [shop, 10]',
  'context: arn:aws:eks:eu-west-1:1:cluster/prod',
  'logFormat: json',
  'databaseUrl: postgresql://db/rollcall',
  'temporalAllowList: ["*.tmprl.cloud:7233"]',
  'temporalAddresses: ["eu/t:7233=127.0.0.1:7233"]',
  'connections: { hostPort: "t:7233", tls: true }',
])('the schema and the reader take %j', (file) => {
  expect(verdicts(file)).toEqual({ schema: true, reader: true });
});

test.each([
  'prot: 1',
  'config: other.yaml',
  'port: 70000',
  'port: [1]',
  'tunnel: maybe',
  'retention: 90',
  'pollInterval: 5 min',
  'publicUrl: r.example',
  'publicUrl: https://r.example/?a',
  'namespaces: [Shop]',
  'dataDir: { a: b }',
  'logFormat: pretty',
  'databaseUrl: mysql://db/rollcall',
  'temporalAllow: https://temporal',
  'temporalAddress: localhost:7233',
  'connections: [{ uiUrl: "https://ui.example" }]',
  'connections: [{ hostPort: "t:7233", apiKey: a }]',
  'links: [{ label: Logs }]',
  'runbooks: { NoPollers: "https://wiki.example" }',
])('the schema and the reader refuse %j', (file) => {
  expect(verdicts(file)).toEqual({ schema: false, reader: false });
});
