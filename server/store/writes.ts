import { deflateSync } from 'node:zlib';
import { type Selectable, sql } from 'kysely';
import type { KeyedEvent } from '@/lib/history/event';
import type { ClusterMoment, DeploymentMoment } from '@/lib/history/moments';
import type { Memory } from '@/lib/scene/memory';
import type { TrackedFinding } from '@/lib/scene/tracked-findings';
import type { EventKind, Measures, VersionView } from '@/lib/views';
import { inChunks } from './batches';
import type { Db, Tables } from './schema';
import { indexable } from './text';

export type Write =
  | { table: 'deployments'; deployment: string; memory: Memory }
  | { table: 'clusters'; cluster: string; findings: TrackedFinding[]; aliveAt: number }
  | ({ table: 'events'; deployment: string; recordedAt: number } & KeyedEvent)
  | {
      table: 'moments';
      subject: string;
      build: string;
      at: number;
      body: ClusterMoment | DeploymentMoment | VersionView;
    }
  | { table: 'samples'; subject: string; build: string; at: number; thinnable: boolean; measures: Measures };

/** A long-lived version gathers these without end, so they go by their own age. */
const passingKinds: EventKind[] = ['finding-opened', 'scaler-error', 'scaler-recovered'];

/** Counts up from beyond what any earlier run reached. */
let position = Date.now() * 1000;

const keyColumns: { [Table in keyof Tables]: (keyof Tables[Table] & string)[] } = {
  deployments: ['deployment'],
  clusters: ['cluster'],
  events: ['deployment', 'key', 'recorded_at'],
  moments: ['subject', 'build', 'at'],
  samples: ['subject', 'build', 'at'],
};

function toRow(write: Write): Selectable<Tables[keyof Tables]> {
  switch (write.table) {
    case 'deployments':
      return { deployment: write.deployment, memory: JSON.stringify(write.memory) };
    case 'clusters':
      return { cluster: write.cluster, findings: JSON.stringify(write.findings), alive_at: write.aliveAt };
    case 'events':
      return {
        deployment: write.deployment,
        key: indexable(write.key),
        recorded_at: write.recordedAt,
        position: position++,
        at: Date.parse(write.event.at),
        ended_at: null,
        kept_with: passingKinds.includes(write.event.kind) ? null : write.event.buildId,
        body: JSON.stringify(write.event),
      };
    case 'moments':
      return {
        subject: write.subject,
        build: write.build,
        at: write.at,
        body: deflateSync(JSON.stringify(write.body)),
        packed: 0,
      };
    case 'samples': {
      const { subject, build, at, thinnable, measures } = write;
      return { subject, build, at, thinnable: thinnable ? 1 : 0, body: JSON.stringify(measures), packed: 0 };
    }
  }
}

async function upsert(db: Db, table: keyof Tables, rows: object[]): Promise<void> {
  const keys: string[] = keyColumns[table];
  const columns = Object.keys(rows[0] ?? {});
  const replaced = columns.filter((column) => !keys.includes(column) && column !== 'position');
  await sql`
    insert into ${sql.table(table)} (${sql.join(columns.map((column) => sql.ref(column)))})
    values ${sql.join(rows.map((row) => sql`(${sql.join(Object.values(row))})`))}
    on conflict (${sql.join(keys.map((column) => sql.ref(column)))})
    do update set ${sql.join(replaced.map((column) => sql`${sql.ref(column)} = excluded.${sql.ref(column)}`))}
  `.execute(db);
}

/** Every revision of an event ends when its latest one says. */
async function markEnds(db: Db, writes: Write[]): Promise<void> {
  const events = writes.filter((write) => write.table === 'events');
  const latest = new Map(events.map((write) => [`${write.deployment} ${write.key}`, write]));
  for (const chunk of inChunks([...latest.values()])) {
    const ends = chunk.map(({ deployment, key, event }) => {
      const endedAt = event.until === null ? null : Date.parse(event.until ?? event.at);
      return sql`(${deployment}, ${indexable(key)}, cast(${endedAt} as double precision))`;
    });
    await sql`
      with ends (deployment, key, ended_at) as (values ${sql.join(ends)})
      update events set ended_at = ends.ended_at from ends
      where events.deployment = ends.deployment and events.key = ends.key
    `.execute(db);
  }
}

/** Many rows a statement, since each costs a round trip to PostgreSQL. Writing the same again changes nothing. */
export async function saveInside(transaction: Db, writes: Write[]): Promise<void> {
  for (const table of Object.keys(keyColumns) as (keyof Tables)[]) {
    for (const chunk of inChunks(writes.filter((write) => write.table === table))) {
      await upsert(transaction, table, chunk.map(toRow));
    }
  }
  await markEnds(transaction, writes);
}

/** All or none, so that a memory never gets ahead of the events it produced. */
export async function saveAll(db: Db, writes: Write[]): Promise<void> {
  await db.transaction().execute((transaction) => saveInside(transaction, writes));
}
