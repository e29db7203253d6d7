import { setImmediate } from 'node:timers/promises';
import { type RawBuilder, sql } from 'kysely';
import type { z } from 'zod';
import type { Revision } from '@/lib/history/event';
import { upgradeEvents } from '@/lib/history/upgrade';
import { inChunks } from './batches';
import type { Db } from './schema';
import { type Entry, entriesOf, jsonAt, type Row, rowsFrom, rowsOf, type Series } from './series';

/** SQLite reads on the one thread, so verdicts get a turn after this many deployments or rows. */
const AT_ONCE = 100;

/** Word for word the condition of the index `events_arrivals`, or it is not used. A quote in a text is escaped. */
const isArrival = sql`(body like '%"kind":"pending"%' or body like '%"kind":"ramping"%' or body like '%"kind":"current"%')`;
const PROMOTION = sql.lit('%"kind":"current"%');
const isPromotion = sql`${isArrival} and body like ${PROMOTION}`;

const instant = (at: number): RawBuilder<number> => sql`cast(${at} as double precision)`;

interface EventRow {
  deployment: string;
  key: string;
  recorded_at: number;
  position: number;
  body: string;
}

/** By deployment, in the order that they were recorded. One whose row cannot be read is added to `damaged`. */
function toRevisions(rows: EventRow[], damaged: Set<string>): Map<string, Revision[]> {
  const all = new Map<string, Revision[]>();
  for (const row of rows.sort((a, b) => a.recorded_at - b.recorded_at || a.position - b.position)) {
    const revisions = all.get(row.deployment) ?? [];
    try {
      revisions.push({ key: row.key, event: JSON.parse(row.body), recordedAt: row.recorded_at });
    } catch {
      damaged.add(row.deployment);
    }
    all.set(row.deployment, revisions);
  }
  return new Map([...all].map(([deployment, revisions]) => [deployment, upgradeEvents(revisions)]));
}

async function inTurns<Item, Found>(
  items: Item[],
  query: (chunk: Item[]) => Promise<{ rows: Found[] }>,
): Promise<Found[]> {
  const found: Found[][] = [];
  for (const chunk of inChunks(items, AT_ONCE)) {
    found.push((await query(chunk)).rows);
    await setImmediate();
  }
  return found.flat();
}

/** The events that overlap a stretch and belong to no build's life: findings, gaps, changes of the controller. */
export async function readPassingEvents(
  db: Db,
  from: number,
  to: number,
  damaged: Set<string>,
): Promise<Map<string, Revision[]>> {
  const begun = sql`select deployment, key, recorded_at, position, body from events where kept_with is null and at <= ${to}`;
  const { rows } =
    await sql<EventRow>`${begun} and ended_at >= ${from} union all ${begun} and ended_at is null`.execute(db);
  return toRevisions(rows, damaged);
}

export interface Build {
  deployment: string;
  build: string;
}

/**
 * The builds that tell the rollouts of a stretch: those that arrived from the last promotion before it on. None for a
 * deployment in which nothing else did. Later ones count where they decide a rollout that was under way at `to`, or
 * where the next promotion goes back to an older build. No build that arrived after `high` is among them.
 */
export function readRolloutBuilds(
  db: Db,
  wanted: { deployment: string; from: number }[],
  to: number,
): Promise<(Build & { high: number })[]> {
  const own = sql`from events where deployment = wanted.deployment`;
  const laterPromotions = sql`${own} and ${isPromotion} and at > ${to} order by at`;
  return inTurns(wanted, (chunk) =>
    sql<Build & { high: number }>`
      with wanted (deployment, since) as (
        values ${sql.join(chunk.map(({ deployment, from }) => sql`(${deployment}, ${instant(from)})`))}
      ), starts as materialized (
        select deployment, coalesce((select at ${own} and ${isPromotion} and at < since order by at desc limit 1), 0) as low
        from wanted
      ), bounds as materialized (
        select deployment, low, case
          when (select body ${own} and ${isArrival} and at <= ${to} order by at desc limit 1) not like ${PROMOTION}
            then coalesce((select at ${laterPromotions} limit 1 offset 1), 1e18)
          when exists (select 1 ${own} and kept_with = (select kept_with ${laterPromotions} limit 1) and at <= ${to})
            then (select at ${laterPromotions} limit 1)
          else ${instant(to)} end as high
        from starts as wanted where exists (select 1 ${own} and ${isArrival} and at > low and at <= ${to})
      )
      select distinct bounds.deployment, kept_with as build, high from bounds cross join events
      where events.deployment = bounds.deployment and ${isArrival} and at >= low and at <= high
    `.execute(db),
  );
}

/** Their phases, and how their gates began and failed. */
export async function readBuildEvents(db: Db, builds: Build[], damaged: Set<string>): Promise<Map<string, Revision[]>> {
  const others = ['registered', 'pollers-active', 'gate-passed', 'scale'].map(
    (kind) => sql`key not like ${`${kind}%`}`,
  );
  const rows = await inTurns(builds, (chunk) =>
    sql<EventRow>`
      with wanted (deployment, build) as (
        values ${sql.join(chunk.map(({ deployment, build }) => sql`(${deployment}, ${build})`))}
      )
      select events.deployment, key, recorded_at, position, body from wanted cross join events
      where events.deployment = wanted.deployment and kept_with = build and ${sql.join(others, sql` and `)}
    `.execute(db),
  );
  return toRevisions(rows, damaged);
}

/** What each deployment showed at each of its instants. An instant whose view is missing or damaged is left out. */
export async function readViewsAt<T>(
  db: Db,
  wanted: Map<string, number[]>,
  schema: z.ZodType<T>,
): Promise<Map<string, Map<number, T>>> {
  const views = new Map<string, Map<number, T>>();
  const pairs = [...wanted].flatMap(([subject, times]) => times.map((at) => ({ subject, at })));
  for (const chunk of inChunks(pairs, AT_ONCE)) {
    const { rows } = await sql<Row & { subject: string }>`
      with wanted (subject, instant) as (values ${sql.join(chunk.map(({ subject, at }) => sql`(${subject}, ${instant(at)})`))}),
      holding as (
        select distinct subject,
          (select max(at) from moments where subject = wanted.subject and build = '' and at <= instant) as at
        from wanted
      )
      select moments.subject, moments.at, packed, body from holding cross join moments
      where moments.subject = holding.subject and build = '' and moments.at = holding.at
      order by moments.at desc`.execute(db);
    let left = chunk;
    for (const row of rows) {
      const held = left.filter(({ subject, at }) => subject === row.subject && at >= row.at);
      left = left.filter((each) => !held.includes(each));
      const jsons = jsonAt(row, ...held.map(({ at }) => at));
      for (const [index, { subject, at }] of held.entries()) {
        const view = schema.safeParse(JSON.parse(jsons[index] ?? 'null')).data;
        if (view) views.set(subject, (views.get(subject) ?? new Map<number, T>()).set(at, view));
      }
    }
    await setImmediate();
  }
  return views;
}

/** Oldest first, beginning with the one that held at `from`, for as long as the caller reads on. Skips damaged rows. */
export async function* readEntries(
  db: Db,
  series: Series,
  from: number,
  to = Number.MAX_SAFE_INTEGER,
): AsyncGenerator<Entry> {
  let query = rowsFrom(db, series, from);
  for (;;) {
    const rows = await query.where('at', '<=', to).limit(AT_ONCE).execute();
    const entries = rows.flatMap((row) => entriesOf(row) ?? []).filter(({ at }) => at <= to);
    yield* entries.slice(
      Math.max(
        0,
        entries.findLastIndex(({ at }) => at <= from),
      ),
    );
    const last = rows[AT_ONCE - 1];
    if (!last) return;
    query = rowsOf(db, series).where('at', '>', last.at).orderBy('at');
    await setImmediate();
  }
}
