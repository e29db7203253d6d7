import { type Kysely, sql } from 'kysely';

export async function up({ schema }: Kysely<unknown>): Promise<void> {
  for (const table of ['moments', 'samples']) {
    await schema
      .alterTable(table)
      .addColumn('packed', 'integer', (column) => column.notNull().defaultTo(0))
      .execute();
    // So that finding what is left to pack does not read every pack.
    await schema
      .createIndex(`${table}_loose`)
      .on(table)
      .columns(['subject', 'build', 'at'])
      .where(sql.ref('packed'), '=', 0)
      .execute();
  }
}
