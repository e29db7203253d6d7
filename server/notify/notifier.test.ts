import { sql } from 'kysely';
import { pino } from 'pino';
import { expect, onTestFinished, test, vi } from 'vitest';
import { startReceiver, WEBHOOK_SECRET } from '@/e2e/support/webhook';
import { HOUR, MINUTE, SECOND } from '@/lib/format/time';
import { settled, World } from '@/lib/testing/world';
import { measure } from '../metrics/exporter';
import { Rig } from '../monitor/testing/rig';
import { Notifier } from './notifier';

const defaults = { urlFile: null, format: 'json', severity: 'critical', owners: [], namespaces: [], rollouts: false };
const until = (check) => vi.waitFor(check, { timeout: 40_000 });

/** A real monitor and notifier on the world's clock, with a receiver for each entry. */
async function setUp(...entries) {
  const world = new World();
  world.resource.owner = 'checkout';
  const rig = await new Rig(world, 'sqlite').start();
  settled({}, world);
  await rig.catchUp();
  const receivers = await Promise.all(entries.map(() => startReceiver()));
  const lines = [];
  const chat = {
    world,
    rig,
    receivers,
    lines,
    webhooks: entries.map((entry, index) => ({ ...defaults, url: receivers[index].url, ...entry })),
    notifier: null,
    start() {
      chat.notifier = new Notifier({
        ...{ cluster: 'prod', webhooks: chat.webhooks, linkBase: 'https://rollcall.test', settings: world.settings },
        ...{ views: rig.parts.views, db: () => rig.database.db, isShared: false, now: () => world.now },
        log: pino({}, { write: (line) => lines.push(line) }),
        answerMs: HOUR,
      });
    },
    async restart(meanwhile = () => {}) {
      meanwhile();
      await rig.crashAndStart();
      chat.start();
      await chat.notifier.tick();
    },
    async run(ms, { waits = true } = {}) {
      for (let left = ms; left > 0; left -= 5 * SECOND) {
        world.run();
        await rig.catchUp();
        await chat.notifier.tick();
        if (waits) await chat.notifier.posted();
      }
    },
    events: (index = 0) => receivers[index].messages.map(({ event }) => event),
    shown: (index = 0) => rig.parts.dashboard.status().webhooks[index],
    crash: () => world.build('v1').crashLoop(),
  };
  chat.start();
  onTestFinished(() => receivers.map(({ close }) => close()));
  return chat;
}

test("a crash loop goes to its owner's webhook alone, with a link that opens the outage", async () => {
  const chat = await setUp({ owners: ['checkout'] }, { owners: ['money'] }, { format: 'slack' });
  chat.crash();
  await chat.run(3 * MINUTE);
  const [[own], others, [slack]] = chat.receivers.map(({ messages }) => messages);
  expect([chat.events(), others]).toEqual([['opened'], []]);
  expect(slack.text).toContain(`<${own.url}|Open in Rollcall>`);
  const at = Date.parse(new URL(own.url).searchParams.get('at'));
  const { deployment } = await chat.rig.parts.dashboard.deploymentAt(chat.world.ref, at);
  expect(deployment.findings.map(({ id }) => id)).toContain(own.finding.id);
});

test('a restart doubles nothing, and a problem that ended meanwhile gets its end', async () => {
  const chat = await setUp({ rollouts: true });
  chat.crash();
  await chat.run(3 * MINUTE);
  await chat.restart();
  await chat.run(7 * MINUTE);
  expect(chat.events()).toEqual(['opened']);
  await chat.restart(() => {
    chat.world.build('v1').start();
    chat.world.skip(HOUR);
  });
  await chat.run(7 * MINUTE);
  expect(chat.events()).toEqual(['opened', 'resolved']);
  expect(chat.receivers[0].messages[1].summary).toContain('it ended while Rollcall could not check it');
  await chat.restart();
  await chat.run(7 * MINUTE);
  expect(chat.events()).toHaveLength(2);
});

test('a webhook that is added hears of what is open, and the others, in another order, hear nothing again', async () => {
  const chat = await setUp({}, { rollouts: true });
  const both = chat.webhooks;
  await chat.restart(() => Object.assign(chat, { webhooks: both.slice(0, 1) }));
  chat.world.deploy('v2').start();
  chat.crash();
  await chat.run(3 * MINUTE);
  await chat.restart(() => Object.assign(chat, { webhooks: both.toReversed() }));
  await chat.run(3 * MINUTE);
  expect([chat.events(0), chat.events(1)]).toEqual([['opened'], ['opened']]);
  await chat.restart(() => Object.assign(chat, { webhooks: [] }));
  expect((await sql`select * from outboxes`.execute(chat.rig.database.db)).rows).toEqual([]);
});

test('Retry-After holds across a restart, the state is shown, and the URL is nowhere', async () => {
  const chat = await setUp({});
  const [receiver] = chat.receivers;
  receiver.answer = (response) => response.writeHead(429, { 'Retry-After': '600' }).end(receiver.url);
  chat.crash();
  await chat.run(3 * MINUTE);
  receiver.answer = (response) => response.end();
  await chat.restart();
  await chat.run(5 * MINUTE);
  expect(chat.events()).toEqual(['opened']);
  expect(chat.shown()).toMatchObject({
    waiting: 1,
    lastSentAt: null,
    failure: { reason: expect.stringContaining('429') },
  });
  const metrics = await (await measure(chat.rig.parts.dashboard)).metrics();
  expect(metrics).toContain('rollcall_webhook_failing{cluster="prod",webhook="1"} 1');
  const { rows } = await sql`select * from outboxes`.execute(chat.rig.database.db);
  expect([rows.length, chat.lines.length]).toEqual([1, 1]);
  expect(JSON.stringify([rows, chat.lines, metrics, chat.rig.parts.dashboard.status()])).not.toContain(WEBHOOK_SECRET);

  await chat.run(6 * MINUTE);
  expect(receiver.messages).toEqual([receiver.messages[0], receiver.messages[0]]);
  expect(receiver.headers[1]['idempotency-key']).toBe(receiver.headers[0]['idempotency-key']);
  expect(chat.shown()).toMatchObject({ waiting: 0, dropped: 0, lastSentAt: expect.any(String), failure: null });
});

test('a webhook that hangs holds up no verdict, no other webhook and no stop, and is tried again after it', async () => {
  const chat = await setUp({}, {});
  const [hanging] = chat.receivers;
  hanging.answer = () => {};
  chat.crash();
  await chat.run(3 * MINUTE, { waits: false });
  await until(() => expect([chat.events(0), chat.shown(1).lastSentAt]).toEqual([['opened'], expect.any(String)]));
  chat.world.build('v1').start();
  await chat.run(7 * MINUTE, { waits: false });
  await until(() => expect(chat.events(1)).toEqual(['opened', 'resolved']));
  await chat.notifier.stop();

  hanging.answer = (response) => response.end();
  await chat.restart();
  await chat.run(3 * MINUTE);
  expect([chat.events(0), chat.events(1)]).toEqual([
    ['opened', 'opened', 'resolved'],
    ['opened', 'resolved'],
  ]);
});

test('with a disk that is full, or a state that is damaged, messages still go out', async () => {
  const chat = await setUp({});
  await chat.run(5 * SECOND);
  await sql`update outboxes set state = '{'`.execute(chat.rig.database.db);
  await chat.restart();
  await chat.rig.refuseWrites(true);
  chat.crash();
  await chat.run(3 * MINUTE);
  expect([chat.events(), chat.lines]).toEqual([['opened'], [expect.stringContaining('is damaged')]]);
});
