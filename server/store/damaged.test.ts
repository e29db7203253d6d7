import { copyFileSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { sql } from 'kysely';
import { expect, test } from 'vitest';
import { scratchFolder } from '../monitor/testing/rig';
import { openSqlite } from './sqlite';
import { saveAll } from './writes';

const PAGE = 4096;

/** A copy of a history's files, as a stop or a crash leaves them, that no connection of this process has open. */
async function history({ crashed = false, newer = false }) {
  const [source, folder] = [scratchFolder(), scratchFolder()];
  const { db, close } = await openSqlite(source);
  const sample = (_, at) => ({ table: 'samples', subject: 'a/b/c', build: 'v1', at, measures: ['x'.repeat(500)] });
  await saveAll(db, Array.from({ length: 200 }, sample));
  if (newer) await sql`insert into kysely_migration values ('9999-future', '2099-01-01T00:00:00.000Z')`.execute(db);
  if (!crashed) await sql`pragma wal_checkpoint(truncate)`.execute(db);
  const names = crashed ? ['history.db', 'history.db-wal'] : ['history.db'];
  for (const name of names) copyFileSync(join(source, name), join(folder, name));
  await close();
  const files = names.map((name) => join(folder, name));
  return { folder, file: files[0], bytes: () => files.map((file) => existsSync(file) && readFileSync(file, 'base64')) };
}

test.each([false, true])("a newer release's database keeps every byte (after a crash: %s)", async (crashed) => {
  const { folder, bytes } = await history({ newer: true, crashed });
  const before = bytes();
  await expect(openSqlite(folder)).rejects.toThrow(/written by a newer Rollcall, and is left untouched/);
  expect(bytes()).toEqual(before);
});

test.each([
  ['cut short', (content) => content.subarray(0, content.length / 2)],
  ['with its schema overwritten', (content) => content.fill(0xff, 100, PAGE)],
  ['with a page of rows overwritten', (content) => content.fill(0xff, content.length - PAGE)],
  ['with a page of rows zeroed', (content) => content.fill(0, content.length - PAGE)],
])('a database %s is refused, and keeps every byte', async (_, damage) => {
  const { folder, file, bytes } = await history({});
  writeFileSync(file, damage(readFileSync(file)));
  const before = bytes();
  await expect(openSqlite(folder)).rejects.toThrow(/^Cannot open the history in .*; it is left untouched\. Move it/);
  expect(bytes()).toEqual(before);
});

test('damage that the start did not look for ends all writing, and the next start looks', async () => {
  const { folder, file, bytes } = await history({});
  const whole = readFileSync(file);
  writeFileSync(file, Buffer.from(whole).fill(0xff, whole.length - PAGE));
  const before = bytes();
  const { db, close } = await openSqlite(folder, 0);
  const message = /^The history in .* is damaged \(.*\), and is left untouched from now on\. Move it/;
  await expect(db.selectFrom('samples').selectAll().execute()).rejects.toThrow(message);
  await expect(saveAll(db, [{ table: 'deployments', deployment: 'a/b/c', memory: {} }])).rejects.toThrow(message);
  expect(await db.selectFrom('deployments').selectAll().execute()).toEqual([]);
  await close();
  await expect(openSqlite(folder, 0)).rejects.toThrow(/^Cannot open the history in .*; it is left untouched/);
  expect(bytes()).toEqual(before);

  const restored = (await history({})).folder;
  copyFileSync(`${file}.damaged`, join(restored, 'history.db.damaged'));
  await (await openSqlite(restored, 0)).close();
  expect(existsSync(join(restored, 'history.db.damaged'))).toBe(false);
});

test('what a crash left in the log is kept', async () => {
  const { db, close } = await openSqlite((await history({ crashed: true })).folder);
  expect(await db.selectFrom('samples').select('at').execute()).toHaveLength(200);
  await close();
});
