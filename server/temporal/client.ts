import { isDeepStrictEqual } from 'node:util';
import { Connection, type WorkflowService } from '@temporalio/client';
import { SECOND } from '@/lib/time';
import type { Bucket, Budget } from './budget';
import type { Credentials } from './credentials';
import { isRefusal } from './errors';

const DEADLINE_MS = 8 * SECOND;
const CREDENTIALS_RETRY_MS = 30 * SECOND;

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
  address: string;
  namespace: string;
  budget: Budget;
  credentials(): Promise<Credentials>;
}

/** One address, namespace and credential. */
export class TemporalClient {
  private open: { connection: Connection; credentials: Credentials } | null = null;
  private loading: { connection: Promise<Connection>; startedAt: number } | null = null;
  private closed = false;

  constructor(private readonly options: ClientOptions) {}

  caller(patienceMs: number): Call {
    const { budget, namespace } = this.options;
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
        return await budget.spend(bucket, patienceMs, send, isRefusal);
      } catch (error) {
        this.noteFailure();
        throw error;
      }
    };
  }

  close(): void {
    this.closed = true;
    this.open?.connection.close().catch(() => undefined);
    this.open = null;
  }

  /** The Secret may have been rotated, and a proxy that rejects the old one may just hang up: so any failure counts. */
  private noteFailure(): void {
    if (Date.now() - (this.loading?.startedAt ?? 0) > CREDENTIALS_RETRY_MS) this.loading = null;
  }

  private connection(): Promise<Connection> {
    if (this.closed) return Promise.reject(new Error('The connection is closed'));
    this.loading ??= { connection: this.connect(), startedAt: Date.now() };
    return this.loading.connection;
  }

  private async connect(): Promise<Connection> {
    const credentials = await this.options.credentials();
    if (this.open && isDeepStrictEqual(this.open.credentials, credentials)) return this.open.connection;
    await this.open?.connection.close();
    const connection = Connection.lazy({
      address: this.options.address,
      ...credentials,
      metadata: { 'temporal-namespace': this.options.namespace },
      // The default interceptor makes ten attempts, also when Temporal says that it is overloaded.
      interceptors: [],
      channelArgs: { 'grpc.max_reconnect_backoff_ms': 5 * SECOND },
    });
    this.open = { connection, credentials };
    return connection;
  }
}
