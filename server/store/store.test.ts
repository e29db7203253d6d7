import { randomBytes } from 'node:crypto';
import { beforeEach, expect, test } from 'vitest';
import { z } from 'zod';
import { emptyMemory } from '@/lib/scene/memory';
import { openStore, skipWithoutStore } from '../monitor/testing/stores';
import { ROWS_AT_ONCE } from './batches';
import { readFirstMomentAt, readMoment, readMoments, readRevisions, readStoredState } from './reads';
import { expire } from './retention';
import { saveAll } from './writes';

beforeEach(skipWithoutStore);

const AT = 1_798_201_442_123;
const deployment = 'prod/shop/orders';

function event(key, more = {}, recordedAt = AT) {
  const at = new Date(AT).toISOString();
  const body = { at, kind: 'gate-failed', buildId: null, summary: key, approximate: false, ...more };
  return { table: 'events', deployment, key, recordedAt, event: body };
}

test('any text is kept as it is, and keys that differ stay apart', async () => {
  const db = await openStore();
  const texts = ['a\0b', 'a\0c', 'a\ud800', 'a\udfff', 'A', 'a', '😀', "';--", randomBytes(4000).toString('hex')];
  await saveAll(
    db,
    texts.map((text) => event(text)),
  );
  const revisions = await readRevisions(db, deployment);
  expect(revisions.map(({ event }) => event.summary)).toEqual(texts);
  expect(new Set(revisions.map(({ key }) => key)).size).toBe(texts.length);
});

test('a build of any name keeps its moments for as long as it is remembered', async () => {
  const db = await openStore();
  const build = 'v\0\ud800';
  await saveAll(db, [{ table: 'moments', subject: deployment, build, at: AT, body: { buildId: build } }]);
  await expire(db, deployment, [build], AT + 1);
  expect(await readMoment(db, deployment, build, Infinity, z.any())).toEqual({ buildId: build });
  await expire(db, deployment, [], AT + 1);
  expect(await readMoment(db, deployment, build, Infinity, z.any())).toBeNull();
});

test('more rows than one statement can hold are saved in order, and saving them again doubles nothing', async () => {
  const db = await openStore();
  const writes = Array.from({ length: 8300 }, (_, index) => event(`k${9999 - index}`));
  await saveAll(db, writes);
  await saveAll(db, writes.slice(0, 10).reverse());
  expect((await readRevisions(db, deployment)).map(({ key }) => key)).toEqual(writes.map(({ key }) => key));
});

test('the moments of more series than one statement holds are each the last up to the instant', async () => {
  const db = await openStore();
  const series = Array.from({ length: ROWS_AT_ONCE + 1 }, (_, index) => ({ subject: `a/b/${index}`, build: '' }));
  const moment = (of, at, body) => ({ table: 'moments', ...of, at, body });
  const [first, broken, unborn] = [series[0], { subject: 'a/b/broken', build: '' }, { subject: 'a/b/new', build: '' }];
  await saveAll(db, [
    ...series.map((each) => moment(each, AT, each.subject)),
    moment(first, AT - 1, 'earlier'),
    moment(first, AT + 1, 'later'),
    moment({ ...first, build: 'v1' }, AT, 'a version'),
    moment(unborn, AT + 1, 'not yet'),
  ]);
  await db
    .insertInto('moments')
    .values({ ...broken, at: AT, body: Buffer.from('junk') })
    .execute();
  const found = await readMoments(db, [...series, unborn], AT, z.any());
  expect(found.sort()).toEqual(series.map(({ subject }) => subject).sort());
  await expect(readMoments(db, [first, broken], AT, z.any())).rejects.toThrow(/a\/b\/broken stored at .* is damaged/);
});

test('every revision of an event ends when its latest says', async () => {
  const db = await openStore();
  const until = new Date(AT + 5).toISOString();
  await saveAll(db, [event('closed', { until: null }), event('open', { until })]);
  await saveAll(db, [event('closed', { until }, AT + 1), event('open', { until: null }, AT + 1)]);
  await expire(db, deployment, [], AT + 6);
  expect((await readRevisions(db, deployment)).map(({ key }) => key)).toEqual(['open', 'open']);
});

test("times come back as exact numbers, and a cluster's name matches no other", async () => {
  const db = await openStore();
  const clusters = ['a_b', 'a-b', 'A_B', 'a_b2'];
  await saveAll(db, [
    ...clusters.map((cluster) => ({ table: 'clusters', cluster, findings: [], aliveAt: AT })),
    ...clusters.map((cluster) => ({ table: 'deployments', deployment: `${cluster}/n/d`, memory: emptyMemory })),
    { table: 'moments', subject: 'a_b', build: '', at: AT, body: {} },
  ]);
  expect(await readStoredState(db, 'a_b')).toEqual({
    clusters: new Map([['a_b', { findings: [], isDamaged: false, aliveAt: AT }]]),
    memories: [{ ref: { cluster: 'a_b', namespace: 'n', name: 'd' }, memory: emptyMemory, isDamaged: false }],
  });
  expect(await readFirstMomentAt(db, 'a_b')).toBe(AT);
});
