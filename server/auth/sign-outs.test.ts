import { PassThrough } from 'node:stream';
import { sql } from 'kysely';
import { beforeEach, expect, onTestFinished, test } from 'vitest';
import { HOUR } from '@/lib/format/time';
import { silentLog } from '../monitor/testing/rig';
import { openStore, skipWithoutStore } from '../monitor/testing/stores';
import { SignOuts } from './sign-outs';

beforeEach(skipWithoutStore);

const session = (id, lifeMs = HOUR) => ({ id, until: Date.now() + lifeMs });
const patiently = { timeout: 60_000 };

function start(db, isShared = true) {
  const signOuts = new SignOuts(silentLog);
  signOuts.start({ db, isShared });
  onTestFinished(() => signOuts.stop());
  return signOuts;
}

test('a sign-out ends that session and its streams on another replica, and no other', async () => {
  const db = await openStore();
  const [here, there] = [start(db), start(db)];
  const [theirs, others] = [new PassThrough(), new PassThrough()];
  there.bind(theirs, 'a');
  there.bind(others, 'b');
  expect(await here.add(session('a'))).toBe(true);
  await expect.poll(() => theirs.destroyed, patiently).toBe(true);
  expect([await there.has('a'), await there.has('b'), others.destroyed]).toEqual([true, false, false]);
});

test('a request that comes before the database is open waits for it', async () => {
  const db = await openStore();
  await start(db, false).add(session('a'));
  const restarted = new SignOuts(silentLog);
  const early = restarted.has('a');
  restarted.start({ db, isShared: false });
  onTestFinished(() => restarted.stop());
  expect(await early).toBe(true);
});

test('while the database fails, nobody is kept out, and a sign-out is stored later', async () => {
  const db = await openStore();
  const [here, there] = [start(db), start(db)];
  await sql`alter table sign_outs rename to away`.execute(db);
  expect(await here.add(session('a'))).toBe(false);
  expect([await here.has('a'), await here.has('b')]).toEqual([true, false]);
  await sql`alter table away rename to sign_outs`.execute(db);
  await expect.poll(() => there.has('a'), patiently).toBe(true);
});

test('one that has expired is deleted, and one that comes twice is kept once', async () => {
  const db = await openStore();
  const signOuts = start(db);
  for (const each of [session('old', -1), session('a'), session('a')]) expect(await signOuts.add(each)).toBe(true);
  expect((await sql`select id from sign_outs`.execute(db)).rows).toEqual([{ id: 'a' }]);
});
