import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Kysely, Migrator } from 'kysely';
import Database from 'libsql';
import { StartupError } from '../startup-error';
import { lockFolder } from './folder-lock';
import { migrations } from './migrations';
import type { Db, Tables } from './schema';
import { libsqlDialect, reasonOf } from './sqlite-dialect';

export interface OpenDatabase {
  db: Db;
  close(): Promise<void>;
}

/** Checking reads the whole file, which for a larger one would keep the pages waiting. */
const MOST_CHECKED_BYTES = 256 * 2 ** 20;
const MEND = 'Move it away, or choose another folder with --data-dir.';

/** While this file exists, the next start checks the history whatever its size. */
function damageNoteOf(file: string): string {
  return `${file}.damaged`;
}

/** SQLite notices a damaged page only when it reads it, and would meanwhile write to the rest. */
function checkPages(database: Database.Database, file: string, mostBytes: number): void {
  const ask = (sql: string): unknown => database.prepare(sql).raw().all().flat()[0];
  const isSuspect = existsSync(damageNoteOf(file));
  if (!isSuspect && Number(ask('PRAGMA page_count')) * Number(ask('PRAGMA page_size')) > mostBytes) return;
  if (ask('PRAGMA quick_check(1)') !== 'ok') throw new Error('database disk image is malformed');
  if (isSuspect) rmSync(damageNoteOf(file));
}

function noteDamage(file: string, reason: string): StartupError {
  try {
    writeFileSync(damageNoteOf(file), `${reason}\n`);
  } catch {
    // Without the note, the next run stops writing when it meets the damage, as this one does.
  }
  return new StartupError(`The history in ${file} is damaged (${reason}), and is left untouched from now on. ${MEND}`);
}

async function openFile(file: string, mostCheckedBytes: number): Promise<Db> {
  const database = new Database(file);
  const db = new Kysely<Tables>({ dialect: libsqlDialect(database, (reason) => noteDamage(file, reason)) });
  database.exec('PRAGMA busy_timeout = 1000');
  checkPages(database, file, mostCheckedBytes);
  const { error } = await new Migrator({ db, provider: { getMigrations: async () => migrations } }).migrateToLatest();
  if (error) {
    await db.destroy();
    throw error;
  }
  database.exec('PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL');
  return db;
}

function refusal(file: string, error: unknown): StartupError {
  if (error instanceof StartupError) return error;
  return new StartupError(
    /previously executed migration/.test(reasonOf(error))
      ? `The history in ${file} was written by a newer Rollcall, and is left untouched. Upgrade, or choose another folder with --data-dir.`
      : `Cannot open the history in ${file} (${reasonOf(error)}); it is left untouched. ${MEND}`,
  );
}

/** With no folder, history lives in memory and ends with the process. */
export async function openSqlite(dataDir: string | null, mostCheckedBytes = MOST_CHECKED_BYTES): Promise<OpenDatabase> {
  const unlock = dataDir === null ? (): void => undefined : lockFolder(dataDir);
  const file = dataDir === null ? ':memory:' : join(dataDir, 'history.db');
  try {
    const db = await openFile(file, mostCheckedBytes);
    return { db, close: () => db.destroy().finally(unlock) };
  } catch (error) {
    unlock();
    throw refusal(file, error);
  }
}
