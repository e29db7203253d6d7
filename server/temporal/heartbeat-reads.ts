import type { temporal } from '@temporalio/proto';
import { clip } from '@/lib/format/text';
import { MINUTE, SECOND } from '@/lib/format/time';
import type { Counters, Heartbeat, HeartbeatsReading } from '@/lib/observation';
import { cutLongText } from '@/lib/observation/limits';
import type { Call } from './client';
import { isTooLarge, nullIfMissing } from './errors';
import { toMillis } from './wire';

type Listed = temporal.api.worker.v1.IWorkerListInfo;

const RUNNING = 1;
const MOST_PAGES = 10;
const PAGE_SIZE = 500;
const SMALLEST_PAGE = 20;
/** In one reading. Each is a visibility call. */
const MOST_DESCRIBED = 6;
const DESCRIPTION_LASTS_MS = { inDoubt: 10 * SECOND, calm: MINUTE };

/** The task queues that each followed deployment has in doubt, by its name in Temporal. */
export type Doubts = ReadonlyMap<string, readonly string[]>;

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
      return free >= 0 && used + free > 0
        ? [{ type, used, free, ...(polls && { polls: polls.currentPollers ?? 0 }) }]
        : [];
    }),
  };
}

/** Reads the running workers of a namespace. One reading serves all its deployments. */
export class HeartbeatReads {
  /** The calls that the last reading made. */
  calls = 1;
  private pageSize = PAGE_SIZE;
  /** By instance key. `heartbeat` is null where the last attempt got none. */
  private described = new Map<string, { askedAt: number; heartbeat: Heartbeat | null }>();

  async read(call: Call, doubts: Doubts = new Map()): Promise<HeartbeatsReading> {
    const reading: HeartbeatsReading = { readAt: 0, workers: [] };
    const bare: Listed[] = [];
    let nextPageToken: Uint8Array | null = null;
    let pages = 0;
    do {
      const { answer, readAt } = await this.list(call, nextPageToken);
      reading.readAt ||= readAt;
      for (const { workerHeartbeat } of answer.workersInfo) {
        if (workerHeartbeat?.status === RUNNING) reading.workers.push(toHeartbeat(workerHeartbeat));
      }
      // `workersInfo` is deprecated, and its successor has no slots, counters or time.
      if (answer.workersInfo.length === 0) bare.push(...answer.workers.filter(({ status }) => status === RUNNING));
      nextPageToken = answer.nextPageToken;
    } while (++pages < MOST_PAGES && nextPageToken?.length);
    this.calls = pages + (await this.describe(call, bare, doubts));
    for (const { heartbeat } of this.described.values()) if (heartbeat) reading.workers.push(heartbeat);
    return cutLongText(reading);
  }

  /** A reply that is too large, for us or for a proxy, is asked for again in smaller pages. */
  private async list(
    call: Call,
    nextPageToken: Uint8Array | null,
  ): Promise<{ answer: temporal.api.workflowservice.v1.ListWorkersResponse; readAt: number }> {
    const { pageSize } = this;
    try {
      return await call('visibility', (service, namespace) =>
        service.listWorkers({ namespace, pageSize, nextPageToken }),
      );
    } catch (error) {
      if (!isTooLarge(error) || pageSize <= SMALLEST_PAGE) throw error;
      this.pageSize = Math.ceil(pageSize / 2);
      return this.list(call, nextPageToken);
    }
  }

  /** Describes a few, by turns, and first those on a queue in doubt. Gives the number of calls. */
  private async describe(call: Call, listed: Listed[], doubts: Doubts): Promise<number> {
    const now = Date.now();
    const workers = listed.flatMap(({ workerInstanceKey: key, deploymentVersion, taskQueue }) => {
      const queues = doubts.get(deploymentVersion?.deploymentName ?? '');
      if (!key || !queues) return [];
      const known = this.described.get(key) ?? { askedAt: 0, heartbeat: null };
      return [{ key, known, inDoubt: queues.includes(taskQueue ?? '') }];
    });
    this.described = new Map(workers.map(({ key, known }) => [key, known]));
    const due = workers
      .filter(({ known, inDoubt }) => now - known.askedAt >= DESCRIPTION_LASTS_MS[inDoubt ? 'inDoubt' : 'calm'])
      .sort((a, b) => Number(b.inDoubt) - Number(a.inDoubt) || a.known.askedAt - b.known.askedAt)
      .slice(0, MOST_DESCRIBED);
    for (const { key: workerInstanceKey, known } of due) {
      known.askedAt = now;
      const { answer, readAt } = await call('visibility', (service, namespace) =>
        service.describeWorker({ namespace, workerInstanceKey }).catch(nullIfMissing),
      );
      const wire = answer?.workerInfo?.workerHeartbeat;
      known.heartbeat = wire?.status === RUNNING ? { ...toHeartbeat(wire), readAt } : null;
    }
    return due.length;
  }
}
