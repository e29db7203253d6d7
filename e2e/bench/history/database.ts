import { sql } from 'kysely';
import { type DeploymentRef, parseRefKey, refKey } from '@/lib/observation/ref';
import type { Db } from '@/server/store/schema';
import { entriesOf, rowsOf, toPack } from '@/server/store/series';
import { openSqlite } from '@/server/store/sqlite';

/** The column of each table that names the deployment. */
const owners = { deployments: 'deployment', events: 'deployment', moments: 'subject', samples: 'subject' } as const;
export type Table = keyof typeof owners;
export const tables = Object.keys(owners) as Table[];
export type Space = Record<Table, number>;

export function spaceFrom(bytesOf: (table: Table) => number): Space {
  return Object.fromEntries(tables.map((table) => [table, bytesOf(table)])) as Space;
}

async function columnsOf(db: Db, table: Table): Promise<string[]> {
  const { rows } = await sql<{ name: string }>`select name from pragma_table_info(${table})`.execute(db);
  return rows.map(({ name }) => name);
}

/** The bytes of the values alone. Unlike pages, they can be counted exactly over a short stretch. */
export async function contentOf(db: Db): Promise<Space> {
  const space = spaceFrom(() => 0);
  for (const table of tables) {
    const lengths = (await columnsOf(db, table)).map((name) => sql`total(length(cast(${sql.ref(name)} as blob)))`);
    const query = sql<{ bytes: number }>`select ${sql.join(lengths, sql` + `)} as bytes from ${sql.table(table)}`;
    space[table] = (await query.execute(db)).rows[0]?.bytes ?? 0;
  }
  return space;
}

/** Whole pages, indexes included. */
export async function pagesOf(db: Db): Promise<Space> {
  const { rows } = await sql<{ owner: string; bytes: number }>`
    select tbl_name as owner, sum(pgsize) as bytes from dbstat join sqlite_master using (name) group by tbl_name
  `.execute(db);
  return spaceFrom((table) => rows.find(({ owner }) => owner === table)?.bytes ?? 0);
}

/** With the original's IDs and card keys, the outages of all the copies would be one incident. */
async function tellFindingsApart(db: Db, original: DeploymentRef, copies: DeploymentRef[]): Promise<void> {
  const subject = refKey(original);
  const rows = await rowsOf(db, { table: 'moments', subject, build: '' }).execute();
  const packs = rows
    .map((row) => entriesOf(row) ?? [])
    .filter((pack) => pack.some(({ json }) => json.includes('"cards"')));
  const namesOf = ({ namespace, name }: DeploymentRef): string => `"namespace":"${namespace}","name":"${name}"`;
  for (const [copy, ref] of copies.entries()) {
    const own = refKey(ref);
    const renamed = (json: string): string =>
      json
        .replaceAll(`:${subject}/`, `:${own}/`)
        .replaceAll(namesOf(original), namesOf(ref))
        .replace(/"(id|verdictBasis)":"(?=[A-Z])/g, `$&${copy}_`);
    for (const pack of packs) {
      const { at, ...row } = toPack(
        'moments',
        pack.map((entry) => ({ ...entry, json: renamed(entry.json) })),
      );
      await db
        .updateTable('moments')
        .set({ packed: row.packed, body: Buffer.from(row.body) })
        .where((eb) => eb.and({ subject: own, build: '', at }))
        .execute();
    }
    await db
      .updateTable('events')
      .set({ body: sql`replace(body, '"findingId":"', ${`"findingId":"${copy}_`})` })
      .where('deployment', '=', own)
      .where('key', 'like', 'finding/%')
      .execute();
  }
}

/** Gives other deployments the same history. Their rows interleave, as they do when written over time. */
export async function copyHistory(db: Db, original: DeploymentRef, copies: DeploymentRef[]): Promise<void> {
  for (const table of tables) {
    const columns = await columnsOf(db, table);
    const values = columns.map((name) => sql.ref(name === owners[table] ? 'copies.value' : `${table}.${name}`));
    await sql`
      insert into ${sql.table(table)} (${sql.join(columns.map((name) => sql.ref(name)))})
      select ${sql.join(values)} from ${sql.table(table)} cross join json_each(${JSON.stringify(copies.map(refKey))}) as copies
      where ${sql.ref(owners[table])} = ${refKey(original)}
    `.execute(db);
  }
  await tellFindingsApart(db, original, copies);
  await sql`pragma wal_checkpoint(truncate)`.execute(db);
}

/** The copies are named after the original, with a number. */
export function multiply(db: Db, subject: string, count: number): Promise<void> {
  const copies = Array.from({ length: count }, (_, index) => parseRefKey(`${subject}-${index + 1}`));
  return copyHistory(db, parseRefKey(subject), copies);
}

export async function deleteHistory(db: Db, ref: DeploymentRef): Promise<void> {
  for (const table of tables) {
    await sql`delete from ${sql.table(table)} where ${sql.ref(owners[table])} = ${refKey(ref)}`.execute(db);
  }
}

/** In every tenth copy. The others keep their rollouts. */
export async function keepATenthOfOutages(dataDir: string): Promise<void> {
  const { db, close } = await openSqlite(dataDir);
  await db.deleteFrom('events').where('key', 'like', 'finding/%').where('deployment', 'not like', '%0').execute();
  await close();
}
