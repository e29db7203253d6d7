import type { Measures, VersionView } from '../views';
import { troubledRuns } from '../views/failing-work';
import { isRetired } from '../views/health';

export interface TimedMeasures {
  at: number;
  measures: Measures;
}

/** In whole percent. Stuck and retrying runs count, because the worst builds never close a workflow. */
function failingPercentage({ work }: VersionView): number | null {
  if (!work?.workflows?.total) return null;
  return Math.round((100 * troubledRuns(work.workflows)) / work.workflows.total);
}

export function measure(version: VersionView, blind: boolean, routingUnread = false): Measures {
  const gone = version.phase === 'pruned';
  return {
    readyReplicas: version.replicas?.ready ?? null,
    trafficPercentage: blind || routingUnread || gone || version.trafficUnknown ? null : version.trafficPercentage,
    failingPercentage: blind || gone ? null : failingPercentage(version),
    queues: (isRetired(version.phase) ? [] : version.taskQueues).map(({ name, type, livePollers, backlog }) => ({
      name,
      type,
      livePollers,
      backlogCount: backlog?.count ?? null,
      backlogAgeSeconds: backlog?.ageSeconds ?? null,
    })),
  };
}

/** All but the size of the backlog and the share that fails, which on a busy queue change with every reading. */
export function measuresFingerprint({ readyReplicas, trafficPercentage, failingPercentage, queues }: Measures): string {
  const shape = queues.map(({ name, type, livePollers, backlogCount }) => [
    name,
    type,
    livePollers,
    backlogCount === null,
  ]);
  return JSON.stringify([readyReplicas, trafficPercentage, failingPercentage === null, shape]);
}

function most<T extends TimedMeasures>(samples: T[], score: (measures: Measures) => number): T | undefined {
  const scores = samples.map(({ measures }) => score(measures));
  return samples[scores.indexOf(scores.reduce((a, b) => Math.max(a, b), -Infinity))];
}

function total(measures: Measures, value: (queue: Measures['queues'][number]) => number): number {
  return measures.queues.reduce((sum, queue) => sum + value(queue), 0);
}

/**
 * Keeps of each time bucket what a reader must not miss: the highest backlog, the fewest pollers, the largest share that
 * fails, a gap, the last value.
 */
export function thin<T extends TimedMeasures>(samples: T[], bucketMs: number): T[] {
  const buckets = new Map<number, T[]>();
  for (const sample of samples) {
    const bucket = buckets.get(Math.floor(sample.at / bucketMs)) ?? [];
    bucket.push(sample);
    buckets.set(Math.floor(sample.at / bucketMs), bucket);
  }
  return [...buckets.values()].flatMap((bucket) => {
    const kept = [
      most(bucket, (measures) => total(measures, (queue) => queue.backlogCount ?? 0)),
      most(bucket, (measures) => -total(measures, (queue) => queue.livePollers ?? Number.MAX_SAFE_INTEGER)),
      most(bucket, (measures) => measures.failingPercentage ?? 0),
      bucket.find(({ measures }) => measures.queues.some((queue) => queue.livePollers === null)),
      bucket.find(({ measures }) => measures.trafficPercentage === null),
    ].flatMap((sample) => (sample ? bucket.indexOf(sample) : []));
    // With the sample after each, so that a spike ends when it did.
    return bucket.filter((_, index) => index === bucket.length - 1 || kept.includes(index) || kept.includes(index - 1));
  });
}
