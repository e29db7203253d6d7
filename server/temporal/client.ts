import { setMaxListeners } from 'node:events';
import { isDeepStrictEqual } from 'node:util';
import type { Connection, WorkflowService } from '@temporalio/client';
import { SECOND } from '@/lib/format/time';
import { stalledMs } from '../stalls';
import type { Bucket, Budget, Demand } from './budget';
import { DEADLINE_MS, type Dial, openChannel } from './channel';
import type { Dialer } from './dialer';
import { AccessError, isRefusal, isTimeout, withoutSecrets } from './errors';

/** How old credentials get before they are read again: in poll intervals, and at most. */
const reload = {
  failing: { intervals: 2, mostMs: 30 * SECOND },
  working: { intervals: 8, mostMs: 300 * SECOND },
};

interface Answer<T> {
  answer: T;
  /** When the request was sent. */
  readAt: number;
}

type Request<T> = (service: WorkflowService, namespace: string) => Promise<T>;

/** Makes one call, within the budget and with a deadline. */
export type Call = <T>(bucket: Bucket, request: Request<T>) => Promise<Answer<T>>;

interface Channel {
  connection: Connection;
  dial: Dial;
}

interface ClientOptions {
  namespace: string;
  dialer: Dialer;
  budgetOf(server: string): Budget;
  pollIntervalMs: number;
}

/** One address, namespace and credential. */
export class TemporalClient {
  /** That of the server we reach, which only dialling may reveal. */
  budget: Budget;
  private demand: Demand = {};
  private open: Channel | null = null;
  private failure: unknown = null;
  private loading: Promise<void> | null = null;
  private loadedAt = 0;
  private isFailing = false;
  private readonly closing = new AbortController();

  constructor(private readonly options: ClientOptions) {
    this.budget = options.budgetOf(options.dialer.server(options.namespace));
    // Each call that waits for the budget listens.
    setMaxListeners(0, this.closing.signal);
  }

  /** Tells the budget how many calls our readings need, so that it can stretch everyone's intervals. */
  declare(demand: Demand): void {
    this.demand = demand;
    if (!this.closing.signal.aborted) this.budget.declare(this, demand);
  }

  caller(slackMs: number): Call {
    const { dialer } = this.options;
    const { signal } = this.closing;
    return async <T>(bucket: Bucket, request: Request<T>) => {
      try {
        // First, so that a call that cannot be made costs nothing, and one that can is charged to the right server.
        await this.channel();
        const stalledBefore = stalledMs();
        const attempt = (): Promise<Answer<T>> =>
          this.budget.spend(bucket, slackMs, () => this.send(request), isRefusal, signal);
        const answer = await attempt().catch((error: unknown) => {
          // A deadline that passed while we stood still says nothing of Temporal.
          if (isTimeout(error) && stalledMs() > stalledBefore) return attempt();
          throw error;
        });
        dialer.succeeded();
        return answer;
      } catch (error) {
        // The Secret may have been rotated, and a proxy that rejects the old one may just hang up: so any failure counts.
        this.isFailing = true;
        throw dialer.failed(error);
      }
    };
  }

  close(): void {
    this.closing.abort();
    this.budget.withdraw(this);
    this.replace(null, 0);
  }

  private async send<T>(request: Request<T>): Promise<Answer<T>> {
    const { connection, dial } = await this.channel();
    const readAt = Date.now();
    try {
      return { answer: await request(connection.workflowService, this.options.namespace), readAt };
    } catch (error) {
      // Those of this call: by now, newer ones may be in use.
      throw withoutSecrets(error, dial.options);
    }
  }

  /** An open connection stays in use while its credentials are read again, so a slow API server delays no call. */
  private async channel(): Promise<Channel> {
    const { intervals, mostMs } = reload[this.isFailing ? 'failing' : 'working'];
    const isDue = Date.now() - this.loadedAt > Math.min(mostMs, intervals * this.options.pollIntervalMs);
    if (isDue && !this.closing.signal.aborted) this.loading ??= this.load();
    if (!this.open) await this.loading;
    if (!this.open) throw this.failure ?? new Error('The connection is closed');
    return this.open;
  }

  private async load(): Promise<void> {
    const { dialer, namespace, budgetOf } = this.options;
    try {
      const dial = await dialer.dial();
      if (this.closing.signal.aborted || isDeepStrictEqual(this.open?.dial, dial)) return;
      this.replace({ connection: openChannel(dial, namespace), dial }, DEADLINE_MS);
      this.budget.withdraw(this);
      this.budget = budgetOf(dialer.server(namespace));
      this.budget.declare(this, this.demand);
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
  private replace(next: Channel | null, graceMs: number): void {
    const old = this.open?.connection;
    this.open = next;
    if (old) setTimeout(() => old.close().catch(() => undefined), graceMs).unref();
  }
}
