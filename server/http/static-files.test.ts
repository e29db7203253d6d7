import { once } from 'node:events';
import { rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { scratchFolder } from '../monitor/testing/rig';
import { withStaticFiles } from './static-files';

async function start() {
  const folder = scratchFolder();
  for (const name of ['a.js', 'a.js.map']) writeFileSync(join(folder, name), 'alert(1)');
  const server = createServer(withStaticFiles(folder, async (_, response) => void response.end('Next')));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  const ask = (name, encoding = 'gzip, br') =>
    fetch(`http://127.0.0.1:${server.address().port}/_next/static/chunks/${name}`, {
      headers: { 'Accept-Encoding': encoding },
    });
  return { folder, ask };
}

test('a script is compressed once, and may be cached for good', async () => {
  const { folder, ask } = await start();
  await ask('a.js');
  rmSync(join(folder, 'a.js'));
  const response = await ask('a.js');
  expect(await response.text()).toBe('alert(1)');
  expect(Object.fromEntries(response.headers)).toMatchObject({
    'content-encoding': 'gzip',
    'content-type': expect.stringContaining('javascript'),
    'cache-control': expect.stringContaining('immutable'),
  });
});

test.each([
  ['b.js', 'gzip'],
  ['a.js.map', 'gzip'],
  ['a.js', 'identity'],
  ['a.js', 'gzip;q=0'],
])('%s for a client that accepts %s is left to Next', async (name, encoding) => {
  const { ask } = await start();
  expect(await (await ask(name, encoding)).text()).toBe('Next');
});
