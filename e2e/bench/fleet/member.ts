import { setTimeout as sleep } from 'node:timers/promises';
import type { Connection } from '@temporalio/client';
import type { DeploymentRef } from '@/lib/observation/ref';
import {
  connectionManifest,
  podTemplate,
  temporalName,
  workerDeploymentManifest,
} from '../../lab/controller/manifests';
import { type Description, rolloutConditions, versionsOf } from '../../lab/controller/status';
import { queueTypes, TemporalDeployment } from '../../lab/controller/temporal-deployment';
import { waitFor } from '../../lab/host/wait';
import { type Condition, mergeConditions } from '../../lab/servers/conditions';
import type { KubeObject } from '../../lab/servers/kube';
import type { Servers } from '../servers';
import { appOf, type MemberApp, memberBuilds, refOf } from './names';
import { create } from './objects';
import { completePropagation, PROPAGATING } from './propagation';
import { Version } from './version';
import { Work } from './work';

const REGISTRATION_LOOK_MS = 700;
const PROPAGATION_LOOKS = 10;

/** One WorkerDeployment, whose current and draining versions poll one queue. It starts to poll when it is made. */
export class Member {
  readonly app: MemberApp;
  readonly ref: DeploymentRef;
  readonly deploymentName: string;
  readonly draining: Version;
  readonly current: Version;
  readonly temporal: TemporalDeployment;
  description: Description | undefined;
  /** A scenario has it to itself. */
  isTaken = false;
  isRamping = false;
  private resource: KubeObject;
  private conditions: Condition[] = [];

  constructor(
    private readonly servers: Servers,
    polls: Connection,
    readonly index: number,
    temporalNamespaces: string[],
  ) {
    this.app = appOf(index, temporalNamespaces);
    this.ref = refOf(index);
    this.deploymentName = temporalName(this.app);
    this.draining = new Version(servers, polls, this.app, memberBuilds.draining);
    this.current = new Version(servers, polls, this.app, memberBuilds.current);
    this.temporal = new TemporalDeployment(servers.temporal, this.app.temporalNamespace, this.deploymentName, 'bench');
    this.resource = workerDeploymentManifest(this.app, podTemplate(this.app, this.current.buildId, {}));
  }

  /** Does only what a kept database lacks. */
  async register(): Promise<void> {
    for (const { buildId } of [this.draining, this.current]) {
      const isRegistered = async (): Promise<boolean> => (await this.temporal.queues(buildId)).length === 2;
      await waitFor(`${this.deploymentName} ${buildId} to register`, isRegistered, {
        timeoutMs: 300_000,
        intervalMs: REGISTRATION_LOOK_MS,
      });
    }
    await waitFor(`${this.deploymentName} to be routed`, () => this.route(), { timeoutMs: 300_000 });
    await this.untilPropagated();
  }

  async publish(): Promise<void> {
    const { kube, temporal } = this.servers;
    await create(kube, connectionManifest(this.app, temporal.address));
    this.resource = await create(kube, this.resource);
    await this.draining.publish(this.resource);
    await this.current.publish(this.resource);
    await this.writeStatus(this.current.buildId);
  }

  /** Both versions answer tasks from now on, and each has one workflow that stays open. */
  async startWorking(): Promise<void> {
    const { workflow } = this.servers.temporal.client(this.app.temporalNamespace);
    for (const { poller, buildId } of [this.draining, this.current]) {
      poller.work = new Work(null);
      await workflow.start(Work.lasting, {
        taskQueue: this.app.name,
        workflowId: `${Work.lasting}-${this.deploymentName}-${buildId}`,
        workflowIdConflictPolicy: 'USE_EXISTING',
        versioningOverride: { pinnedTo: { deploymentName: this.deploymentName, buildId } },
      });
    }
  }

  /** The draining version is ramped again, as the new one. */
  async ramp(percentage: number): Promise<void> {
    await this.temporal.route(this.draining.buildId, percentage);
    this.description = await this.temporal.describe();
    await this.writeStatus(this.draining.buildId);
    this.isRamping = true;
  }

  /** As the controller would, from the last `description`. */
  async writeStatus(target: string): Promise<void> {
    const deployments = new Map([this.draining, this.current].map((each) => [each.buildId, each.deployment]));
    const versions = versionsOf({ target, description: this.description, deployments, workflowQueues: [], gates: [] });
    this.conditions = mergeConditions(
      this.conditions,
      rolloutConditions(versions, []).map((each) => ({ ...each, observedGeneration: 1 })),
    );
    const status = { ...versions, observedGeneration: 1, conditions: this.conditions };
    await this.servers.kube.setStatus(this.resource, status);
  }

  /** When Temporal says that the current version last polled for workflow tasks. Null once it lists it no more. */
  async lastListedPollAt(): Promise<number | null> {
    const { temporalNamespace: namespace, name } = this.app;
    const { pollers } = await this.servers.temporal.call((api) =>
      api.describeTaskQueue({ namespace, taskQueue: { name }, taskQueueType: queueTypes.workflow }),
    );
    const stamp = pollers.find(({ identity }) => identity === this.current.identity)?.lastAccessTime;
    return stamp ? Number(stamp.seconds) * 1000 + (stamp.nanos ?? 0) / 1e6 : null;
  }

  private async untilPropagated(): Promise<void> {
    for (let look = 0; look < PROPAGATION_LOOKS; look++) {
      if (this.description?.workerDeploymentInfo?.routingConfigUpdateState !== PROPAGATING) return;
      await sleep(REGISTRATION_LOOK_MS);
      this.description = await this.temporal.describe().catch(() => this.description);
    }
    await completePropagation(
      this.servers.temporal,
      { namespace: this.app.temporalNamespace, deploymentName: this.deploymentName },
      [this.draining.buildId, this.current.buildId],
      Number(this.description?.workerDeploymentInfo?.routingConfig?.revisionNumber ?? 0),
    );
  }

  /** Says whether there was nothing left to do. */
  private async route(): Promise<boolean> {
    this.description = await this.temporal.describe();
    const routing = this.description?.workerDeploymentInfo?.routingConfig;
    const current = routing?.currentDeploymentVersion?.buildId;
    if (routing?.rampingDeploymentVersion) await this.temporal.route('', 0);
    else if (current === this.current.buildId) return true;
    if (!current) await this.temporal.route(this.draining.buildId, 'current');
    await this.temporal.route(this.current.buildId, 'current');
    return false;
  }
}
