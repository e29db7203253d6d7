import { sql } from 'kysely';
import { beforeEach, expect, test } from 'vitest';
import { z } from 'zod';
import { openStore, skipWithoutStore } from '../monitor/testing/stores';
import { pack } from './packing';
import { readFirstMomentAt, readMoment, readSamples } from './reads';
import { expire, thinSamples } from './retention';
import { saveAll } from './writes';

beforeEach(skipWithoutStore);

const subject = 'prod/shop/orders';
const at = (index) => 1_798_201_442_123 + index * 10;
const measures = (index) => ({ readyReplicas: index, trafficPercentage: 100, queues: [] });
const moment = (index, build = '', text = 'a b\n\0\ud800😀') => ({
  table: 'moments',
  subject,
  build,
  at: at(index),
  body: { index, text },
});
const sample = (index) => ({ table: 'samples', subject, build: '', at: at(index), measures: measures(index) });
const range = (from, to) => Array.from({ length: to - from }, (_, index) => from + index);

async function open(count) {
  const db = await openStore();
  await saveAll(db, [...range(0, count).map((index) => moment(index)), ...range(0, count).map(sample)]);
  return db;
}

const shape = async (db, table = 'moments', build = '') =>
  (await db.selectFrom(table).select('packed').where('build', '=', build).orderBy('at').execute()).map(
    ({ packed }) => packed,
  );
const indexAt = async (db, instant, build = '') => (await readMoment(db, subject, build, instant, z.any()))?.index;
const chart = async (db, from, to) =>
  (await readSamples(db, subject, '', from, to)).map(({ measures }) => measures.readyReplicas);

test('every instant and range reads the same once packed, and a pack with room is filled up', async () => {
  const db = await open(70);
  const instants = range(0, 71).flatMap((index) => [at(index) - 1, at(index)]);
  const answers = () =>
    Promise.all([
      readFirstMomentAt(db, subject),
      ...instants.map((instant) => readMoment(db, subject, '', instant, z.any())),
      ...instants.map((instant) => readSamples(db, subject, '', instant, instant + 50)),
    ]);
  const before = await answers();
  await pack(db, subject, at(5));
  await pack(db, subject, at(68));
  expect([await shape(db), await shape(db, 'samples')]).toEqual([
    [32, 32, 4, 0, 0],
    [32, 32, 4, 0, 0],
  ]);
  expect(await answers()).toEqual(before);
  expect([await indexAt(db, at(33) - 1), await chart(db, at(30) + 1, at(33))]).toEqual([32, [30, 31, 32, 33]]);
});

test('large views make short packs', async () => {
  const db = await open(0);
  await saveAll(
    db,
    [100, 100, 100, 300, 1].map((size, index) => moment(index, '', 'x'.repeat(size * 1024))),
  );
  await pack(db, subject, at(5));
  expect(await shape(db)).toEqual([2, 1, 1, 1]);
});

test('retention cuts through a pack, and keeps what held at the cutoff only for a remembered build', async () => {
  const db = await open(40);
  await saveAll(
    db,
    range(0, 40).map((index) => moment(index, 'forgotten')),
  );
  await pack(db, subject, at(40));
  for (const _ of ['first', 'again']) {
    await expire(db, subject, [], at(35) + 5);
    expect([await shape(db), await shape(db, 'moments', 'forgotten')]).toEqual([[1, 4], [4]]);
  }
  expect([await indexAt(db, at(34)), await indexAt(db, at(35) + 5)]).toEqual([undefined, 35]);
  expect(await indexAt(db, at(36), 'forgotten')).toBe(36);
  expect(await chart(db, 0, at(40))).toEqual([35, 36, 37, 38, 39]);
});

test('a damaged row is left as it is, and costs only what it held', async () => {
  const db = await open(6);
  const damage = async (index) => {
    await sql`update moments set body = ${Buffer.from('junk')} where at = ${at(index)}`.execute(db);
    await sql`update samples set body = '{', thinnable = 1 where at = ${at(index)}`.execute(db);
  };
  await pack(db, subject, at(2));
  await damage(0);
  await sql`update samples set thinnable = 0`.execute(db);
  await damage(4);
  await thinSamples(db, subject, at(6));
  await pack(db, subject, at(6));
  await expire(db, subject, [], at(1));
  expect(await shape(db)).toEqual([2, 2, 0, 1]);
  for (const index of [1, 4]) await expect(indexAt(db, at(index))).rejects.toThrow(/orders stored at .* is damaged/);
  for (const index of [2, 3, 5]) expect(await indexAt(db, at(index))).toBe(index);
  expect(await chart(db, at(0), at(6))).toEqual([null, 2, 3, null, 5]);
});

test('two sweeps at once lose nothing', async () => {
  const db = await open(20);
  const sweeps = await Promise.allSettled([pack(db, subject, at(20)), pack(db, subject, at(10))]);
  expect(sweeps.map(({ status }) => status)).toContain('fulfilled');
  expect(await Promise.all(range(0, 20).map((index) => indexAt(db, at(index))))).toEqual(range(0, 20));
});
