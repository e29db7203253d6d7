import type { temporal } from '@temporalio/proto';
import { HOUR, MINUTE, SECOND } from '@/lib/format/time';
import type { QueueReading, QueueRef } from '@/lib/observation';
import type { Call } from './client';
import { isRejection, MissingApi } from './errors';
import { wireQueueTypes } from './wire';

type Extent = Omit<PartitionPollers['partitions'], 'readAt'>;

/** Temporal's default. */
const ASSUMED: Extent = { count: 4, complete: false };
const MOST_PARTITIONS = 16;
const COUNT_LASTS_MS = 10 * MINUTE;
const REFUSAL_LASTS_MS = HOUR;
/** What steady reading leaves of the budget, so that a fleet in doubt cannot delay the readings that verdicts rest on. */
const CALLS_PER_SECOND = 6;
const BURST = 60;

export interface PartitionPollers {
  partitions: NonNullable<QueueReading['partitions']>;
  pollers: temporal.api.taskqueue.v1.IPollerInfo[];
}

/** Reads the pollers of a queue's partitions other than the root. Their names are internal, so a server may refuse them. */
export class PartitionReads {
  private allowance = BURST;
  private spentAt = 0;
  private readonly refusedAt = { count: -Infinity, pollers: -Infinity };

  /** Null when they cannot be read now. It never fails, since the root's answer stands without them. */
  async read(call: Call, queue: QueueRef, last: QueueReading['partitions']): Promise<PartitionPollers | null> {
    if (this.isRefused('pollers')) return null;
    const known = last && Date.now() - last.readAt < COUNT_LASTS_MS ? last : null;
    // A queue that has had a turn lately leaves half of the allowance to those that have not.
    const reserve = last && Date.now() - last.readAt < MINUTE ? BURST / 2 : 0;
    if (this.refill() <= reserve) return null;
    const expected = known ? known.count - 1 : ASSUMED.count;
    this.allowance -= expected;
    const { count, complete } = known ?? (await this.extent(call, queue));
    this.allowance -= Math.max(0, count - 1 - expected);
    const readAt = Date.now();
    const describe = async (partition: number): Promise<PartitionPollers['pollers']> => {
      const taskQueue = { name: `/_sys/${queue.name}/${partition}` };
      const { answer } = await call('other', (service, namespace) =>
        service.describeTaskQueue({ namespace, taskQueue, taskQueueType: wireQueueTypes[queue.type] }),
      );
      return answer.pollers;
    };
    try {
      const lists = await Promise.all(Array.from({ length: count - 1 }, (_, index) => describe(index + 1)));
      return { partitions: { count, complete, readAt }, pollers: lists.flat() };
    } catch (error) {
      this.note('pollers', error);
      return null;
    }
  }

  private async extent(call: Call, { name, type }: QueueRef): Promise<Extent> {
    if (this.isRefused('count')) return ASSUMED;
    try {
      const { answer } = await call('other', (service, namespace) =>
        service.listTaskQueuePartitions({ namespace, taskQueue: { name } }),
      );
      // Temporal lists none for Nexus.
      const listed = type === 'workflow' ? answer.workflowTaskQueuePartitions : answer.activityTaskQueuePartitions;
      if (listed.length === 0) return ASSUMED;
      return { count: Math.min(listed.length, MOST_PARTITIONS), complete: listed.length <= MOST_PARTITIONS };
    } catch (error) {
      this.note('count', error);
      return ASSUMED;
    }
  }

  private refill(): number {
    const now = Date.now();
    this.allowance = Math.min(BURST, this.allowance + (Math.max(0, now - this.spentAt) / SECOND) * CALLS_PER_SECOND);
    this.spentAt = now;
    return this.allowance;
  }

  private isRefused(what: 'count' | 'pollers'): boolean {
    return Date.now() - this.refusedAt[what] < REFUSAL_LASTS_MS;
  }

  private note(what: 'count' | 'pollers', error: unknown): void {
    if (error instanceof MissingApi || isRejection(error)) this.refusedAt[what] = Date.now();
  }
}
