import { matchesAny } from '../format/text';
import { type Backlog, type QueueReading, type QueueRef, queueKey, type StrandedReading } from '../observation';
import { isRetired, isServing } from '../views/health';
import { fresh } from './freshness';
import { sharedQueues } from './memory';
import { freshReading } from './readings';
import type { Context, Scene, Version } from './scene';
import { absentReceivers, maybeBusy } from './unserved';

/** Each is read every poll interval. Workflows on any further one still show as a finding of the platform. */
const MOST_DROPPED = 20;

/** A queue that some build of the deployment has polled, and the current one has not. */
export interface DroppedQueue extends QueueRef {
  /** The last build to serve it; else the newest to poll it. */
  from: Version;
  /** Null unless fresh. */
  reading: QueueReading | null;
}

/** When it last got new workflows, to order builds by. Null if it never did, or is still on its way. */
export function servedAt({ phase, summary, memory }: Version): number | null {
  if (phase === 'ramping') return null;
  const step = memory.steps.findLast((each) => isServing(each.phase));
  return summary?.lastDeactivatedAt ?? step?.at ?? summary?.firstActivatedAt ?? null;
}

/** Temporal routes such a queue to unversioned workers, however well the old build still polls it. */
export function droppedQueues(scene: Scene): DroppedQueue[] {
  const { current, versions, settings } = scene;
  if (!current?.memory.queues.length) return [];
  const seen = new Set(current.memory.queues.map(queueKey));
  const others = versions.filter(({ memory }) => memory.queues.some((queue) => !seen.has(queueKey(queue))));
  const dropped: DroppedQueue[] = [];
  for (const from of others.sort((a, b) => (servedAt(b) ?? 0) - (servedAt(a) ?? 0))) {
    for (const { name, type } of sharedQueues(from.memory)) {
      if (dropped.length === MOST_DROPPED) return dropped;
      if (seen.has(queueKey({ name, type })) || matchesAny(name, settings.ignoreTaskQueues)) continue;
      seen.add(queueKey({ name, type }));
      dropped.push({ name, type, from, reading: freshReading(scene, { name, type }) });
    }
  }
  return dropped;
}

/** What the builds that still poll the queue have waiting for themselves. Null while that is not known. */
function pinnedBacklog({ versions }: Scene, queue: QueueRef): Omit<Backlog, 'ageMs'> | null {
  const badges = versions.flatMap(({ queues }) =>
    queues.filter((each) => !each.retired && queueKey(each) === queueKey(queue)),
  );
  if (badges.some(({ backlog }) => backlog === null)) return null;
  const sum = (field: 'count' | 'dispatchRate'): number =>
    badges.reduce((total, { backlog }) => total + (backlog?.[field] ?? 0), 0);
  return { count: sum('count'), dispatchRate: sum('dispatchRate') };
}

/** Whether enough has been read to say that nothing waits on it in vain. */
export function isMeasured(scene: Scene, queue: DroppedQueue): boolean {
  return Boolean(queue.reading?.backlog) && pinnedBacklog(scene, queue) !== null;
}

/** The tasks of a dropped queue that go to unversioned workers, if there are such tasks and no such workers. */
export function unservedBacklog(scene: Scene, { name, type, reading }: DroppedQueue): Backlog | null {
  const { temporal, settings, clockLagMs } = scene;
  const timeout = { pollerTimeoutMs: settings.pollerTimeoutMs, clockLagMs };
  const whole = reading?.backlog;
  if (!whole || !absentReceivers(reading, timeout).some(({ version }) => version === null)) return null;
  const sibling = type === 'workflow' ? null : freshReading(scene, { name, type: 'workflow' });
  if (maybeBusy(reading, sibling, timeout)) return null;
  if (type === 'nexus') return (whole.addRate ?? 0) > 0 && whole.dispatchRate === 0 ? whole : null;

  const pinned = pinnedBacklog(scene, { name, type });
  // The two are read at different times, so a small difference between them proves nothing.
  if (!pinned || whole.count <= 2 * pinned.count || (pinned.dispatchRate === 0 && whole.dispatchRate > 0)) return null;
  // The task of a run that has closed stays in the backlog.
  const runs = temporal?.leftovers?.unpinned.find(({ taskQueue }) => type === 'workflow' && taskQueue === name);
  const count = Math.min(whole.count - pinned.count, runs?.count ?? Infinity);
  return count > 0 ? { ...whole, count } : null;
}

/** Null unless fresh. */
export function strandedReading({ temporal, now }: Context, buildId: string): StrandedReading | null {
  const { stranded = [], intervalMs = 0 } = temporal?.leftovers ?? {};
  const reading = stranded.find((each) => each.buildId === buildId);
  return fresh(reading, intervalMs, now);
}

/** The builds that no longer serve and have pinned runs. Some may have been pruned before we first looked. */
export function pinnedRetiredBuilds({ temporal, versions }: Scene): string[] {
  const { pinnedBuilds, stranded = [] } = temporal?.leftovers ?? {};
  const builds = [...(pinnedBuilds ?? []), ...stranded.flatMap(({ buildId, count }) => (count > 0 ? buildId : []))];
  const isLive = (build: string): boolean =>
    versions.some(({ buildId, phase }) => buildId === build && !isRetired(phase));
  return [...new Set(builds)].filter((build) => !isLive(build)).sort();
}
