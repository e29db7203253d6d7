import type { Kysely } from 'kysely';
import { type DeploymentRef, refKey } from '@/lib/ref';
import { DAY } from '@/lib/time';
import { pack } from '../store/packing';
import { expire, forget, thinSamples } from '../store/retention';
import type { Tables } from '../store/schema';
import type { Board } from './board';

export interface Sweep {
  db: Kysely<Tables>;
  board: Board;
  /** The deployments and clusters whose history is ours to delete. */
  refs: DeploymentRef[];
  clusters: string[];
  now: number;
  retentionMs: number;
  onForgotten(ref: DeploymentRef): void;
  isStopped(): boolean;
}

/** Applies `--retention`, thins and packs, a deployment at a time. */
export async function sweep({
  db,
  board,
  refs,
  clusters,
  now,
  retentionMs,
  onForgotten,
  isStopped,
}: Sweep): Promise<void> {
  const cutoff = now - retentionMs;
  // By whole days, so that a pack with room is rewritten once a day and not at every sweep.
  const packBefore = Math.floor(now / DAY) * DAY - DAY;
  for (const ref of refs) {
    if (isStopped()) return;
    const key = refKey(ref);
    const isLongDeleted = (): boolean => Date.parse(board.deployment(ref)?.deletedAt ?? '') < cutoff;
    if (isLongDeleted() && (await forget(db, key, cutoff, () => !isLongDeleted()))) {
      onForgotten(ref);
      continue;
    }
    await expire(db, key, board.deployment(ref)?.versions.map(({ buildId }) => buildId) ?? [], cutoff);
    await thinSamples(db, key, now - DAY);
    await pack(db, key, packBefore);
  }
  for (const cluster of clusters) {
    await expire(db, cluster, [], cutoff);
    await pack(db, cluster, packBefore);
  }
}
