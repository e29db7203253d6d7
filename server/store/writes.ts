import { deflateSync } from 'node:zlib';
import type { Kysely } from 'kysely';
import type { Memory } from '@/lib/assess/memory';
import type { TrackedFinding } from '@/lib/findings/track';
import type { KeyedEvent } from '@/lib/history/event';
import type { ClusterMoment, DeploymentMoment } from '@/lib/history/moments';
import type { EventKind, Measures, VersionView } from '@/lib/views';
import type { Tables } from './schema';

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

let position = Date.now() * 1000;

function upsert(db: Kysely<Tables>, write: Write): { execute(): Promise<unknown> } {
  switch (write.table) {
    case 'deployments': {
      const row = { memory: JSON.stringify(write.memory) };
      return db
        .insertInto('deployments')
        .values({ deployment: write.deployment, ...row })
        .onConflict((conflict) => conflict.column('deployment').doUpdateSet(row));
    }
    case 'clusters': {
      const row = { findings: JSON.stringify(write.findings), alive_at: write.aliveAt };
      return db
        .insertInto('clusters')
        .values({ cluster: write.cluster, ...row })
        .onConflict((conflict) => conflict.column('cluster').doUpdateSet(row));
    }
    case 'events': {
      const { deployment, key, event, recordedAt } = write;
      const row = {
        at: Date.parse(event.at),
        kept_with: passingKinds.includes(event.kind) ? null : event.buildId,
        body: JSON.stringify(event),
      };
      return db
        .insertInto('events')
        .values({ deployment, key, recorded_at: recordedAt, position: position++, ended_at: null, ...row })
        .onConflict((conflict) => conflict.columns(['deployment', 'key', 'recorded_at']).doUpdateSet(row));
    }
    case 'moments': {
      const row = { body: deflateSync(JSON.stringify(write.body)) };
      return db
        .insertInto('moments')
        .values({ subject: write.subject, build: write.build, at: write.at, ...row })
        .onConflict((conflict) => conflict.columns(['subject', 'build', 'at']).doUpdateSet(row));
    }
    case 'samples': {
      const row = { thinnable: write.thinnable ? 1 : 0, body: JSON.stringify(write.measures) } as const;
      return db
        .insertInto('samples')
        .values({ subject: write.subject, build: write.build, at: write.at, ...row })
        .onConflict((conflict) => conflict.columns(['subject', 'build', 'at']).doUpdateSet(row));
    }
  }
}

async function markEnd(
  db: Kysely<Tables>,
  { deployment, key, event }: KeyedEvent & { deployment: string },
): Promise<void> {
  const endedAt = event.until === null ? null : Date.parse(event.until ?? event.at);
  await db
    .updateTable('events')
    .set({ ended_at: endedAt })
    .where('deployment', '=', deployment)
    .where('key', '=', key)
    .execute();
}

/** All or none, so that a memory never gets ahead of the events it produced. */
export async function saveAll(db: Kysely<Tables>, writes: Write[]): Promise<void> {
  await db.transaction().execute(async (transaction) => {
    for (const write of writes) {
      await upsert(transaction, write).execute();
      if (write.table === 'events') await markEnd(transaction, write);
    }
  });
}
