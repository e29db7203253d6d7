import { type RawBuilder, sql } from 'kysely';
import { compareText } from '@/lib/format/text';
import { MINUTE, SECOND } from '@/lib/format/time';
import { StartupError } from '../../startup-error';
import { postgresMigrations } from '../migrations';
import type { Db } from '../schema';
import { type Address, isPassing } from './address';
import { Session } from './session';

const tables = [
  'deployments',
  'clusters',
  'events',
  'moments',
  'samples',
  'monitors',
  'verdicts',
  'copies',
  'sign_outs',
  'outboxes',
];

/** An index of a long history takes more time to build than any other statement is given. */
const MIGRATION_MS = 10 * MINUTE;

/** Advisory locks belong to the database, and each of its schemas may hold a history of its own. */
export function lockKey(name: string): RawBuilder<string> {
  return sql`hashtextextended('rollcall/' || current_schema() || '/' || ${name}, 0)`;
}

async function missingMigrations(db: Db, address: Address): Promise<string[]> {
  const { rows: found } = await sql`
    select 1 from pg_tables where schemaname = current_schema() and tablename = 'kysely_migration'`.execute(db);
  const { rows } = found.length
    ? await sql<{ name: string }>`select name from kysely_migration`.execute(db)
    : { rows: [] };
  const done = rows.map(({ name }) => name);
  if (done.some((name) => !(name in postgresMigrations))) {
    const writer = done.includes('0001-history') ? 'a newer Rollcall' : 'another program';
    throw new StartupError(
      `The history in PostgreSQL at ${address.name} was written by ${writer}, and is left untouched. Upgrade, or choose another database with --database-url.`,
    );
  }
  return Object.keys(postgresMigrations)
    .filter((name) => !done.includes(name))
    .sort(compareText);
}

/** Not Kysely's migrator: that makes its own tables outside any lock, and leaves them behind when it fails. */
async function migrateInside(db: Db, address: Address): Promise<void> {
  const { rows } = await sql<{ encoding: string }>`
    select current_setting('server_encoding') as encoding,
      set_config('idle_in_transaction_session_timeout', '10s', true),
      pg_advisory_xact_lock(${lockKey('/migration')})`.execute(db);
  if (!/^(UTF8|SQL_ASCII)$/.test(rows[0]?.encoding ?? '')) {
    throw new StartupError(`PostgreSQL at ${address.name} is encoded as ${rows[0]?.encoding}. Rollcall needs UTF8.`);
  }
  const missing = await missingMigrations(db, address);
  await sql`create table if not exists kysely_migration (name text primary key, timestamp text not null)`.execute(db);
  for (const name of missing) {
    await postgresMigrations[name]?.up(db);
    await sql`insert into kysely_migration values (${name}, ${new Date().toISOString()})`.execute(db);
  }
}

/** An error that waiting cannot mend, as a reason not to start. */
export function refusal(address: Address, error: unknown): StartupError {
  if (error instanceof StartupError) return error;
  return new StartupError(
    `Cannot open the history in PostgreSQL at ${address.name} (${address.reason(error)}); it is left untouched. Mend that, or choose another database with --database-url.`,
  );
}

/** Brings the schema up to date, all or nothing. Any number of replicas may call it at once. */
export async function migrate(db: Db, address: Address): Promise<void> {
  try {
    if ((await missingMigrations(db, address)).length > 0) {
      const session = await Session.open(address, 10 * SECOND, MIGRATION_MS);
      await session.db
        .transaction()
        .setIsolationLevel('read committed')
        .execute((transaction) => migrateInside(transaction, address))
        .finally(() => session.close());
    }
    await sql`select 1 from ${sql.join(tables.map((table) => sql.table(table)))} limit 0`.execute(db);
  } catch (error) {
    throw isPassing(error) ? error : refusal(address, error);
  }
}
