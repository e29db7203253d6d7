import { type Kysely, sql } from 'kysely';

/**
 * A replica of an earlier release that is still connected could take over, and would drop each memory's shelf. It sets
 * `term` alone, so this refuses it once a newer one has led the cluster.
 */
export async function up(db: Kysely<unknown>): Promise<void> {
  await sql`
    alter table monitors
    add column if not exists fenced_term text constraint a_newer_rollcall_has_led check (fenced_term = term)
  `.execute(db);
}
