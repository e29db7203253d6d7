import { accessSync, constants, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { Kysely, Migrator, SqliteAdapter, type SqliteDatabase, SqliteDialect } from 'kysely';
import Database from 'libsql';
import { messageOf } from '@/lib/text';
import { StartupError } from '../startup-error';
import { migrations } from './migrations';
import type { Tables } from './schema';
import { storable } from './text';

export interface OpenDatabase {
  db: Kysely<Tables>;
  close(): Promise<void>;
}

/** SQLite can roll back schema changes, so a kill in mid-migration need not leave half a schema. */
class TransactionalAdapter extends SqliteAdapter {
  override get supportsTransactionalDdl(): boolean {
    return true;
  }
}

class Dialect extends SqliteDialect {
  override createAdapter(): SqliteAdapter {
    return new TransactionalAdapter();
  }
}

/** libsql aborts the whole process when it is given a value that it cannot bind, such as a boolean. */
function checked(parameters: readonly unknown[]): unknown[] {
  const bad = parameters.findIndex(
    (each) => !(each === null || Buffer.isBuffer(each) || ['string', 'number'].includes(typeof each)),
  );
  if (bad >= 0) throw new TypeError(`Cannot store a value of type ${typeof parameters[bad]}`);
  return parameters.map((each) => (typeof each === 'string' ? storable(each) : each));
}

function forKysely(database: Database.Database): SqliteDatabase {
  return {
    close: () => void database.close(),
    prepare: (sql) => {
      // A full disk ends the transaction itself, and the failed rollback would then hide the cause.
      const statement = database.prepare(sql === 'rollback' && !database.inTransaction ? 'select 1' : sql);
      return {
        reader: statement.reader,
        all: (parameters) => statement.all(checked(parameters)),
        run: (parameters) => statement.run(checked(parameters)),
        iterate: (parameters) => statement.iterate(checked(parameters)),
      };
    },
  };
}

function reasonOf(error: unknown): string {
  return messageOf(error).split('\n')[0] ?? '';
}

/** Returns the way to unlock. The operating system releases the lock with the process, so none survives a crash. */
export function lockFolder(dataDir: string): () => void {
  try {
    mkdirSync(dataDir, { recursive: true, mode: 0o700 });
    accessSync(dataDir, constants.W_OK);
    const lock = new Database(join(dataDir, 'rollcall.lock'));
    lock.exec('PRAGMA busy_timeout = 1000; BEGIN EXCLUSIVE');
    return () => {
      lock.exec('ROLLBACK');
      lock.close();
    };
  } catch (error) {
    throw new StartupError(
      /locked|busy/i.test(reasonOf(error))
        ? `Another Rollcall is using the data folder ${dataDir}. Stop it, or choose another folder with --data-dir.`
        : `Cannot write to the data folder ${dataDir} (${reasonOf(error)}). Choose a writable folder with --data-dir.`,
    );
  }
}

/** Checking reads the whole file, which for a larger one would keep the pages waiting. */
const MOST_CHECKED_BYTES = 256 * 2 ** 20;

/** SQLite notices a damaged page only when it reads it, and would meanwhile write to the rest. */
function checkPages(database: Database.Database): void {
  const ask = (sql: string): unknown => database.prepare(sql).raw().all().flat()[0];
  if (Number(ask('PRAGMA page_count')) * Number(ask('PRAGMA page_size')) > MOST_CHECKED_BYTES) return;
  if (ask('PRAGMA quick_check(1)') !== 'ok') throw new Error('database disk image is malformed');
}

async function migrate(file: string): Promise<Kysely<Tables>> {
  const database = new Database(file);
  const db = new Kysely<Tables>({ dialect: new Dialect({ database: forKysely(database) }) });
  database.exec('PRAGMA busy_timeout = 1000');
  checkPages(database);
  const { error } = await new Migrator({ db, provider: { getMigrations: async () => migrations } }).migrateToLatest();
  if (error) {
    await db.destroy();
    throw error;
  }
  database.exec('PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL');
  return db;
}

/** With no folder, history lives in memory and ends with the process. */
export async function openSqlite(dataDir: string | null): Promise<OpenDatabase> {
  const unlock = dataDir === null ? (): void => undefined : lockFolder(dataDir);
  const file = dataDir === null ? ':memory:' : join(dataDir, 'history.db');
  try {
    const db = await migrate(file);
    return { db, close: () => db.destroy().finally(unlock) };
  } catch (error) {
    unlock();
    throw new StartupError(
      /previously executed migration/.test(reasonOf(error))
        ? `The history in ${file} was written by a newer Rollcall, and is left untouched. Upgrade, or choose another folder with --data-dir.`
        : `Cannot open the history in ${file} (${reasonOf(error)}); it is left untouched. Move it away, or choose another folder with --data-dir.`,
    );
  }
}
