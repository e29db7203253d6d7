import { type Kysely, sql } from 'kysely';

/** Only indexes, so that a stretch of time is read without the rest. `activity-reads.ts` repeats their conditions. */
export async function up(db: Kysely<unknown>): Promise<void> {
  await sql`create index events_passing on events (ended_at, at) where kept_with is null`.execute(db);
  await sql`create index events_builds on events (deployment, kept_with) where kept_with is not null`.execute(db);
  await sql`
    create index events_arrivals on events (deployment, at, kept_with)
    where (body like '%"kind":"pending"%' or body like '%"kind":"ramping"%' or body like '%"kind":"current"%')
  `.execute(db);
}
