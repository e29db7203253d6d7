import { DAY } from '@/lib/format/time';
import { type DeploymentRef, refKey } from '@/lib/observation/ref';
import { buildsOf } from '@/lib/views/builds';
import { pack, packBefore } from '../store/packing';
import { expire, forget, thinSamples } from '../store/retention';
import type { Db } from '../store/schema';
import type { ViewCache } from './view-cache';

export interface Sweep {
  db: Db;
  views: ViewCache;
  /** The deployments and clusters whose history is ours to delete. */
  refs: DeploymentRef[];
  clusters: string[];
  now: number;
  retentionMs: number;
  onForgotten(ref: DeploymentRef): void;
  isStopped(): boolean;
}

async function sweepDeployment(ref: DeploymentRef, { db, views, now, retentionMs, onForgotten }: Sweep): Promise<void> {
  const key = refKey(ref);
  const cutoff = now - retentionMs;
  const isLongDeleted = (): boolean => Date.parse(views.verdict(ref)?.deletedAt ?? '') < cutoff;
  if (isLongDeleted() && (await forget(db, key, cutoff, () => !isLongDeleted()))) return onForgotten(ref);
  const view = views.verdict(ref);
  await expire(db, key, view ? buildsOf(view) : [], cutoff);
  await thinSamples(db, key, now - DAY);
  await pack(db, key, packBefore(now));
}

async function sweepCluster(cluster: string, { db, now, retentionMs }: Sweep): Promise<void> {
  await expire(db, cluster, [], now - retentionMs);
  await pack(db, cluster, packBefore(now));
}

/** Applies `--retention`, thins and packs, a subject at a time. The first failure is thrown once the rest is done. */
export async function sweep(task: Sweep): Promise<void> {
  const steps = [
    ...task.refs.map((ref) => () => sweepDeployment(ref, task)),
    ...task.clusters.map((cluster) => () => sweepCluster(cluster, task)),
  ];
  const failures: unknown[] = [];
  for (const step of steps) {
    if (task.isStopped()) return;
    await step().catch((error: unknown) => failures.push(error));
  }
  if (failures.length > 0) throw failures[0];
}
