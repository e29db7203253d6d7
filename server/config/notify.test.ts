import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratchFolder } from '../monitor/testing/rig';
import { loadConfig, readVariables } from './config';
import { readUrlFile } from './notify';
import { options } from './options';

const url = 'https://chat.test/hooks/MARKER';

function load(yaml, saved = url, used = options) {
  const folder = scratchFolder();
  writeFileSync(join(folder, 'rollcall.yaml'), yaml);
  writeFileSync(join(folder, 'hook'), saved);
  mkdirSync(join(folder, 'folder'));
  return loadConfig({}, readVariables({ ROLLCALL_CONFIG: 'rollcall.yaml' }, folder), used).notify;
}

test('an entry has its defaults, and a lone value is a list of one', () => {
  const defaults = {
    url,
    urlFile: null,
    format: 'slack',
    severity: 'critical',
    owners: [],
    namespaces: [],
    rollouts: false,
  };
  expect(load(`notify:\n  url: ${url}\n  format:\n  owners:\n`)).toEqual([defaults]);
  expect(
    load(`notify: [{url: "${url}", format: json, severity: warning, owners: a, namespaces: [eu/b-*], rollouts: yes}]`),
  ).toEqual([
    { ...defaults, format: 'json', severity: 'warning', owners: ['a'], namespaces: ['eu/b-*'], rollouts: true },
  ]);
});

test.each([
  ['- format: json', 'line 3: notify has an entry with no webhook'],
  ['-', 'notify has no value'],
  [`- ${url}`, 'line 3: notify must hold "key: value" lines'],
  [`- {url:${url}}`, 'line 3: notify has a URL in place of a key'],
  [`- URL: ${url}`, 'line 3: URL is unknown. Did you mean url?'],
  ['- url: chat.test/hooks/MARKER', 'line 3: url must be one URL'],
  [`- url: ${url} ${url}`, 'line 3: url must be one URL'],
  [`- url: [${url}]`, 'line 3: url must be a single value'],
  [`- urlFile: ${url}`, 'line 3: urlFile holds a URL. Give that under url.'],
  ['- urlFile: chat.test/hooks/MARKER', 'line 3: urlFile names a file that does not exist.'],
  ['- urlFile: folder', 'line 3: urlFile names something that is not a file.'],
  ['- urlFile: rollcall.yaml', 'line 3: urlFile names a file that must hold one URL'],
  [`- url: ${url}\n    urlFile: hook`, 'line 4: urlFile cannot be combined with url'],
  [`- url: ${url}\n    format: slak`, 'line 4: format cannot be "slak". Give slack or json. Did you mean slack?'],
  [`- url: ${url}\n    severity: high`, 'line 4: severity cannot be "high"'],
  [`- url: ${url}\n    owners: a, b`, 'line 4: owners cannot be "a, b"'],
  [`- url: ${url}\n    owners: [${url}]`, 'line 4: owners holds a URL'],
  [`- url: ${url}\n    namespaces: [Shop]`, 'line 4: namespaces cannot be "Shop"'],
  [`- url: ${url}\n    rollouts: maybe`, 'line 4: rollouts cannot be "maybe"'],
  [`- url: "${url}`, 'is not valid YAML'],
])('%s stops the start, and the error keeps the secret', (entry, words) => {
  const start = () => load(`notify:\n  - urlFile: hook\n  ${entry}\n`);
  expect(start).toThrow(words);
  expect(start).not.toThrow('MARKER');
});

test.each([`${url}\n`, `\ufeff${url}\r\n\r\n`, `  "${url}" \r\n`, Buffer.from(`\ufeff${url}\r\n`, 'utf16le')])(
  'a urlFile is read as people save it: %j',
  (saved) => {
    expect(readUrlFile(load('notify: {urlFile: hook}', saved)[0].urlFile)).toEqual({ url });
  },
);

test('a command that sends nothing does not need the file', () => {
  expect(() => load('notify: {urlFile: hook}', '\n')).toThrow('names a file that is empty');
  expect(load('notify: {urlFile: absent}', '', { config: options.config })).toEqual([]);
});
