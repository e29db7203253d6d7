import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { sql } from 'kysely';
import { expect, test } from 'vitest';
import { scratchFolder } from '../monitor/testing/rig';
import { openSqlite } from './sqlite';
import { saveAll } from './writes';

test('a second instance on one folder is refused until the first has closed', async () => {
  const folder = scratchFolder();
  const first = await openSqlite(folder);
  await expect(openSqlite(folder)).rejects.toThrow(/Another Rollcall is using the data folder/);
  await first.close();
  await (await openSqlite(folder)).close();
});

test('a file that is no database is named and left untouched', async () => {
  const folder = scratchFolder();
  const file = join(folder, 'history.db');
  writeFileSync(file, 'not a database, but somebody may want it back');
  await expect(openSqlite(folder)).rejects.toThrow(`Cannot open the history in ${file}`);
  expect(readFileSync(file, 'utf8')).toBe('not a database, but somebody may want it back');
});

test("a newer release's database is refused", async () => {
  const folder = scratchFolder();
  const { db, close } = await openSqlite(folder);
  await sql`insert into kysely_migration values ('9999-future', '2099-01-01T00:00:00.000Z')`.execute(db);
  await close();
  await expect(openSqlite(folder)).rejects.toThrow(/written by a newer Rollcall/);
});

test('a full disk is named, and writing goes on once there is room', async () => {
  const { db, close } = await openSqlite(scratchFolder());
  const writes = [{ table: 'deployments', deployment: 'a/b/c', memory: { uid: 'x'.repeat(100_000) } }];
  await sql`pragma max_page_count = 1`.execute(db);
  await expect(saveAll(db, writes)).rejects.toThrow('disk is full');
  await sql`pragma max_page_count = 1000`.execute(db);
  await saveAll(db, writes);
  await close();
});

test('a value that would abort the process is an error', async () => {
  const { db, close } = await openSqlite(null);
  await expect(sql`select ${true}`.execute(db)).rejects.toThrow('Cannot store a value of type boolean');
  await close();
});
