import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Client, Connection, defaultGrpcRetryOptions, makeGrpcRetryInterceptor } from '@temporalio/client';
import type { Programs } from '../host/programs';
import { freePort, type Sandbox, Server } from '../host/sandbox';

export interface TemporalOptions {
  /** Temporal's own timings: 60 s polls and heartbeats, drainage every 3 minutes, stopped workers listed for 5. */
  stock?: boolean;
  /** Laid over the lab's settings, such as `{'matching.PollerHistoryTTL': '10s'}`. */
  dynamicConfig?: Record<string, string | number | boolean>;
  /** Namespaces beside `default`. */
  namespaces?: string[];
  /** For `temporal server start-dev`. They come last, so they win. */
  flags?: string[];
}

const RETRY_MARGIN_MS = 50;

// The poller history keeps its 300 s, so a killed worker stays listed. Only a graceful shutdown leaves the list,
// which lets a scaled-down version be deleted without the wait.
const fastConfig = {
  'matching.wv.VersionDrainageStatusVisibilityGracePeriod': '1s',
  'matching.wv.VersionDrainageStatusRefreshInterval': '1s',
  'matching.longPollExpirationInterval': '4s',
  'matching.TaskQueueInfoByBuildIdTTL': '0s',
  'matching.maxDeployments': 1000,
  // The scripted steps ask far more often than a controller does, and would get a dashboard refused by chance.
  'frontend.globalNamespaceWorkerDeploymentReadRPS': 1000,
  'frontend.enableCancelWorkerPollsOnShutdown': true,
};

export class TemporalServer extends Server {
  readonly address: string;
  readonly uiUrl: string;
  readonly connection: Connection;
  /** A change takes effect at the next start. */
  readonly dynamicConfig: NonNullable<TemporalOptions['dynamicConfig']>;
  private isClosing = false;
  private readonly retries = new Set<Promise<unknown>>();

  constructor(sandbox: Sandbox, program: string, port: number, uiPort: number, options: TemporalOptions) {
    const config = { ...(options.stock ? {} : fastConfig), ...options.dynamicConfig };
    const args = (): string[] => [
      ...['server', 'start-dev', '--ip=127.0.0.1', `--port=${port}`, `--ui-port=${uiPort}`, '--log-level=error'],
      `--db-filename=${join(sandbox.dir, 'temporal.db')}`,
      ...['journal_mode=WAL', 'synchronous=OFF'].map((pragma) => `--sqlite-pragma=${pragma}`),
      ...(options.namespaces ?? []).map((namespace) => `--namespace=${namespace}`),
      ...Object.entries(config).map(([key, value]) => `--dynamic-config-value=${key}=${JSON.stringify(value)}`),
      ...(options.flags ?? []),
    ];
    super(
      () => sandbox.spawn(program, args(), { TEMPORAL_VERSION_CHECK_DISABLED: '1' }),
      () => this.answers(),
    );
    this.dynamicConfig = config;
    this.address = `127.0.0.1:${port}`;
    this.uiUrl = `http://127.0.0.1:${uiPort}`;
    const channelArgs = { 'grpc.initial_reconnect_backoff_ms': 200, 'grpc.max_reconnect_backoff_ms': 500 };
    const { retryableDecider, delayFunction } = defaultGrpcRetryOptions();
    const retry = makeGrpcRetryInterceptor({
      retryableDecider: (attempt, status) => !this.isClosing && retryableDecider(attempt, status),
      delayFunction: (attempt, status) => {
        const delayMs = delayFunction(attempt, status);
        const due: Promise<unknown> = sleep(delayMs + RETRY_MARGIN_MS).then(() => this.retries.delete(due));
        this.retries.add(due);
        return delayMs;
      },
    });
    this.connection = Connection.lazy({ address: this.address, channelArgs, interceptors: [retry] });
  }

  /** The client retries from a timer, which on a closed channel throws where nothing can catch it. */
  async disconnect(): Promise<void> {
    this.isClosing = true;
    await Promise.all(this.retries);
    await this.connection.close();
  }

  client(namespace = 'default'): Client {
    return new Client({ connection: this.connection, namespace });
  }

  /** The client has no deadline of its own, and a frozen server would hold a step for ever. */
  call<T>(use: (service: Connection['workflowService']) => Promise<T>, timeoutMs = 20_000): Promise<T> {
    return this.connection.withDeadline(Date.now() + timeoutMs, () => use(this.connection.workflowService));
  }

  private async answers(): Promise<boolean> {
    if (!(await fetch(this.uiUrl)).ok) return false;
    await this.call((service) => service.listWorkerDeployments({ namespace: 'default' }), 2000);
    return true;
  }
}

export async function createTemporal(
  sandbox: Sandbox,
  programs: Programs,
  options: TemporalOptions,
): Promise<TemporalServer> {
  return new TemporalServer(sandbox, programs.temporal, await freePort(), await freePort(), options);
}
