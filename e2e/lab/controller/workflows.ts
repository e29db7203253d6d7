import { randomUUID } from 'node:crypto';
import { waitFor } from '../host/wait';
import type { TemporalServer } from '../servers/temporal';
import type { Order } from '../worker/activities';
import { queuesOf, temporalName, temporalNamespace } from './manifests';
import type { AppOptions } from './types';

export interface WorkflowOptions {
  /** `longRunning` unless given. It and `occupySlot` run until ended. */
  type?: 'longRunning' | 'occupySlot' | 'quick' | 'chargeOrder';
  queue?: string;
  /** Pins the runs to this build. Without it they go where Temporal routes them, and are pinned there. */
  build?: string;
  count?: number;
}

export interface Workflows {
  /** Lets them complete, which needs a worker. */
  end(): Promise<void>;
}

export async function startWorkflows(
  temporal: TemporalServer,
  app: AppOptions,
  options: WorkflowOptions,
): Promise<Workflows> {
  const { type = 'longRunning', queue = queuesOf(app)[0] ?? app.name, build, count = 1 } = options;
  const runsUntilEnded = type === 'longRunning' || type === 'occupySlot';
  const client = temporal.client(temporalNamespace(app));
  const deploymentName = temporalName(app);
  const batch = `${app.name}-${randomUUID().slice(0, 8)}`;
  const handles = await Promise.all(
    Array.from({ length: count }, (_, index) =>
      client.workflow.start(type, {
        taskQueue: queue,
        workflowId: `${batch}-${index}`,
        versioningOverride: build ? { pinnedTo: { deploymentName, buildId: build } } : undefined,
      }),
    ),
  );
  if (build && runsUntilEnded) {
    // Drainage is decided from visibility, which lags the start.
    const query = `WorkflowId STARTS_WITH '${batch}' AND TemporalWorkerDeploymentVersion='${deploymentName}:${build}'`;
    await waitFor(
      'Temporal to count the pinned workflows',
      async () => (await client.workflow.count(query)).count === count,
    );
  }
  return {
    async end(): Promise<void> {
      if (runsUntilEnded) await Promise.all(handles.map((handle) => handle.signal('finish')));
      await Promise.all(handles.map((handle) => handle.result()));
    },
  };
}

export interface TrafficOptions {
  /** `chargeOrder` unless given. */
  type?: 'chargeOrder' | 'subscription';
  everyMs?: number;
  /** It stops by itself after this many. */
  count?: number;
  order?: Order;
}

export interface Traffic {
  stop(): void;
}

const MOST_UNTAKEN = 4;
/** The start, and the first workflow task's scheduling. */
const UNTAKEN_HISTORY_LENGTH = 2;

/**
 * Endless traffic skips a beat while earlier runs have not reached a worker. On a busy machine a fixed rate would outrun
 * Temporal, whose own work, such as registering a version, then waits behind a pile that only grows.
 */
export function sendTraffic(temporal: TemporalServer, app: AppOptions, options: TrafficOptions): Traffic {
  const { type = 'chargeOrder', everyMs = 500, count = Infinity, order = {} } = options;
  const client = temporal.client(temporalNamespace(app));
  const taskQueue = queuesOf(app)[0] ?? app.name;
  let sent = 0;
  let untaken = 0;
  let isStopped = false;

  async function send(): Promise<void> {
    const workflowId = `order-${randomUUID().slice(0, 8)}`;
    const run = await client.workflow.start(type, { taskQueue, workflowId, args: [order] });
    const isTaken = async (): Promise<boolean> =>
      isStopped || (await run.describe()).historyLength > UNTAKEN_HISTORY_LENGTH;
    await waitFor('a worker to take the run', isTaken, { timeoutMs: 20_000, intervalMs: 500 });
  }

  const timer = setInterval(async () => {
    if (count === Infinity && untaken >= MOST_UNTAKEN) return;
    if (++sent >= count) clearInterval(timer);
    untaken++;
    // It fails while a test has the server or the workers down.
    await send().catch(() => {});
    untaken--;
  }, everyMs);
  return {
    stop(): void {
      isStopped = true;
      clearInterval(timer);
    },
  };
}
