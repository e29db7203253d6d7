import { setTimeout as sleep } from 'node:timers/promises';
import type { Connection } from '@temporalio/client';
import type { temporal } from '@temporalio/proto';
import { heartbeatOf } from './heartbeat';
import type { Work } from './work';

const POLL_DEADLINE_MS = 70_000;
const RETRY_MS = 500;
const VERSIONED = 2;

export interface PollerNames {
  namespace: string;
  deploymentName: string;
  buildId: string;
  queue: string;
  pod: string;
}

/** A worker cut down to its two long polls. It swallows any task unless it has `work`. */
export class Poller {
  work: Work | undefined;
  private renews = true;
  private reported = 0;
  private readonly startedAt = Date.now();
  private readonly open = new Set<AbortController>();

  constructor(
    private readonly connection: Connection,
    private readonly names: PollerNames,
  ) {
    const { namespace, deploymentName, buildId, queue, pod } = names;
    const request = {
      namespace,
      identity: `1@${pod}`,
      taskQueue: { name: queue, kind: 1 },
      deploymentOptions: { deploymentName, buildId, workerVersioningMode: VERSIONED },
    };
    const service = connection.workflowService;
    void this.keepPolling(() =>
      service.pollWorkflowTaskQueue(request).then((task) => this.work?.workflowTask(service, request, task)),
    );
    void this.keepPolling(() =>
      service.pollActivityTaskQueue(request).then((task) => this.work?.activityTask(service, request, task)),
    );
  }

  /** Null once it is frozen or killed. */
  heartbeat(): temporal.api.worker.v1.IWorkerHeartbeat | null {
    if (!this.renews) return null;
    const total = this.work?.answered ?? 0;
    const lastInterval = Math.max(0, total - this.reported);
    this.reported = total;
    return heartbeatOf(this.names, this.startedAt, Date.now(), { total, lastInterval });
  }

  /** Its open polls stay open, and each may still swallow a task. */
  freeze(): void {
    this.renews = false;
    this.work = undefined;
  }

  kill(): void {
    this.renews = false;
    for (const poll of this.open) poll.abort();
  }

  private async keepPolling(poll: () => Promise<unknown>): Promise<void> {
    const { connection } = this;
    while (this.renews) {
      // One signal for each call, because the client never removes its listener.
      const abort = new AbortController();
      this.open.add(abort);
      await connection
        .withAbortSignal(abort.signal, () => connection.withDeadline(Date.now() + POLL_DEADLINE_MS, poll))
        .catch(() => sleep(RETRY_MS));
      this.open.delete(abort);
    }
  }
}
