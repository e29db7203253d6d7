import { inspect } from 'node:util';
import { beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { defaultSettings } from '@/lib/settings/settings';
import { silentLog } from '../../monitor/testing/rig';
import { Stage } from '../../monitor/testing/stage';
import { emptyHistory, openPostgres, runSql, skipWithoutStore } from '../../monitor/testing/stores';
import { connect, defaultTiming } from '../../replicas/context';
import { startReplica } from '../../replicas/start';
import { Address } from './address';
import { listen, notify } from './channel';
import { Session } from './session';

beforeEach(skipWithoutStore);

const stage = new Stage();
const candidate = { cluster: 'prod', identity: [], newFeed: () => stage.feed('a') };
const start = (url) =>
  startReplica([candidate], new Address(url), { settings: defaultSettings, publicUrl: null }, silentLog);
const tablesOf = (url) => runSql(url, 'select tablename from pg_tables where schemaname = current_schema()');

test('replicas that start together migrate once', async () => {
  const url = await emptyHistory();
  const opened = await Promise.all(Array.from({ length: 6 }, () => openPostgres(url)));
  await Promise.all(opened.map(({ close }) => close()));
  expect(await runSql(url, 'select name from kysely_migration order by name')).toEqual([
    { name: '0001-history' },
    { name: '0002-replicas' },
    { name: '0003-packs' },
    { name: '0004-activity' },
    { name: '0005-sign-outs' },
    { name: '0006-outboxes' },
    { name: '0007-shelves' },
    { name: '0008-fenced-terms' },
  ]);
});

test('a migration may take longer than any other statement', async () => {
  const url = await emptyHistory();
  await (await openPostgres(url)).close();
  await runSql(
    url,
    `drop table outboxes; delete from kysely_migration where name >= '0006';
    create function slowly() returns trigger language plpgsql as 'begin perform pg_sleep(3); return new; end';
    create trigger slowly before insert on kysely_migration for each row execute function slowly()`,
  );
  const timing = { ...defaultTiming, hungMs: 2000 };
  await (await connect({ address: new Address(url), timing }, timing.hungMs)).close();
  expect(await tablesOf(url)).toContainEqual({ tablename: 'outboxes' });
});

test.each([
  ["insert into kysely_migration values ('9999-future', '')", /written by a newer Rollcall, and is left untouched/],
  ["insert into deployments values ('prod/a/b', '{')", /state of prod\/a\/b is damaged, and is left untouched/],
  ['drop table sign_outs', /relation "sign_outs" does not exist/],
  ['drop table moments', /relation "moments" does not exist\); it is left untouched/],
])('after "%s" it does not start', async (damage, message) => {
  const url = await emptyHistory();
  await (await openPostgres(url)).close();
  await runSql(url, damage);
  const before = await tablesOf(url);
  await expect(start(url)).rejects.toThrow(message);
  expect([await tablesOf(url), await runSql(url, 'select 1 from monitors')]).toEqual([before, []]);
});

test("another program's tables are refused, and nothing is left among them", async () => {
  const url = await emptyHistory();
  await runSql(url, 'create table events (id integer)');
  await expect(start(url)).rejects.toThrow(/relation "events" already exists/);
  expect(await tablesOf(url)).toEqual([{ tablename: 'events' }]);
});

test('a wrong password stops the start, and is not shown', async () => {
  const url = Object.assign(new URL(await emptyHistory()), { password: 'hunter2' }).href;
  const error = await start(url).catch((error) => error);
  expect(error.message).toMatch(/PostgreSQL at 127.0.0.1:\d+\/postgres \(password authentication failed/);
  expect(inspect([error, new Address(url)], { depth: null, showHidden: true })).not.toContain('hunter2');
});

test.each([
  'hunter2',
  'mysql://me:hunter2@127.0.0.1/history',
  'postgres://me:hunter2@127.0.0.1:port/history',
  'postgres://me:12/hunter2@127.0.0.1/history',
  'postgres://me:12?hunter2@127.0.0.1/history',
  'postgres://me:12#hunter2@127.0.0.1/history',
])('%s is refused without being quoted', (url) => {
  expect(() => new Address(url)).toThrow(/^--database-url must look like(?!.*hunter2)/);
});

test('a message far longer than a notification arrives whole', async () => {
  const session = await Session.open(new Address(await emptyHistory()), 30_000);
  onTestFinished(() => session.close());
  const heard = [];
  await listen(session, (message) => heard.push(message));
  const figures = Array.from({ length: 2000 }, (_, index) => [crypto.randomUUID(), index, {}]);
  const message = { kind: 'news', cluster: 'prod', revision: 1, figures };
  await notify(session.db, message);
  await vi.waitFor(() => expect(heard).toEqual([message]), 30_000);
});
