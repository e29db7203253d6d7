import { copyFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeEach, expect, onTestFinished, test } from 'vitest';
import { z } from 'zod';
import { emptyOutbox } from '@/lib/notify/outbox';
import { settled, World } from '@/lib/testing/world';
import { Rig, scratchFolder } from '../../monitor/testing/rig';
import { emptyHistory, openPostgres, runSql, skipWithoutStore } from '../../monitor/testing/stores';
import { readOutboxes, writeOutboxes } from '../outboxes';
import { pack } from '../packing';
import { readMoment, readRevisions, readSamples, readStoredState } from '../reads';
import { copyHistory } from './copy';
import { tryLock } from './monitors';

beforeEach(skipWithoutStore);

const key = 'prod/shop/orders';
const contents = (db) =>
  Promise.all([
    readStoredState(db),
    readRevisions(db, key),
    readOutboxes(db, 'prod'),
    readMoment(db, key, 'v1', Infinity, z.any()),
    readSamples(db, key, 'v1', 0, Infinity),
  ]);

/** `folder` is a copy of the one in use: libsql ends a closed connection, and rewrites its file, whenever it is collected. */
async function history() {
  const world = new World();
  const rig = await new Rig(world, 'sqlite').start();
  settled({}, world);
  await rig.catchUp();
  await writeOutboxes(rig.database.db, 'prod', JSON.stringify({ webhook: emptyOutbox(1) }), []);
  const held = await contents(rig.database.db);
  await pack(rig.database.db, key, Infinity);
  const folder = scratchFolder();
  for (const name of ['history.db', 'history.db-wal']) copyFileSync(join(rig.folder, name), join(folder, name));
  return { folder, inUse: rig.folder, held };
}

async function target() {
  const url = await emptyHistory();
  const { db, close } = await openPostgres(url);
  onTestFinished(close);
  return { url, db };
}

test('everything arrives, the file is untouched, and a second run copies nothing', async () => {
  const [{ folder, held }, { url, db }] = [await history(), await target()];
  const bytes = readFileSync(join(folder, 'history.db'));
  expect(await copyHistory(folder, url)).toMatchObject({ clusters: 1, deployments: 1, events: held[1].length });
  expect(await contents(db)).toEqual(held);
  expect(readFileSync(join(folder, 'history.db')).equals(bytes)).toBe(true);

  await runSql(url, 'update clusters set alive_at = 1');
  expect(Object.values(await copyHistory(folder, url))).toEqual([0, 0, 0, 0, 0]);
  expect(await runSql(url, 'select alive_at from clusters')).toEqual([{ alive_at: 1 }]);
});

test("other history of the cluster, or a monitor about to write some, refuses it; another cluster's does not", async () => {
  const [{ folder }, { url, db }] = [await history(), await target()];
  await runSql(url, "insert into deployments values ('prod/other/one', '{}')");
  await expect(copyHistory(folder, url)).rejects.toThrow('already has other history of the cluster "prod"');
  await runSql(url, "update deployments set deployment = 'prod2/other/one'");
  expect(await copyHistory(folder, url)).toMatchObject({ deployments: 1 });

  const watched = await target();
  await tryLock(watched.db, 'prod');
  await expect(copyHistory(folder, watched.url)).rejects.toThrow('nothing was copied');
  expect((await readStoredState(db)).memories).toHaveLength(2);
});

test('a failure at the last table leaves nothing, and the copy can be run again', async () => {
  const [{ folder }, { url }] = [await history(), await target()];
  await runSql(url, 'alter table samples add constraint no_room check (false)');
  await expect(copyHistory(folder, url)).rejects.toThrow(/failed and was undone.*no_room/);
  expect(await runSql(url, 'select 1 from events union all select 1 from copies')).toEqual([]);
  await runSql(url, 'alter table samples drop constraint no_room');
  expect(await copyHistory(folder, url)).toMatchObject({ deployments: 1 });
});

test('a folder with no history, or one in use, is named', async () => {
  const url = await emptyHistory();
  await expect(copyHistory(scratchFolder(), url)).rejects.toThrow('There is no history.db in');
  await expect(copyHistory((await history()).inUse, url)).rejects.toThrow('Another Rollcall is using');
});
