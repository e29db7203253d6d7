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
    .createTable('events')
    .addColumn('deployment', 'text', required)
    .addColumn('key', 'text', required)
    .addColumn('at', instant, required)
    .addColumn('position', 'double precision', required)
    .addColumn('body', 'text', required)
    .addPrimaryKeyConstraint('events_key', ['deployment', 'key'])
    .execute();
  await schema
    .createTable('clusters')
    .addColumn('cluster', 'text', (column) => column.primaryKey())
    .addColumn('findings', 'text', required)
    .execute();
  await schema
    .createTable('runs')
    .addColumn('cluster', 'text', required)
    .addColumn('started_at', instant, required)
    .addColumn('ended_at', instant, required)
    .addPrimaryKeyConstraint('runs_key', ['cluster', 'started_at'])
    .execute();
}
