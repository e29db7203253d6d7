import type { ColumnDefinitionBuilder, Kysely } from 'kysely';

const required = (column: ColumnDefinitionBuilder): ColumnDefinitionBuilder => column.notNull();
// The driver returns a bigint as a string.
const counter = 'double precision';

export async function up({ schema }: Kysely<unknown>): Promise<void> {
  await schema
    .createTable('monitors')
    .addColumn('cluster', 'text', (column) => column.primaryKey())
    .addColumn('identity', 'text', required)
    .addColumn('term', 'text', required)
    .addColumn('revision', counter, required)
    .addColumn('beat_at', 'timestamptz')
    .execute();
  await schema
    .createTable('verdicts')
    .addColumn('subject', 'text', (column) => column.primaryKey())
    .addColumn('cluster', 'text', required)
    .addColumn('revision', counter, required)
    .addColumn('body', 'bytea')
    .execute();
  await schema.createIndex('verdicts_revision').on('verdicts').columns(['cluster', 'revision']).execute();
  await schema
    .createTable('copies')
    .addColumn('cluster', 'text', (column) => column.primaryKey())
    .addColumn('alive_at', 'double precision', required)
    .execute();
}
