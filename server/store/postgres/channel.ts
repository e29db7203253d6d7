import { deflateSync, inflateSync } from 'node:zlib';
import { sql } from 'kysely';
import type { Db } from '../schema';
import type { Session } from './session';

/** A payload holds less than 8,000 bytes. */
const PART_LENGTH = 7900;
// Channels belong to the database, and each of its schemas may hold a history of its own.
const channel = sql<string>`'rollcall_' || md5(current_schema())`;

/** How a verdict differs from its row at `revision`. One that is missed is made good by the next. */
export type Figures = [subject: string, revision: number, change: unknown];

export type Message =
  | { kind: 'news'; cluster: string; revision: number; figures: Figures[] }
  /** A follower has read the rows anew, and asks for all figures. */
  | { kind: 'hello'; cluster: string };

/** In one statement, so that the parts arrive together and in order, and only if the transaction commits. */
export async function notify(db: Db, message: Message): Promise<void> {
  const text = deflateSync(JSON.stringify(message)).toString('base64');
  const count = Math.ceil(text.length / PART_LENGTH);
  const parts = Array.from(
    { length: count },
    (_, index) => `${index} ${count} ${text.slice(index * PART_LENGTH, (index + 1) * PART_LENGTH)}`,
  );
  await sql`select pg_notify(${channel}, part) from unnest(${parts}::text[]) as part`.execute(db);
}

export async function listen(session: Session, hear: (message: Message) => void): Promise<void> {
  let text = '';
  session.onNotification((payload) => {
    const [index, count, part = ''] = payload.split(' ');
    text = index === '0' ? part : text + part;
    if (Number(index) + 1 !== Number(count)) return;
    try {
      hear(JSON.parse(inflateSync(Buffer.from(text, 'base64')).toString()));
    } catch {
      // The rows hold the verdicts, and are read every second anyway.
    }
  });
  const { rows } = await sql<{ name: string }>`select ${channel} as name`.execute(session.db);
  await sql`listen ${sql.id(rows[0]?.name ?? '')}`.execute(session.db);
}
