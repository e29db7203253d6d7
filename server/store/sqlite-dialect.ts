import { type Dialect, SqliteAdapter, type SqliteDatabase, SqliteDialect } from 'kysely';
import type Database from 'libsql';
import { messageOf } from '@/lib/format/text';
import { storable } from './text';

/** SQLite can roll back schema changes, so a kill in mid-migration need not leave half a schema. */
class TransactionalAdapter extends SqliteAdapter {
  override get supportsTransactionalDdl(): boolean {
    return true;
  }
}

class TransactionalDialect extends SqliteDialect {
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

export function reasonOf(error: unknown): string {
  return messageOf(error).split('\n')[0] ?? '';
}

/** Returns the error with which the statement that met the damage fails, and every write after it. */
type OnDamage = (reason: string) => Error;

function forKysely(database: Database.Database, onDamage: OnDamage): SqliteDatabase {
  let damage: Error | null = null;
  function watched<T>(work: () => T): T {
    try {
      return work();
    } catch (error) {
      if (!/disk image is malformed|malformed database schema|is not a database/.test(reasonOf(error))) throw error;
      damage ??= onDamage(reasonOf(error));
      throw damage;
    }
  }
  return {
    close: () => void database.close(),
    prepare: (sql) => {
      const isRollback = sql === 'rollback';
      // A full disk ends the transaction itself, and the failed rollback would then hide the cause.
      const statement = watched(() => database.prepare(isRollback && !database.inTransaction ? 'select 1' : sql));
      if (damage && !statement.reader && !isRollback) throw damage;
      return {
        reader: statement.reader,
        all: (parameters) => watched(() => statement.all(checked(parameters))),
        run: (parameters) => watched(() => statement.run(checked(parameters))),
        iterate: (parameters) => statement.iterate(checked(parameters)),
      };
    },
  };
}

/** Kysely over libsql. Once a statement has met a damaged page, it only reads. */
export function libsqlDialect(database: Database.Database, onDamage: OnDamage): Dialect {
  return new TransactionalDialect({ database: forKysely(database, onDamage) });
}
