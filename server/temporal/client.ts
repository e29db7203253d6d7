import { isDeepStrictEqual } from 'node:util';
import type { Connection, WorkflowService } from '@temporalio/client';
import { SECOND } from '@/lib/time';
import type { Bucket, Budget, Demand } from './budget';
import { type Dial, openChannel } from './channel';
import type { Dialer } from './dialer';
import { AccessError, isRefusal, withoutKey } from './errors';

const DEADLINE_MS = 8 * SECOND;
/** How old credentials get before they are read again: in poll intervals, and at most. */
const reload = {
  failing: { intervals: 2, mostMs: 30 * SECOND },
  working: { intervals: 8, mostMs: 300 * SECOND },
};

export interface Answer<T> {
  answer: T;
  /** When the request was sent. */
  readAt: number;
}

/** Makes one call, within the budget and with a deadline. */
export type Call = <T>(
  bucket: Bucket,
  request: (service: WorkflowService, namespace: string) => Promise<T>,
) => Promise<Answer<T>>;

export interface ClientOptions {
  namespace: string;
  dialer: Dialer;
  budgetOf(server: string): Budget;
  pollIntervalMs: number;
}

/** One address, namespace and credential. */
export class TemporalClient {
  /** That of the server we reach, which only dialling may reveal. */
  budget: Budget;
  private demand: Demand = () => 0;
  private open: { connection: Connection; dial: Dial } | null = null;
  private failure: unknown = null;
  private loading: Promise<void> | null = null;
  private loadedAt = 0;
  private isFailing = false;
  private closed = false;

  constructor(private readonly options: ClientOptions) {
    this.budget = options.budgetOf(options.dialer.server(options.namespace));
  }

  declare(demand: Demand): void {
    this.demand = demand;
    this.budget.demands.add(demand);
  }

  caller(patienceMs: number): Call {
    const { dialer, namespace } = this.options;
    return async (bucket, request) => {
      try {
        await this.connection();
        const send = async (): Promise<Answer<Awaited<ReturnType<typeof request>>>> => {
          const connection = await this.connection();
          const readAt = Date.now();
          const answer = await connection.withDeadline(readAt + DEADLINE_MS, () =>
            request(connection.workflowService, namespace),
          );
          return { answer, readAt };
        };
        const answer = await this.budget.spend(bucket, patienceMs, send, isRefusal);
        dialer.succeeded();
        return answer;
      } catch (error) {
        // The Secret may have been rotated, and a proxy that rejects the old one may just hang up: so any failure counts.
        this.isFailing = true;
        throw dialer.failed(withoutKey(error, this.open?.dial.options.apiKey));
      }
    };
  }

  close(): void {
    this.closed = true;
    this.budget.demands.delete(this.demand);
    this.replace(null, 0);
  }

  /** An open connection stays in use while its credentials are read again, so a slow API server delays no call. */
  private async connection(): Promise<Connection> {
    const { intervals, mostMs } = reload[this.isFailing ? 'failing' : 'working'];
    const isDue = Date.now() - this.loadedAt > Math.min(mostMs, intervals * this.options.pollIntervalMs);
    if (isDue && !this.closed) this.loading ??= this.load();
    if (!this.open) await this.loading;
    if (!this.open) throw this.failure ?? new Error('The connection is closed');
    return this.open.connection;
  }

  private async load(): Promise<void> {
    const { dialer, namespace, budgetOf } = this.options;
    try {
      const dial = await dialer.dial();
      if (this.closed || isDeepStrictEqual(this.open?.dial, dial)) return;
      this.replace({ connection: openChannel(dial, namespace), dial }, DEADLINE_MS);
      this.budget.demands.delete(this.demand);
      this.budget = budgetOf(dialer.server(namespace));
      this.budget.demands.add(this.demand);
    } catch (error) {
      this.failure = error;
      if (!(error instanceof AccessError && error.isPassing)) this.replace(null, DEADLINE_MS);
    } finally {
      this.loading = null;
      this.loadedAt = Date.now();
      this.isFailing = false;
    }
  }

  /** Calls under way get `graceMs` to finish on the old connection. */
  private replace(next: TemporalClient['open'], graceMs: number): void {
    const old = this.open?.connection;
    this.open = next;
    if (old) setTimeout(() => old.close().catch(() => undefined), graceMs).unref();
  }
}
