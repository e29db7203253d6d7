import { randomBytes } from 'node:crypto';
import { sql } from 'kysely';
import { inject, onTestFinished, type TestContext } from 'vitest';
import { Address } from '../../store/postgres/address';
import { migrate } from '../../store/postgres/migrate';
import { Session } from '../../store/postgres/session';
import type { Db } from '../../store/schema';
import { type OpenDatabase, openSqlite } from '../../store/sqlite';

declare module 'vitest' {
  interface ProvidedContext {
    store?: 'postgres';
    /** Null when the lab's programs are missing. */
    postgresUrl?: string | null;
  }
}

const TIMEOUT_MS = 30_000;

/** Which database this run of a test file is on. */
export const store: 'sqlite' | 'postgres' = inject('store') ?? 'sqlite';

export function skipWithoutStore({ skip }: TestContext): void {
  if (store === 'postgres' && !inject('postgresUrl')) skip();
}

export async function runSql<Row>(url: string, text: string): Promise<Row[]> {
  const session = await Session.open(new Address(url), TIMEOUT_MS);
  try {
    return (await sql.raw<Row>(text).execute(session.db)).rows;
  } finally {
    await session.close();
  }
}

/** The URL of a new schema, which takes far less time than a new database. */
export async function emptyHistory(): Promise<string> {
  const server = inject('postgresUrl') ?? '';
  const schema = `history_${randomBytes(6).toString('hex')}`;
  await runSql(server, `create schema ${schema}`);
  return `${server}?options=${encodeURIComponent(`-c search_path=${schema}`)}`;
}

export async function openPostgres(url: string): Promise<OpenDatabase> {
  const address = new Address(url);
  const session = await Session.open(address, TIMEOUT_MS);
  await migrate(session.db, address).catch(async (error: unknown) => {
    await session.close();
    throw error;
  });
  return { db: session.db, close: () => session.close() };
}

/** An empty history on this run's database, until the test ends. */
export async function openStore(): Promise<Db> {
  const { db, close } = await (store === 'postgres' ? openPostgres(await emptyHistory()) : openSqlite(null));
  onTestFinished(close);
  return db;
}
