import { setImmediate } from 'node:timers/promises';
import { DAY } from '@/lib/format/time';
import type { Db } from './schema';
import { type Entry, entriesOf, isUnpacked, type Row, rowsFrom, rowsOf, type Series, toPack } from './series';

/** More would save little, slow a frozen page, and lose more with a damaged row. */
export const PACK_ENTRIES = 32;
const PACK_CHARACTERS = 256 * 1024;

/** By whole days, so that a pack with room is rewritten once a day and not at every sweep. */
export function packBefore(now: number): number {
  return Math.floor(now / DAY) * DAY - DAY;
}

interface Group {
  rows: Row[];
  entries: Entry[];
}

/** All or none. It fails if another replica's sweep has changed one of the rows since we read it. */
async function replace(db: Db, { table, subject, build }: Series, rows: Row[], packs: Entry[][]): Promise<void> {
  const values = packs.map((entries) => ({
    subject,
    build,
    ...toPack(table, entries),
    ...(table === 'samples' && { thinnable: 0 as const }),
  }));
  await db.transaction().execute(async (transaction) => {
    const { numDeletedRows } = await transaction
      .deleteFrom(table)
      .where('subject', '=', subject)
      .where('build', '=', build)
      .where(
        'at',
        'in',
        rows.map(({ at }) => at),
      )
      .where((eb) => eb.or(rows.map(({ at, packed }) => eb.and({ at, packed }))))
      .executeTakeFirst();
    if (Number(numDeletedRows) !== rows.length) throw new Error(`The history of ${subject} changed during a sweep`);
    await transaction.insertInto(table).values(values).execute();
  });
}

function fits(entries: Entry[]): boolean {
  return entries.length <= PACK_ENTRIES && entries.reduce((sum, { json }) => sum + json.length, 0) <= PACK_CHARACTERS;
}

/** Neighbours that fit into one pack. A damaged row is in none, and no pack reaches across it. */
function groupsOf(rows: Row[]): Group[] {
  const groups: Group[] = [];
  let open: Group | null = null;
  for (const row of rows) {
    const entries = row.packed < PACK_ENTRIES ? entriesOf(row) : null;
    if (!entries) open = null;
    else if (open && fits([...open.entries, ...entries])) {
      open.rows.push(row);
      open.entries.push(...entries);
    } else {
      open = { rows: [row], entries };
      groups.push(open);
    }
  }
  return groups;
}

async function packSeries(db: Db, series: Series, before: number): Promise<void> {
  for (let after = -Infinity; ; ) {
    const unpacked = rowsOf(db, series).where(isUnpacked).where('at', '>', after).where('at', '<', before);
    const first = await unpacked.orderBy('at').limit(1).executeTakeFirst();
    if (!first) return;
    // From the row before it, which may be a pack with room.
    const rows = await rowsFrom(db, series, first.at - 1)
      .where('at', '<', before)
      .limit(PACK_ENTRIES + 1)
      .execute();
    for (const group of groupsOf(rows)) {
      if (group.rows.every(({ packed }) => packed > 0)) continue;
      // Out of order only after a clock was set back by days.
      await replace(db, series, group.rows, [group.entries.sort((a, b) => a.at - b.at)]);
    }
    after = rows.at(-1)?.at ?? before;
    await setImmediate();
  }
}

export async function unpackedSeries(
  db: Db,
  table: Series['table'],
  subject: string,
  before: number,
): Promise<Series[]> {
  const rows = await db
    .selectFrom(table)
    .select('build')
    .distinct()
    .where('subject', '=', subject)
    .where(isUnpacked)
    .where('at', '<', before)
    .execute();
  return rows.map(({ build }) => ({ table, subject, build }));
}

/** Gathers older moments and samples into packs, losing nothing. Packed samples are not thinned, so thin them first. */
export async function pack(db: Db, subject: string, before: number): Promise<void> {
  for (const table of ['moments', 'samples'] as const) {
    for (const series of await unpackedSeries(db, table, subject, before)) await packSeries(db, series, before);
  }
}

/** Leaves the last entry before the cutoff in a row of its own, so that retention can go by whole rows. */
export async function splitAt(db: Db, series: Series, cutoff: number): Promise<void> {
  const row = await rowsOf(db, series).where('at', '<', cutoff).orderBy('at', 'desc').limit(1).executeTakeFirst();
  const entries = row && row.packed > 1 && entriesOf(row);
  if (!entries) return;
  const parts = [entries.filter(({ at }) => at < cutoff).slice(-1), entries.filter(({ at }) => at >= cutoff)];
  await replace(
    db,
    series,
    [row],
    parts.filter((part) => part.length > 0),
  );
}
