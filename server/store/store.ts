import type { Kysely } from 'kysely';
import type { Memory } from '@/lib/assess/memory';
import type { TrackedFinding } from '@/lib/findings/track';
import type { KeyedEvent } from '@/lib/history/event';
import { type DeploymentRef, parseRefKey, refKey } from '@/lib/ref';
import type { TimelineEvent } from '@/lib/views';
import type { Tables } from './schema';

/** What changed for one deployment. Its parts are stored together or not at all. */
export interface DeploymentChange {
  ref: DeploymentRef;
  /** Null when it is as stored. */
  memory: Memory | null;
  events: KeyedEvent[];
}

export interface ClusterChange {
  cluster: string;
  /** Null when they are as stored. */
  findings: TrackedFinding[] | null;
  run: { startedAt: number; endedAt: number };
}

export interface StoredCluster {
  findings: TrackedFinding[];
  stoppedAt: number;
}

export class Store {
  private position = Date.now() * 1000;

  constructor(private readonly db: Kysely<Tables>) {}

  async save(deployments: DeploymentChange[], clusters: ClusterChange[]): Promise<void> {
    await this.db.transaction().execute(async (db) => {
      for (const change of deployments) await this.saveDeployment(db, change);
      for (const change of clusters) await saveCluster(db, change);
    });
  }

  async memories(): Promise<{ ref: DeploymentRef; memory: Memory }[]> {
    const rows = await this.db.selectFrom('deployments').selectAll().execute();
    return rows.map((row) => ({ ref: parseRefKey(row.deployment), memory: JSON.parse(row.memory) }));
  }

  async clusters(): Promise<Map<string, StoredCluster>> {
    const rows = await this.db
      .selectFrom('runs')
      .leftJoin('clusters', 'clusters.cluster', 'runs.cluster')
      .select(({ fn }) => ['runs.cluster', 'findings', fn.max('ended_at').as('stoppedAt')])
      .groupBy(['runs.cluster', 'findings'])
      .execute();
    return new Map(
      rows.map(({ cluster, findings, stoppedAt }) => [cluster, { findings: JSON.parse(findings ?? '[]'), stoppedAt }]),
    );
  }

  /** Oldest first. */
  async events(ref: DeploymentRef): Promise<TimelineEvent[]> {
    const rows = await this.db
      .selectFrom('events')
      .select('body')
      .where('deployment', '=', refKey(ref))
      .orderBy('at')
      .orderBy('position')
      .execute();
    return rows.map(({ body }) => JSON.parse(body));
  }

  private async saveDeployment(db: Kysely<Tables>, { ref, memory, events }: DeploymentChange): Promise<void> {
    const deployment = refKey(ref);
    if (memory) {
      const row = { memory: JSON.stringify(memory) };
      await db
        .insertInto('deployments')
        .values({ deployment, ...row })
        .onConflict((conflict) => conflict.column('deployment').doUpdateSet(row))
        .execute();
    }
    for (const { key, event } of events) {
      const row = { at: Date.parse(event.at), body: JSON.stringify(event) };
      await db
        .insertInto('events')
        .values({ deployment, key, position: this.position++, ...row })
        .onConflict((conflict) => conflict.columns(['deployment', 'key']).doUpdateSet(row))
        .execute();
    }
  }
}

async function saveCluster(db: Kysely<Tables>, { cluster, findings, run }: ClusterChange): Promise<void> {
  await db
    .insertInto('runs')
    .values({ cluster, started_at: run.startedAt, ended_at: run.endedAt })
    .onConflict((conflict) => conflict.columns(['cluster', 'started_at']).doUpdateSet({ ended_at: run.endedAt }))
    .execute();
  if (!findings) return;
  const row = { findings: JSON.stringify(findings) };
  await db
    .insertInto('clusters')
    .values({ cluster, ...row })
    .onConflict((conflict) => conflict.column('cluster').doUpdateSet(row))
    .execute();
}
