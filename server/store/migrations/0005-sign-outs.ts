import type { Kysely } from 'kysely';

export async function up({ schema }: Kysely<unknown>): Promise<void> {
  await schema
    .createTable('sign_outs')
    .addColumn('id', 'text', (column) => column.primaryKey())
    .addColumn('until', 'double precision', (column) => column.notNull())
    .execute();
}
