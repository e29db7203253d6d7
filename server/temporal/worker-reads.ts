import type { temporal } from '@temporalio/proto';
import { clip } from '@/lib/format/text';
import type { Counters, Heartbeat, HeartbeatsReading, QueueReading, QueueRef } from '@/lib/observation';
import { cutLongText } from '@/lib/observation/limits';
import { trackAdvances } from '@/lib/scene/pollers';
import type { Call } from './client';
import { toBacklog, toMillis, toQueueRouting, wireQueueTypes } from './wire';

const VERSIONED = 2;
const RUNNING = 1;
const HEARTBEAT_PAGES = 10;

/** In default mode: the enhanced one is cached, and leaves out versioned pollers. */
export async function readQueue(
  call: Call,
  { name, type }: QueueRef,
  previous: QueueReading | null,
  afterFailure: boolean,
): Promise<QueueReading> {
  const { answer, readAt } = await call('other', (service, namespace) =>
    service.describeTaskQueue({
      namespace,
      taskQueue: { name },
      taskQueueType: wireQueueTypes[type],
      reportStats: true,
    }),
  );
  const listed = answer.pollers.map(({ identity, lastAccessTime, deploymentOptions }) => {
    const options = deploymentOptions?.workerVersioningMode === VERSIONED ? deploymentOptions : null;
    return {
      identity: clip(identity ?? '', 300),
      deploymentName: options?.deploymentName || null,
      buildId: options?.buildId || null,
      polledAt: toMillis(lastAccessTime),
    };
  });
  const backlog = toBacklog(answer.stats);
  return {
    name,
    type,
    readAt,
    emptyAt: backlog?.count === 0 ? readAt : (previous?.emptyAt ?? null),
    steadyAt: previous && !afterFailure ? previous.steadyAt : readAt,
    pollers: trackAdvances(cutLongText(listed), readAt, previous),
    backlog,
    ...(answer.versioningInfo && { routing: toQueueRouting(answer.versioningInfo) }),
  };
}

function toCounters(wire: temporal.api.worker.v1.IWorkerHeartbeat, span: 'total' | 'lastInterval'): Counters {
  const of = (info: temporal.api.worker.v1.IWorkerSlotsInfo | null | undefined): Counters['activities'] => ({
    processed: Math.max(0, (span === 'total' ? info?.totalProcessedTasks : info?.lastIntervalProcessedTasks) ?? 0),
    failed: Math.max(0, (span === 'total' ? info?.totalFailedTasks : info?.lastIntervalFailureTasks) ?? 0),
  });
  return { workflowTasks: of(wire.workflowTaskSlotsInfo), activities: of(wire.activityTaskSlotsInfo) };
}

function toHeartbeat(wire: temporal.api.worker.v1.IWorkerHeartbeat): Heartbeat {
  const slots = [
    ['workflow', wire.workflowTaskSlotsInfo, wire.workflowPollerInfo],
    ['activity', wire.activityTaskSlotsInfo, wire.activityPollerInfo],
    ['nexus', wire.nexusTaskSlotsInfo, wire.nexusPollerInfo],
  ] as const;
  return {
    identity: clip(wire.workerIdentity ?? '', 300),
    host: wire.hostInfo?.hostName || null,
    taskQueue: wire.taskQueue ?? '',
    deploymentName: wire.deploymentVersion?.deploymentName || null,
    buildId: wire.deploymentVersion?.buildId || null,
    sdk: clip(`${wire.sdkName ?? ''} ${wire.sdkVersion ?? ''}`, 100) || null,
    beatAt: toMillis(wire.heartbeatTime),
    ...((wire.workflowTaskSlotsInfo ?? wire.activityTaskSlotsInfo) && {
      counters: {
        startedAt: toMillis(wire.startTime),
        total: toCounters(wire, 'total'),
        lastInterval: toCounters(wire, 'lastInterval'),
      },
    }),
    slots: slots.flatMap(([type, info, polls]) => {
      const used = info?.currentUsedSlots ?? 0;
      const reported = info?.currentAvailableSlots ?? 0;
      // A resource-based tuner reports -1 free. It has none when it holds no poll open.
      const free = reported < 0 && polls && !polls.currentPollers ? 0 : reported;
      return free >= 0 && used + free > 0 ? [{ type, used, free }] : [];
    }),
  };
}

/** Every running worker of the namespace: one call serves all its deployments. */
export async function readHeartbeats(call: Call): Promise<HeartbeatsReading> {
  const reading: HeartbeatsReading = { readAt: 0, workers: [] };
  let nextPageToken: Uint8Array | null = null;
  for (let page = 0; page < HEARTBEAT_PAGES; page++) {
    const { answer, readAt } = await call('visibility', (service, namespace) =>
      service.listWorkers({ namespace, pageSize: 500, nextPageToken }),
    );
    reading.readAt ||= readAt;
    for (const { workerHeartbeat } of answer.workersInfo) {
      if (workerHeartbeat?.status === RUNNING) reading.workers.push(toHeartbeat(workerHeartbeat));
    }
    if (!answer.nextPageToken?.length) break;
    nextPageToken = answer.nextPageToken;
  }
  return cutLongText(reading);
}
