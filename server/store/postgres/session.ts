import { Kysely, PostgresDialect, type PostgresPoolClient } from 'kysely';
import pg from 'pg';
import { formatDuration } from '@/lib/format/time';
import type { Db, Tables } from '../schema';
import { storable } from '../text';
import type { Address } from './address';

/** A server that hangs keeps the socket open, so only our own deadline ends the wait. */
async function query(client: pg.Client, text: string, values: unknown[], timeoutMs: number): Promise<pg.QueryResult> {
  const timer = setTimeout(
    () => client.connection.stream.destroy(new Error(`No answer in ${formatDuration(timeoutMs)}`)),
    timeoutMs,
  );
  try {
    return await client.query(
      text,
      values.map((value) => (typeof value === 'string' ? storable(value) : value)),
    );
  } finally {
    clearTimeout(timer);
  }
}

function kyselyOver(
  borrow: () => Promise<{ client: pg.Client; release(): void }>,
  end: () => Promise<void>,
  timeoutMs: number,
): Db {
  async function connect(): Promise<PostgresPoolClient> {
    const { client, release } = await borrow();
    const run = (text: string, values: unknown[]): Promise<unknown> => query(client, text, values, timeoutMs);
    return { query: run as PostgresPoolClient['query'], release };
  }
  return new Kysely<Tables>({ dialect: new PostgresDialect({ pool: { connect, end } }) });
}

/** One connection that is never made anew, so a lock that it took is held for as long as its queries succeed. */
export class Session {
  readonly db: Db;
  /** Why it ended. Null while it is open. */
  ended: Error | null = null;
  private queue: Promise<void> = Promise.resolve();

  private constructor(
    private readonly client: pg.Client,
    timeoutMs: number,
  ) {
    client.on('error', (error) => {
      this.ended ??= error;
    });
    this.db = kyselyOver(
      () => this.borrow(),
      () => this.close(),
      timeoutMs,
    );
  }

  static async open(address: Address, connectMs: number, queryMs = connectMs): Promise<Session> {
    const session = new Session(new pg.Client(address.clientConfig(connectMs)), queryMs);
    try {
      await session.client.connect();
      return session;
    } catch (error) {
      await session.close();
      throw error;
    }
  }

  onNotification(hear: (payload: string) => void): void {
    this.client.on('notification', ({ payload }) => hear(payload ?? ''));
  }

  /** Never waits for the server. */
  async close(): Promise<void> {
    this.ended ??= new Error('The connection is closed');
    this.client.end().catch(() => undefined);
    await new Promise(setImmediate);
    this.client.connection.stream.destroy();
  }

  /** One user at a time, so that nothing lands inside another's transaction. */
  private async borrow(): Promise<{ client: pg.Client; release(): void }> {
    const turn = this.queue;
    let release = (): void => undefined;
    this.queue = new Promise((resolve) => {
      release = resolve;
    });
    await turn;
    if (!this.ended) return { client: this.client, release };
    release();
    throw this.ended;
  }
}

/** For reading. While `problem` names one, queries fail at once, so that no page waits for a server that is away. */
export function openPool(address: Address, timeoutMs: number, problem: () => string | null): Db {
  const pool = new pg.Pool({ ...address.clientConfig(timeoutMs), max: 4, allowExitOnIdle: true });
  // The pool drops a broken connection, and a query that was using it rejects.
  pool.on('error', () => undefined).on('connect', (client) => client.on('error', () => undefined));
  async function borrow(): Promise<{ client: pg.Client; release(): void }> {
    const known = problem();
    if (known) throw new Error(known);
    const client = await pool.connect();
    return { client: client as unknown as pg.Client, release: () => client.release() };
  }
  return kyselyOver(borrow, async () => void pool.end().catch(() => undefined), timeoutMs);
}
