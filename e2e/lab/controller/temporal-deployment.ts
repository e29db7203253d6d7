import { isGrpcServiceError } from '@temporalio/client';
import type { TemporalServer } from '../servers/temporal';
import { controllerName, controllerVersion } from './manager';
import type { Description, GateRun } from './status';
import type { Gate } from './types';

export const queueTypes = { workflow: 1, activity: 2 };
const gateStatuses: Record<string, string> = {
  COMPLETED: 'Completed',
  FAILED: 'Failed',
  CANCELLED: 'Canceled',
  TERMINATED: 'Terminated',
  TIMED_OUT: 'TimedOut',
};
const grpc = { notFound: 5, failedPrecondition: 9 };

function unless(code: number): (error: unknown) => undefined {
  return (error) => {
    if (isGrpcServiceError(error) && error.code === code) return undefined;
    throw error;
  };
}

/** The controller's calls to Temporal about one deployment. */
export class TemporalDeployment {
  constructor(
    private readonly server: TemporalServer,
    private readonly namespace: string,
    private readonly deploymentName: string,
    private readonly identity: string,
  ) {}

  private get deployment(): { namespace: string; deploymentName: string; identity: string } {
    return { namespace: this.namespace, deploymentName: this.deploymentName, identity: this.identity };
  }

  private version(buildId: string): { namespace: string; deploymentVersion: object; identity: string } {
    const { deploymentName, ...rest } = this.deployment;
    return { ...rest, deploymentVersion: { deploymentName, buildId } };
  }

  describe(): Promise<Description | undefined> {
    return this.server.call((api) => api.describeWorkerDeployment(this.deployment)).catch(unless(grpc.notFound));
  }

  async queues(buildId: string): Promise<{ name: string; type: number }[]> {
    const version = await this.server
      .call((api) => api.describeWorkerDeploymentVersion(this.version(buildId)))
      .catch(unless(grpc.notFound));
    const queues = (version?.versionTaskQueues ?? []).map(({ name, type }) => ({ name: name ?? '', type: type ?? 0 }));
    return queues.sort((a, b) => a.name.localeCompare(b.name));
  }

  async workflowQueues(buildId: string): Promise<string[]> {
    return (await this.queues(buildId)).filter(({ type }) => type === queueTypes.workflow).map(({ name }) => name);
  }

  /** As in controller 1.12, any listed poller counts, even a dead one or another build's. */
  async unpolledQueues(buildId: string): Promise<string[]> {
    const unpolled = new Set<string>();
    for (const { name, type } of await this.queues(buildId)) {
      const request = { namespace: this.namespace, taskQueue: { name }, taskQueueType: type };
      const { pollers } = await this.server.call((api) => api.describeTaskQueue(request));
      if (pollers.length === 0) unpolled.add(name);
    }
    return [...unpolled];
  }

  async setManager(managerIdentity: string): Promise<void> {
    const identity = managerIdentity || this.identity;
    await this.server.call((api) => api.setWorkerDeploymentManager({ ...this.deployment, identity, managerIdentity }));
  }

  /** An empty build ID clears the ramp, or the current version. */
  async route(buildId: string, percentage: number | 'current'): Promise<void> {
    const request = { ...this.deployment, buildId };
    await this.server.call<unknown>((api) =>
      percentage === 'current'
        ? api.setWorkerDeploymentCurrentVersion({ ...request, ignoreMissingTaskQueues: buildId === '' })
        : api.setWorkerDeploymentRampingVersion({ ...request, percentage }),
    );
  }

  async stamp(buildId: string): Promise<void> {
    const payload = (value: string): object => ({
      metadata: { encoding: Buffer.from('json/plain') },
      data: Buffer.from(JSON.stringify(value)),
    });
    const upsertEntries = {
      'temporal.io/controller': payload(controllerName),
      'temporal.io/controller-version': payload(controllerVersion),
    };
    await this.server.call((api) =>
      api.updateWorkerDeploymentVersionMetadata({ ...this.version(buildId), upsertEntries }),
    );
  }

  /** False when Temporal refuses, as it does while it lists a poller of the version. */
  async deleteVersion(buildId: string, skipDrainage = false): Promise<boolean> {
    const deleted = await this.server
      .call((api) => api.deleteWorkerDeploymentVersion({ ...this.version(buildId), skipDrainage }))
      .catch(unless(grpc.failedPrecondition));
    return deleted !== undefined;
  }

  async delete(): Promise<void> {
    await this.server.call((api) => api.deleteWorkerDeployment(this.deployment));
  }

  async startGate(buildId: string, taskQueue: string, gate: Gate): Promise<GateRun> {
    const { deploymentName } = this;
    const handle = await this.server.client(this.namespace).workflow.start(gate.workflowType, {
      taskQueue,
      workflowId: `test-${deploymentName}:${buildId}-${taskQueue}`,
      args: gate.input === undefined ? [] : [gate.input],
      workflowExecutionTimeout: '1h',
      workflowIdReusePolicy: 'REJECT_DUPLICATE',
      workflowIdConflictPolicy: 'FAIL',
      versioningOverride: { pinnedTo: { deploymentName, buildId } },
    });
    return { workflowID: handle.workflowId, runID: handle.firstExecutionRunId, taskQueue, status: 'Running' };
  }

  async readGate(run: GateRun): Promise<GateRun> {
    const handle = this.server.client(this.namespace).workflow.getHandle(run.workflowID);
    const { status } = await this.server.call(() => handle.describe());
    return { ...run, status: gateStatuses[status.name] ?? 'Running' };
  }
}
