import { status } from '@grpc/grpc-js';
import type { temporal } from '@temporalio/proto';
import type { CallCount } from '../temporal-load';
import { type Listener, serveWorkflowService } from './grpc';
import type { Registration } from './registration';

const DEFAULT_PAGE_SIZE = 1000;
const queueTypes = [1, 2];

/** One Temporal namespace. */
interface Namespace {
  byName: Map<string, Registration>;
  byQueue: Map<string, Registration>;
  calls: Map<string, number>;
}

function pageOf<T>(all: T[], request: { pageSize: number; nextPageToken: Uint8Array }): [T[], Buffer | undefined] {
  const from = Number(Buffer.from(request.nextPageToken).toString());
  const to = from + (request.pageSize || DEFAULT_PAGE_SIZE);
  return [all.slice(from, to), to < all.length ? Buffer.from(String(to)) : undefined];
}

/** No workflow has ever run, so visibility is empty. */
const answers: Record<string, (namespace: Namespace, request: never) => object | status> = {
  DescribeWorkerDeployment(
    { byName },
    { deploymentName }: temporal.api.workflowservice.v1.DescribeWorkerDeploymentRequest,
  ) {
    const deployment = byName.get(deploymentName);
    return deployment ? { workerDeploymentInfo: deployment.info() } : status.NOT_FOUND;
  },
  DescribeWorkerDeploymentVersion(
    { byName },
    request: temporal.api.workflowservice.v1.DescribeWorkerDeploymentVersionRequest,
  ) {
    const deployment = byName.get(request.deploymentVersion?.deploymentName ?? '');
    const version = deployment?.versions.find(({ buildId }) => buildId === request.deploymentVersion?.buildId);
    if (!deployment || !version) return status.NOT_FOUND;
    const stats = request.reportTaskQueueStats ? {} : undefined;
    const versionTaskQueues = queueTypes.map((type) => ({ name: deployment.queue, type, stats }));
    return { workerDeploymentVersionInfo: deployment.summary(version), versionTaskQueues };
  },
  ListWorkerDeployments({ byName }, request: temporal.api.workflowservice.v1.ListWorkerDeploymentsRequest) {
    const [page, nextPageToken] = pageOf([...byName.values()], request);
    return { workerDeployments: page.map((deployment) => deployment.listing()), nextPageToken };
  },
  DescribeTaskQueue(
    { byQueue },
    { taskQueue, taskQueueType, reportStats }: temporal.api.workflowservice.v1.DescribeTaskQueueRequest,
  ) {
    const deployment = queueTypes.includes(taskQueueType) ? byQueue.get(taskQueue?.name ?? '') : undefined;
    const stats = reportStats ? {} : undefined;
    return { pollers: deployment?.pollers(), versioningInfo: deployment?.queueRouting(), stats };
  },
  ListTaskQueuePartitions(_, { taskQueue }: temporal.api.workflowservice.v1.ListTaskQueuePartitionsRequest) {
    const partitions = [{ key: taskQueue?.name }];
    return { workflowTaskQueuePartitions: partitions, activityTaskQueuePartitions: partitions };
  },
  ListWorkers({ byName }, request: temporal.api.workflowservice.v1.ListWorkersRequest) {
    const heartbeats = [...byName.values()].flatMap((deployment) => deployment.heartbeats());
    const [page, nextPageToken] = pageOf(heartbeats, request);
    return { workersInfo: page.map((workerHeartbeat) => ({ workerHeartbeat })), nextPageToken };
  },
  CountWorkflowExecutions: () => ({}),
  ListWorkflowExecutions: () => ({}),
  DescribeWorkflowExecution: () => status.NOT_FOUND,
};

/** Answers Rollcall's reads over gRPC as an idle Temporal server would, with no rate limit. */
export class StandInTemporal {
  private readonly namespaces = new Map<string, Namespace>();
  private listener: Listener | undefined;

  constructor(names: string[]) {
    for (const name of names) this.namespaces.set(name, { byName: new Map(), byQueue: new Map(), calls: new Map() });
  }

  get address(): string {
    return this.listener?.address ?? '';
  }

  async start(): Promise<void> {
    this.listener = await serveWorkflowService((method, request) => {
      const namespace = this.namespaces.get(request.namespace);
      if (!namespace) return status.NOT_FOUND;
      namespace.calls.set(method, (namespace.calls.get(method) ?? 0) + 1);
      return answers[method]?.(namespace, request as never) ?? status.UNIMPLEMENTED;
    });
  }

  close(): void {
    this.listener?.close();
  }

  register(namespace: string, deployment: Registration): void {
    this.namespaces.get(namespace)?.byName.set(deployment.name, deployment);
    this.namespaces.get(namespace)?.byQueue.set(deployment.queue, deployment);
  }

  forget(namespace: string, { name, queue }: Registration): void {
    this.namespaces.get(namespace)?.byName.delete(name);
    this.namespaces.get(namespace)?.byQueue.delete(queue);
  }

  async countCalls(): Promise<CallCount[]> {
    return [...this.namespaces].flatMap(([namespace, { calls }]) =>
      [...calls].map(([operation, count]) => ({ namespace, operation, count })),
    );
  }
}
