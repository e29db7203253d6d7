import type { ColumnDefinitionBuilder, Kysely } from 'kysely';

const required = (column: ColumnDefinitionBuilder): ColumnDefinitionBuilder => column.notNull();
// Holds epoch milliseconds exactly, and every driver returns it as a number.
const instant = 'double precision';

export async function up({ schema }: Kysely<unknown>): Promise<void> {
  await schema
    .createTable('deployments')
    .addColumn('deployment', 'text', (column) => column.primaryKey())
    .addColumn('memory', 'text', required)
    .execute();
  await schema
    .createTable('clusters')
    .addColumn('cluster', 'text', (column) => column.primaryKey())
    .addColumn('findings', 'text', required)
    .addColumn('alive_at', instant, required)
    .execute();
  await schema
    .createTable('events')
    .addColumn('deployment', 'text', required)
    .addColumn('key', 'text', required)
    .addColumn('at', instant, required)
    .addColumn('recorded_at', instant, required)
    .addColumn('position', 'double precision', required)
    .addColumn('ended_at', instant)
    .addColumn('kept_with', 'text')
    .addColumn('body', 'text', required)
    .addPrimaryKeyConstraint('events_key', ['deployment', 'key', 'recorded_at'])
    .execute();
  await schema
    .createTable('moments')
    .addColumn('subject', 'text', required)
    .addColumn('build', 'text', required)
    .addColumn('at', instant, required)
    // PostgreSQL's name for bytes. SQLite stores bytes in a column of any type.
    .addColumn('body', 'bytea', required)
    .addPrimaryKeyConstraint('moments_key', ['subject', 'build', 'at'])
    .execute();
  await schema
    .createTable('samples')
    .addColumn('subject', 'text', required)
    .addColumn('build', 'text', required)
    .addColumn('at', instant, required)
    .addColumn('thinnable', 'integer', required)
    .addColumn('body', 'text', required)
    .addPrimaryKeyConstraint('samples_key', ['subject', 'build', 'at'])
    .execute();
}
