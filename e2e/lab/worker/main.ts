// The process in a worker container. Each line on standard input lists the queues that it should be polling.
// In a name, `{pod}` stands for the pod's and `{uuid}` for one that ends with the process.
import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { DefaultLogger, NativeConnection, Runtime, Worker } from '@temporalio/worker';
import * as activities from './activities';

const { env } = process;
Runtime.install({
  logger: new DefaultLogger('INFO'),
  shutdownSignals: [],
  workerHeartbeatInterval: env.LAB_NO_HEARTBEATS ? 0 : Number(env.LAB_HEARTBEAT_MS),
});
const connection = await NativeConnection.connect({ address: env.TEMPORAL_ADDRESS });
const version = {
  deploymentName: env.TEMPORAL_DEPLOYMENT_NAME ?? '',
  buildId: env.LAB_BUILD_ID ?? env.TEMPORAL_WORKER_BUILD_ID ?? '',
};
const versioned = env.LAB_UNVERSIONED !== 'true' && version.buildId !== '';
const code = readFileSync(env.LAB_WORKFLOW_BUNDLE ?? '', 'utf8').replace('LAB_BUG', env.LAB_BUG ?? '');
const uuid = randomUUID();
const running = new Map<string, () => Promise<void>>();

async function poll(taskQueue: string): Promise<void> {
  const worker = await Worker.create({
    connection,
    namespace: env.TEMPORAL_NAMESPACE,
    taskQueue: taskQueue.replace('{pod}', env.HOSTNAME ?? '').replace('{uuid}', uuid),
    identity: `1@${env.HOSTNAME}`,
    workflowBundle: env.LAB_ONLY_ACTIVITIES ? undefined : { code },
    activities,
    maxConcurrentActivityTaskExecutions: Number(env.LAB_ACTIVITY_SLOTS ?? 10),
    maxConcurrentActivityTaskPolls: Math.min(2, Number(env.LAB_ACTIVITY_SLOTS ?? 2)),
    maxTaskQueueActivitiesPerSecond: env.LAB_ACTIVITY_RATE ? Number(env.LAB_ACTIVITY_RATE) : undefined,
    maxConcurrentWorkflowTaskPolls: 4,
    maxCachedWorkflows: 100,
    // Runs workflows on this thread: one of their own would load the SDK again for each queue.
    debugMode: true,
    maxHeartbeatThrottleInterval: '1s',
    stickyQueueScheduleToStartTimeout: '2s',
    workerDeploymentOptions: versioned
      ? { version, useWorkerVersioning: true, defaultVersioningBehavior: 'PINNED' }
      : undefined,
  });
  const run = worker.run();
  running.set(taskQueue, async () => {
    running.delete(taskQueue);
    worker.shutdown();
    await run;
  });
}

async function pollOnly(queues: string[]): Promise<void> {
  await Promise.all([
    ...[...running].filter(([queue]) => !queues.includes(queue)).map(([, stop]) => stop()),
    ...queues.filter((queue) => !running.has(queue)).map(poll),
  ]);
}

const orders = createInterface({ input: process.stdin });
process.on('SIGTERM', () => orders.close());
for await (const line of orders) await pollOnly(JSON.parse(line));
await pollOnly([]);
process.exit(0);
