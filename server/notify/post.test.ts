import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { startReceiver, WEBHOOK_SECRET } from '@/e2e/support/webhook';
import { testMessage } from '@/lib/notify/messages';
import { testNotify } from '../cli/test-notify';
import { scratchFolder } from '../monitor/testing/rig';
import { post } from './post';

const message = testMessage('all', { linkBase: 'https://rollcall.test', now: 0 });
const entry = { url: null, urlFile: null, format: 'slack', severity: 'critical', owners: [], namespaces: [] };

async function receiver(answer?) {
  const started = await startReceiver();
  onTestFinished(started.close);
  return answer ? Object.assign(started, { answer }) : started;
}

test.each([
  [204, '', null],
  [400, 'invalid_payload', { reason: 'It answered 400 Bad Request: invalid_payload', isFinal: true }],
  [404, `Cannot POST /hooks/${WEBHOOK_SECRET}`, { reason: 'It answered 404 Not Found', isFinal: true }],
  [429, '', { reason: 'It answered 429 Too Many Requests', isFinal: false }],
  [503, 'x'.repeat(5e6), { reason: 'It answered 503 Service Unavailable', isFinal: false }],
])('an answer of %i', async (status, body, failure) => {
  const { url } = await receiver((response) => response.writeHead(status, { 'Retry-After': '7' }).end(body));
  expect(await post({ ...entry, url }, message)).toEqual(failure && { ...failure, retryAfter: '7' });
});

test('a redirect is not followed', async () => {
  const elsewhere = await receiver();
  const { url } = await receiver((response) => response.writeHead(307, { Location: elsewhere.url }).end());
  expect(await post({ ...entry, url }, message)).toMatchObject({
    reason: expect.stringContaining('307'),
    isFinal: true,
  });
  expect(elsewhere.messages).toEqual([]);
});

test('a webhook that hangs, cuts the connection or is not there can be tried again, and is not named', async () => {
  const gone = await receiver();
  gone.close();
  const plain = await receiver();
  for (const [url, reason, answerMs] of [
    [(await receiver(() => {})).url, 'No answer in 1 s', 1000],
    [(await receiver((response) => response.writeHead(500).flushHeaders())).url, /^(It answered 500|No answer)/, 1000],
    [(await receiver((response) => response.destroy())).url, 'The connection was cut'],
    [gone.url, 'The connection was refused'],
    [plain.url.replace('http', 'https'), /^The connection failed \(\w+\)$/],
  ]) {
    const failure = await post({ ...entry, url }, message, { answerMs });
    expect([failure.reason, failure.isFinal]).toEqual([expect.stringMatching(reason), false]);
  }
});

test('a password in the URL is sent as basic authentication', async () => {
  const { url, headers } = await receiver();
  expect(await post({ ...entry, url: url.replace('//', '//me:p%40ss@') }, message)).toBeNull();
  expect(headers[0]).toMatchObject({ authorization: `Basic ${btoa('me:p@ss')}`, 'content-type': 'application/json' });
});

test('a rotated file is read again', async () => {
  const [old, fresh] = [await receiver((response) => response.writeHead(410).end()), await receiver()];
  const webhook = { ...entry, urlFile: join(scratchFolder(), 'url') };
  expect(await post(webhook, message)).toEqual({
    reason: 'Its urlFile names a file that does not exist',
    isFinal: false,
  });
  writeFileSync(webhook.urlFile, old.url);
  expect(await post(webhook, message)).toMatchObject({ isFinal: false });
  writeFileSync(webhook.urlFile, `${fresh.url}\n`);
  expect([await post(webhook, message), fresh.messages.length]).toEqual([null, 1]);
});

test("test-notify reports each webhook's result", async () => {
  const [good, bad] = [await receiver(), await receiver((response) => response.writeHead(404).end('no_service'))];
  const notify = [
    { ...entry, url: good.url, format: 'json', owners: ['payments'], rollouts: true },
    { ...entry, url: bad.url },
  ];
  const config = { notify, publicUrl: null, host: '0.0.0.0', port: 3000 };
  expect(await testNotify(config)).toEqual({
    code: 1,
    output:
      'Webhook 1 (rollouts and critical problems of payments): sent.\n' +
      'Webhook 2 (critical problems): not sent. It answered 404 Not Found: no_service.\n' +
      'Messages hold a path, not a link. Set --public-url.\n',
  });
  expect(good.messages).toMatchObject([{ event: 'test', finding: null }]);
  expect((await testNotify({ ...config, notify: notify.slice(0, 1) })).code).toBe(0);
  await expect(testNotify({ ...config, notify: [] })).rejects.toThrow('There is no webhook');
});
