import { copyFileSync, existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type Kysely, sql } from 'kysely';
import { messageOf } from '@/lib/format/text';
import { MINUTE, SECOND } from '@/lib/format/time';
import { StartupError } from '../../startup-error';
import { ROWS_AT_ONCE } from '../batches';
import { lockFolder } from '../folder-lock';
import { readOutboxes, writeOutboxes } from '../outboxes';
import type { Db, SharedTables, Tables } from '../schema';
import { readSignOuts, writeSignOut } from '../sign-outs';
import { openSqlite } from '../sqlite';
import { indexable } from '../text';
import { Address } from './address';
import { lockKey, migrate, refusal } from './migrate';
import { Session } from './session';

type Row = Record<string, unknown>;

/** Each table's column that begins with the cluster's name. */
const filedUnder: Record<keyof Tables, string> = {
  clusters: 'cluster',
  deployments: 'deployment',
  events: 'deployment',
  moments: 'subject',
  samples: 'subject',
};
const tables = Object.keys(filedUnder) as (keyof Tables)[];

/** Opening a database replays its log and migrates it, so we open a duplicate. */
function duplicate(dataDir: string, scratch: string): void {
  const unlock = lockFolder(dataDir);
  try {
    for (const name of ['history.db', 'history.db-wal', 'history.db-journal']) {
      if (existsSync(join(dataDir, name))) copyFileSync(join(dataDir, name), join(scratch, name));
    }
  } catch (error) {
    throw new StartupError(`Cannot duplicate the history in ${dataDir} for reading (${messageOf(error)}).`);
  } finally {
    unlock();
  }
}

async function hasHistory(target: Db, cluster: string): Promise<boolean> {
  for (const table of tables) {
    const { rows } = await sql`
      select 1 from ${sql.table(table)} where split_part(${sql.ref(filedUnder[table])}, '/', 1) = ${cluster} limit 1
    `.execute(target);
    if (rows.length > 0) return true;
  }
  return false;
}

/** False when this very history is there already. Holds the cluster's lock, so that no monitor starts meanwhile. */
async function admit(target: Db, cluster: string, aliveAt: number, address: Address): Promise<boolean> {
  const shared = target.withTables<SharedTables>();
  const copy = await shared.selectFrom('copies').select('alive_at').where('cluster', '=', cluster).executeTakeFirst();
  if (copy?.alive_at === aliveAt) return false;
  const { rows } = await sql<{ free: boolean }>`
    select pg_try_advisory_xact_lock(${lockKey(cluster)}) as free`.execute(target);
  if (!rows[0]?.free || (await hasHistory(target, cluster))) {
    throw new StartupError(
      `PostgreSQL at ${address.name} already has other history of the cluster "${cluster}", so nothing was copied. Copy before Rollcall first runs on a database, or choose an empty one.`,
    );
  }
  await shared.deleteFrom('copies').where('cluster', '=', cluster).execute();
  await shared.insertInto('copies').values({ cluster, alive_at: aliveAt }).execute();
  return true;
}

function convert(row: Row): Row {
  if (typeof row.key === 'string') return { ...row, key: indexable(row.key) };
  return row.body instanceof ArrayBuffer ? { ...row, body: Buffer.from(row.body) } : row;
}

async function copyTable(source: Db, target: Db, table: keyof Tables, clusters: Set<string>): Promise<number> {
  let copied = 0;
  for (let after = 0; ; ) {
    const { rows } = await sql<Row & { rowid: number }>`
      select rowid as rowid, * from ${sql.table(table)} where rowid > ${after} order by rowid limit ${ROWS_AT_ONCE}
    `.execute(source);
    const last = rows.at(-1);
    if (!last) return copied;
    after = last.rowid;
    const wanted = rows
      .filter((row) => clusters.has(String(row[filedUnder[table]]).split('/')[0] ?? ''))
      .map(({ rowid: _, ...row }) => convert(row));
    if (wanted.length > 0)
      await (target as unknown as Kysely<Record<string, Row>>).insertInto(table).values(wanted).execute();
    copied += wanted.length;
  }
}

async function copyAll(source: Db, target: Db, address: Address): Promise<Record<string, number>> {
  const clusters = new Set<string>();
  for (const { cluster, alive_at } of await source.selectFrom('clusters').selectAll().execute()) {
    if (await admit(target, cluster, alive_at, address)) clusters.add(cluster);
  }
  const counts: Record<string, number> = {};
  for (const table of tables) counts[table] = clusters.size > 0 ? await copyTable(source, target, table, clusters) : 0;
  // Or the move would bring sessions back that were signed out.
  for (const signOut of await readSignOuts(source)) await writeSignOut(target, signOut);
  // Or open problems would be posted again, and those that end meanwhile never.
  for (const cluster of clusters) {
    await writeOutboxes(target, cluster, JSON.stringify((await readOutboxes(source, cluster)) ?? {}), []);
  }
  return counts;
}

async function copyInto(source: Db, address: Address): Promise<Record<string, number>> {
  const session = await Session.open(address, 10 * SECOND, 5 * MINUTE).catch((error: unknown) => {
    throw refusal(address, error);
  });
  try {
    await migrate(session.db, address);
    return await session.db.transaction().execute((target) => copyAll(source, target, address));
  } catch (error) {
    if (error instanceof StartupError) throw error;
    throw new StartupError(`The copy to PostgreSQL at ${address.name} failed and was undone: ${address.reason(error)}`);
  } finally {
    await session.close();
  }
}

/**
 * Copies a data folder's history into PostgreSQL, all or nothing, and returns the rows copied per table.
 * A history that was copied before counts as none.
 */
export async function copyHistory(dataDir: string, databaseUrl: string): Promise<Record<string, number>> {
  const address = new Address(databaseUrl);
  if (!existsSync(join(dataDir, 'history.db'))) {
    throw new StartupError(`There is no history.db in ${dataDir}. Name the folder that holds it with --data-dir.`);
  }
  const scratch = mkdtempSync(join(tmpdir(), 'rollcall-copy-'));
  try {
    duplicate(dataDir, scratch);
    const source = await openSqlite(scratch).catch((error: unknown) => {
      throw new StartupError(messageOf(error).replaceAll(scratch, dataDir));
    });
    return await copyInto(source.db, address).finally(() => source.close());
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}
