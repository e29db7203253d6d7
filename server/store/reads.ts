import { setImmediate } from 'node:timers/promises';
import { sql } from 'kysely';
import type { z } from 'zod';
import { iso } from '@/lib/format/time';
import type { Revision } from '@/lib/history/event';
import type { TimedMeasures } from '@/lib/history/samples';
import { upgradeEvents } from '@/lib/history/upgrade';
import { type DeploymentRef, parseRefKey } from '@/lib/observation/ref';
import type { Memory } from '@/lib/scene/memory';
import type { TrackedFinding } from '@/lib/scene/tracked-findings';
import type { Measures } from '@/lib/views';
import { StartupError } from '../startup-error';
import { inChunks } from './batches';
import { parseFindings, parseMemory } from './parse';
import type { Db } from './schema';
import { entriesOf, entryAt, type Row, rowsFrom, type Series } from './series';

/** What a monitor takes up from the last one. Where `isDamaged`, a part that could not be parsed is left out. */
export interface StoredState {
  clusters: Map<string, { findings: TrackedFinding[]; isDamaged: boolean; aliveAt: number }>;
  memories: { ref: DeploymentRef; memory: Memory; isDamaged: boolean }[];
}

const ROWS_A_TURN = 100;

const unmeasured: Measures = { readyReplicas: null, trafficPercentage: null, queues: [] };

function stateJson(subject: string, json: string): unknown {
  try {
    return JSON.parse(json);
  } catch {
    throw new StartupError(
      `The stored state of ${subject} is damaged, and is left untouched. Restore the history from a backup, or choose another with --data-dir or --database-url.`,
    );
  }
}

/** Of one cluster, or of all. */
export async function readStoredState(db: Db, cluster?: string): Promise<StoredState> {
  let clusters = db.selectFrom('clusters').selectAll();
  let deployments = db.selectFrom('deployments').selectAll();
  if (cluster !== undefined) {
    clusters = clusters.where('cluster', '=', cluster);
    // Neither a range nor LIKE: one depends on the collation, and the other takes `_` for any letter.
    deployments = deployments.where(sql`substr(deployment, 1, ${sql.lit(cluster.length + 1)})`, '=', `${cluster}/`);
  }
  return {
    clusters: new Map(
      (await clusters.execute()).map((row) => [
        row.cluster,
        { ...parseFindings(stateJson(row.cluster, row.findings)), aliveAt: row.alive_at },
      ]),
    ),
    memories: (await deployments.execute()).map((row) => ({
      ref: parseRefKey(row.deployment),
      ...parseMemory(stateJson(row.deployment, row.memory)),
    })),
  };
}

/** Every revision of every event, in the order that they were recorded. */
export async function readRevisions(db: Db, deployment: string): Promise<Revision[]> {
  const rows = await db
    .selectFrom('events')
    .select(['key', 'body', 'recorded_at'])
    .where('deployment', '=', deployment)
    .orderBy('recorded_at')
    .orderBy('position')
    .execute();
  return upgradeEvents(
    rows.map(({ key, body, recorded_at }) => ({ key, event: JSON.parse(body), recordedAt: recorded_at })),
  );
}

export type HoldingRow = Row & { subject: string };

/** Of each series, the row with the last moment up to `at`, if there is one. In no order, and in one statement. */
export async function readHoldingRows(
  db: Db,
  wanted: Pick<Series, 'subject' | 'build'>[],
  at: number,
): Promise<HoldingRow[]> {
  const { rows } = await sql<HoldingRow>`
    with wanted (subject, build) as (values ${sql.join(wanted.map(({ subject, build }) => sql`(${subject}, ${build})`))})
    select wanted.subject, at, packed, body from wanted
    join moments on moments.subject = wanted.subject and moments.build = wanted.build and at = (
      select max(at) from moments where subject = wanted.subject and build = wanted.build and at <= ${at}
    )`.execute(db);
  return rows;
}

/** For every deployment, when the row begins that holds its moment at `at`. It reads only indexes. */
export async function readHoldingTimes(db: Db, at: number): Promise<{ subject: string; rowAt: number | null }[]> {
  const { rows } = await sql<{ subject: string; rowAt: number | null }>`
    select deployment as subject,
      (select max(at) from moments where moments.subject = deployment and build = '' and at <= ${at}) as "rowAt"
    from deployments`.execute(db);
  return rows;
}

/** Of each series, the last moment stored up to `at`, if there is one. In no order. It throws if one is damaged. */
export async function readMoments<T>(
  db: Db,
  wanted: Pick<Series, 'subject' | 'build'>[],
  at: number,
  schema: z.ZodType<T>,
): Promise<T[]> {
  const moments: T[] = [];
  for (const chunk of inChunks(wanted)) {
    for (const row of await readHoldingRows(db, chunk, at)) {
      const entry = entryAt(row, at);
      const moment = entry && schema.safeParse(JSON.parse(entry.json)).data;
      if (moment === undefined) throw new Error(`The view of ${row.subject} stored at ${iso(row.at)} is damaged`);
      moments.push(moment);
    }
  }
  return moments;
}

export async function readMoment<T>(
  db: Db,
  subject: string,
  build: string,
  at: number,
  schema: z.ZodType<T>,
): Promise<T | null> {
  return (await readMoments(db, [{ subject, build }], at, schema))[0] ?? null;
}

export async function readFirstMomentAt(db: Db, subject: string): Promise<number | null> {
  const row = await db
    .selectFrom('moments')
    .select(({ fn }) => fn.min<number | null>('at').as('at'))
    .where('subject', '=', subject)
    .where('build', '=', '')
    .executeTakeFirst();
  return row?.at ?? null;
}

/** Oldest first, beginning with the one that held at `from`. A damaged row is a gap. */
export async function readSamples(
  db: Db,
  subject: string,
  build: string,
  from: number,
  to: number,
): Promise<TimedMeasures[]> {
  const rows = await rowsFrom(db, { table: 'samples', subject, build }, from).where('at', '<=', to).execute();
  const samples: TimedMeasures[] = [];
  for (const [index, row] of rows.entries()) {
    // A year of a busy queue takes seconds to unpack.
    if (index % ROWS_A_TURN === ROWS_A_TURN - 1) await setImmediate();
    for (const { at, json } of entriesOf(row) ?? [{ at: row.at, json: JSON.stringify(unmeasured) }])
      if (at <= to) samples.push({ at, measures: JSON.parse(json) });
  }
  samples.sort((a, b) => a.at - b.at);
  const held = samples.findLast(({ at }) => at <= from);
  return [...(held ? [{ ...held, at: from }] : []), ...samples.filter(({ at }) => at > from)];
}
