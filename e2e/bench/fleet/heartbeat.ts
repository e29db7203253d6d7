import type { google, temporal } from '@temporalio/proto';
import { SECOND } from '@/lib/format/time';

const RUNNING = 1;

interface WorkerNames {
  deploymentName: string;
  buildId: string;
  queue: string;
  pod: string;
}

export function stamp(at: number | undefined): google.protobuf.ITimestamp | undefined {
  if (at === undefined) return undefined;
  // The codec takes a number wherever its types ask for a `Long`.
  return { seconds: Math.floor(at / SECOND) as never, nanos: (at % SECOND) * 1e6 };
}

/** Of a worker with every slot free, which has completed so many workflow tasks and failed none. */
export function heartbeatOf(
  { deploymentName, buildId, queue, pod }: WorkerNames,
  startedAt: number,
  beatAt: number,
  tasks = { total: 0, lastInterval: 0 },
): temporal.api.worker.v1.IWorkerHeartbeat {
  const slots = { currentAvailableSlots: 100, slotSupplierKind: 'Fixed' };
  const polls = { currentPollers: 1 };
  return {
    workerInstanceKey: `${deploymentName}/${pod}`,
    workerIdentity: `1@${pod}`,
    hostInfo: { hostName: pod, processId: '1' },
    taskQueue: queue,
    deploymentVersion: { deploymentName, buildId },
    sdkName: 'temporal-go',
    sdkVersion: '1.41.0',
    status: RUNNING,
    startTime: stamp(startedAt),
    heartbeatTime: stamp(beatAt),
    workflowTaskSlotsInfo: {
      ...slots,
      totalProcessedTasks: tasks.total,
      lastIntervalProcessedTasks: tasks.lastInterval,
    },
    activityTaskSlotsInfo: slots,
    workflowPollerInfo: polls,
    activityPollerInfo: polls,
  };
}
