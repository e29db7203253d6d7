import { setTimeout as sleep } from 'node:timers/promises';
import type { Connection } from '@temporalio/client';

const POLL_DEADLINE_MS = 70_000;
const RETRY_MS = 500;
const VERSIONED = 2;

export interface PollerNames {
  namespace: string;
  deploymentName: string;
  buildId: string;
  queue: string;
  identity: string;
}

/** A worker cut down to its two long polls. It sends no heartbeat, and swallows any task. */
export class Poller {
  private renews = true;
  private readonly open = new Set<AbortController>();

  constructor(
    private readonly connection: Connection,
    { namespace, deploymentName, buildId, queue, identity }: PollerNames,
  ) {
    const request = {
      namespace,
      identity,
      taskQueue: { name: queue, kind: 1 },
      deploymentOptions: { deploymentName, buildId, workerVersioningMode: VERSIONED },
    };
    void this.keepPolling(() => connection.workflowService.pollWorkflowTaskQueue(request));
    void this.keepPolling(() => connection.workflowService.pollActivityTaskQueue(request));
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
