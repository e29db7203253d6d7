import { pino } from 'pino';
import { beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { startRelay } from '@/e2e/lab/servers/relay';
import { startReceiver } from '@/e2e/support/webhook';
import { defaultSettings } from '@/lib/settings/settings';
import { Stage } from '../monitor/testing/stage';
import { emptyHistory, skipWithoutStore } from '../monitor/testing/stores';
import { Address } from '../store/postgres/address';
import { startReplica } from './start';

beforeEach(skipWithoutStore);

const until = (check) => vi.waitFor(check, { timeout: 60_000, interval: 50 });

test('of several replicas one posts, all show its state, and a takeover doubles and loses nothing', async () => {
  const url = await emptyHistory();
  const receiver = await startReceiver();
  onTestFinished(receiver.close);
  const stage = new Stage();
  const webhook = { url: receiver.url, urlFile: null, format: 'json', severity: 'critical', rollouts: true };
  const config = {
    settings: { ...defaultSettings, holdTimeMs: 0 },
    publicUrl: null,
    notify: { webhooks: [{ ...webhook, owners: [], namespaces: [] }], linkBase: 'https://rollcall.test' },
  };
  // The stage's readings come only when it is played, so the poll interval stays long and only the chat is hurried.
  const pace = { quietMs: 0, causeMs: 0, gatherMs: 0, settleMs: 1000, warmUpMs: 0 };
  async function start(name) {
    const network = await startRelay(Number(new URL(url).port));
    const address = new Address(Object.assign(new URL(url), { port: network.port }).href);
    const candidate = { cluster: 'prod', identity: ['ca'], newFeed: () => stage.feed(name) };
    const timing = { tickMs: 100, answerMs: 60_000, hungMs: 60_000, silentMs: 60_000, graceMs: 60_000 };
    const hurried = { ...config, notify: { ...config.notify, pace } };
    const { dashboard, stop } = await startReplica([candidate], address, hurried, pino({ enabled: false }), timing);
    onTestFinished(async () => {
      network.close();
      await stop();
    });
    return { network, stop, shown: () => dashboard.status().webhooks?.[0] };
  }
  const events = () => receiver.messages.map(({ event }) => event);

  const [a, b] = [await start('a'), await start('b')];
  await until(() => expect(b.shown()).toMatchObject({ entry: 1, lastSentAt: null }));
  stage.play((world) => world.build('v1').crashLoop());
  await until(() => expect(b.shown()).toMatchObject({ waiting: 0, lastSentAt: expect.any(String) }));
  expect([events(), b.shown()]).toEqual([['opened'], a.shown()]);

  // The old leader still watches, and sees the rollout too.
  a.network.close();
  await until(() => expect([...stage.watchers]).toEqual(['a', 'b']));
  stage.play((world) => world.deploy('v2').start());
  await until(() =>
    expect(a.shown()).toMatchObject({ waiting: 1, failure: { reason: expect.stringContaining('database') } }),
  );
  await until(() => expect(events()).toEqual(['opened', 'rollout']));

  await b.stop();
  stage.play((world) => (world.deleted = true));
  const c = await start('c');
  await until(() => expect([events(), c.shown()?.waiting]).toEqual([['opened', 'rollout', 'resolved'], 0]));
});
