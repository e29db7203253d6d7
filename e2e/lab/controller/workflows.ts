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

export function sendTraffic(temporal: TemporalServer, app: AppOptions, options: TrafficOptions): Traffic {
  const { type = 'chargeOrder', everyMs = 500, count = Infinity, order = {} } = options;
  const client = temporal.client(temporalNamespace(app));
  const taskQueue = queuesOf(app)[0] ?? app.name;
  let sent = 0;
  const timer = setInterval(() => {
    if (++sent >= count) clearInterval(timer);
    // A start fails while a test has the server down.
    client.workflow
      .start(type, { taskQueue, workflowId: `order-${randomUUID().slice(0, 8)}`, args: [order] })
      .catch(() => {});
  }, everyMs);
  return { stop: () => clearInterval(timer) };
}
