import { setImmediate } from 'node:timers/promises';
import { HOUR } from '@/lib/format/time';
import { thin } from '@/lib/history/samples';
import { splitAt, unpackedSeries } from './packing';
import type { Db } from './schema';
import { entriesOf, isUnpacked, type Series } from './series';
import { storable } from './text';

/** Small enough that verdicts and pages never wait on it. */
const BATCH = 500;

async function inBatches(step: () => Promise<number>): Promise<void> {
  while ((await step()) >= BATCH) await setImmediate();
  await setImmediate();
}

async function buildsOf(db: Db, table: Series['table'], subject: string, before: number): Promise<string[]> {
  const rows = await db
    .selectFrom(table)
    .select('build')
    .distinct()
    .where('subject', '=', subject)
    .where('at', '<', before)
    .execute();
  return rows.map(({ build }) => build);
}

/** With `keepLast`, the last row before the cutoff stays: it says what held from the cutoff on. */
async function expireSeries(db: Db, series: Series, cutoff: number, keepLast: boolean): Promise<void> {
  const { table, subject, build } = series;
  await splitAt(db, series, cutoff);
  const old = db
    .selectFrom(table)
    .select('at')
    .where('subject', '=', subject)
    .where('build', '=', build)
    .where('at', '<', cutoff);
  await inBatches(async () => {
    const batch = old
      .orderBy('at', 'desc')
      .limit(BATCH)
      .offset(keepLast ? 1 : 0);
    const result = await db
      .deleteFrom(table)
      .where('subject', '=', subject)
      .where('build', '=', build)
      .where('at', 'in', batch)
      .executeTakeFirst();
    return Number(result.numDeletedRows);
  });
}

async function deleteEvents(db: Db, deployment: string, cutoff: number, builds: string[]): Promise<void> {
  let old = db.selectFrom('events').select('key').where('deployment', '=', deployment).where('ended_at', '<', cutoff);
  if (builds.length > 0)
    old = old.where((eb) => eb.or([eb('kept_with', 'is', null), eb('kept_with', 'not in', builds)]));
  await inBatches(async () => {
    const result = await db
      .deleteFrom('events')
      .where('deployment', '=', deployment)
      .where('key', 'in', old.limit(BATCH))
      .executeTakeFirst();
    return Number(result.numDeletedRows);
  });
}

/** Deletes a deployment's or cluster's history before `cutoff`, but for the life story of the builds still remembered. */
export async function expire(db: Db, subject: string, builds: string[], cutoff: number): Promise<void> {
  await deleteEvents(db, subject, cutoff, builds);
  for (const table of ['moments', 'samples'] as const) {
    for (const build of await buildsOf(db, table, subject, cutoff)) {
      await expireSeries(db, { table, subject, build }, cutoff, build === '' || builds.map(storable).includes(build));
    }
  }
}

/** The memory goes last, so that an interrupted deletion is taken up again. `isReborn` stops it. */
export async function forget(
  db: Db,
  deployment: string,
  deletedBefore: number,
  isReborn: () => boolean,
): Promise<boolean> {
  await expire(db, deployment, [], deletedBefore);
  return db.transaction().execute(async (transaction) => {
    if (isReborn()) return false;
    await transaction.deleteFrom('events').where('deployment', '=', deployment).execute();
    await transaction.deleteFrom('moments').where('subject', '=', deployment).execute();
    await transaction.deleteFrom('samples').where('subject', '=', deployment).execute();
    await transaction.deleteFrom('deployments').where('deployment', '=', deployment).execute();
    return true;
  });
}

/** Of the samples that differ only in their backlog or the share that fails, keeps each hour's peaks and last. */
export async function thinSamples(db: Db, subject: string, before: number): Promise<void> {
  for (const { build } of await unpackedSeries(db, 'samples', subject, before)) {
    await inBatches(async () => {
      const ofBuild = { subject, build, thinnable: 1 } as const;
      const rows = await db
        .selectFrom('samples')
        .select(['at', 'packed', 'body'])
        .where((eb) => eb.and(ofBuild))
        .where(isUnpacked)
        .where('at', '<', before)
        .orderBy('at')
        .limit(BATCH)
        .execute();
      const last = rows.at(-1);
      if (!last) return 0;
      const entries = rows.flatMap((row) => entriesOf(row) ?? []);
      const samples = entries.map(({ at, json }) => ({ at, measures: JSON.parse(json) }));
      const damaged = rows.filter((row) => !entries.some(({ at }) => at === row.at));
      const kept = [...thin(samples, HOUR), ...damaged].map(({ at }) => at);
      await db
        .updateTable('samples')
        .set({ thinnable: 0 })
        .where((eb) => eb.and(ofBuild))
        .where('at', 'in', kept)
        .execute();
      await db
        .deleteFrom('samples')
        .where((eb) => eb.and(ofBuild))
        .where('at', '<=', last.at)
        .execute();
      return rows.length;
    });
  }
}
