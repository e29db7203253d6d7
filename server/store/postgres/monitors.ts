import { randomUUID } from 'node:crypto';
import { sql } from 'kysely';
import type { Db, SharedTables } from '../schema';
import { lockKey } from './migrate';

/** Who monitors a cluster, or last did. */
export interface Lease {
  cluster: string;
  term: string;
  identity: string[];
  revision: number;
  /** How long ago it last wrote, by the database's clock alone. Null before its first write. */
  silentForMs: number | null;
  /** Until when it counts as having watched, by its own clock. */
  aliveAt: number | null;
}

export async function readLeases(db: Db, cluster?: string): Promise<Lease[]> {
  const rows = await db
    .withTables<SharedTables>()
    .selectFrom('monitors')
    .leftJoin('clusters', 'clusters.cluster', 'monitors.cluster')
    .select(['monitors.cluster', 'term', 'identity', 'revision', 'alive_at as aliveAt'])
    .select(sql<number | null>`abs(extract(epoch from clock_timestamp() - beat_at) * 1000)::float8`.as('silentForMs'))
    .$if(cluster !== undefined, (query) => query.where('monitors.cluster', '=', cluster ?? ''))
    .execute();
  return rows.map((row) => ({ ...row, identity: JSON.parse(row.identity) }));
}

/** Has the server end this session, and so free its locks, when we freeze or the network drops us. */
export async function limitSession(db: Db, ms: number): Promise<void> {
  await sql`
    select set_config(name, ${String(ms)}, false) from pg_settings
    where name in ('idle_session_timeout', 'idle_in_transaction_session_timeout', 'statement_timeout', 'tcp_user_timeout')
  `.execute(db);
}

/** How far our clock is ahead of the database's. */
export async function readClockSkew(db: Db): Promise<number> {
  const { rows } = await sql<{ now: Date }>`select clock_timestamp() as now`.execute(db);
  return Date.now() - Number(rows[0]?.now);
}

/** The lock lasts as long as the session. */
export async function tryLock(db: Db, cluster: string): Promise<boolean> {
  const { rows } = await sql<{ taken: boolean }>`select pg_try_advisory_lock(${lockKey(cluster)}) as taken`.execute(db);
  return rows[0]?.taken ?? false;
}

/** For a holder that the limits miss: one cut off in mid-message, or on PostgreSQL before 14. */
export async function evictStuckHolder(db: Db, cluster: string, stuckForMs: number): Promise<void> {
  await sql`
    select pg_terminate_backend(pid) from pg_locks join pg_stat_activity using (pid)
    where locktype = 'advisory' and granted and objsubid = 1 and database = datid and datname = current_database()
      and (classid::bigint << 32 | objid::bigint) = ${lockKey(cluster)}
      and state_change < clock_timestamp() - ${stuckForMs} * interval '1 millisecond'
  `.execute(db);
}

/** Under the lock. Returns the new term; from here on, no earlier one can write. */
export async function beginTerm(db: Db, cluster: string, identity: string[]): Promise<string> {
  const term = randomUUID();
  const row = { term, fenced_term: term, identity: JSON.stringify(identity) };
  const shared = db.withTables<SharedTables>();
  await shared
    .insertInto('monitors')
    .values({ cluster, revision: 0, beat_at: null, ...row })
    .onConflict((conflict) => conflict.column('cluster').doUpdateSet(row))
    .execute();
  // Followers read every row again in a new term, so they need no marks of what was forgotten.
  await shared.deleteFrom('verdicts').where('cluster', '=', cluster).where('body', 'is', null).execute();
  return term;
}

/** First in each transaction: it fails once another term has begun. Returns the revision for what it writes. */
export async function beat(transaction: Db, cluster: string, term: string, hasNews: boolean): Promise<number> {
  const row = await transaction
    .withTables<SharedTables>()
    .updateTable('monitors')
    .set({ beat_at: sql`clock_timestamp()`, revision: sql`revision + ${Number(hasNews)}` })
    .where('cluster', '=', cluster)
    .where('term', '=', term)
    .returning('revision')
    .executeTakeFirst();
  if (!row) throw new Error(`Another replica now monitors ${cluster}`);
  return row.revision;
}
