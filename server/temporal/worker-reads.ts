import type { temporal } from '@temporalio/proto';
import { clip } from '@/lib/format/text';
import type { QueueReading, QueueRef } from '@/lib/observation';
import { cutLongText } from '@/lib/observation/limits';
import { type ListedPoller, nextQueueReading } from '@/lib/scene/queue-reading';
import type { Call } from './client';
import type { PartitionPollers } from './partition-reads';
import { toBacklog, toMillis, toQueueRouting, wireQueueTypes } from './wire';

const VERSIONED = 2;
/** Tasks a second. A higher limit leaves no gap that matters. */
const SLOW_RATE = 1;

function toPoller({
  identity,
  lastAccessTime,
  deploymentOptions,
}: temporal.api.taskqueue.v1.IPollerInfo): ListedPoller {
  const options = deploymentOptions?.workerVersioningMode === VERSIONED ? deploymentOptions : null;
  return {
    identity: clip(identity ?? '', 300),
    deploymentName: options?.deploymentName || null,
    buildId: options?.buildId || null,
    polledAt: toMillis(lastAccessTime),
  };
}

/** In default mode: the enhanced one is cached, and leaves out versioned pollers. */
export async function readQueue(
  call: Call,
  { name, type }: QueueRef,
  previous: QueueReading | null,
  afterFailure: boolean,
  otherPartitions?: Promise<PartitionPollers | null>,
): Promise<QueueReading> {
  const { answer, readAt } = await call('other', (service, namespace) =>
    service.describeTaskQueue({
      namespace,
      taskQueue: { name },
      taskQueueType: wireQueueTypes[type],
      reportStats: true,
    }),
  );
  const others = await otherPartitions;
  const offRoot = others?.pollers.map((poller) => ({ ...toPoller(poller), offRoot: true })) ?? [];
  const rateLimit = answer.effectiveRateLimit?.requestsPerSecond ?? 0;
  return nextQueueReading(
    {
      name,
      type,
      readAt,
      pollers: cutLongText([...answer.pollers.map(toPoller), ...offRoot]),
      backlog: toBacklog(answer.stats),
      ...(others && { partitions: others.partitions }),
      ...(rateLimit > 0 && rateLimit < SLOW_RATE && { rateLimit }),
      ...(answer.versioningInfo && { routing: toQueueRouting(answer.versioningInfo) }),
    },
    previous,
    afterFailure,
  );
}
