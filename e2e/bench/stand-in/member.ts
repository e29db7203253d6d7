import { DAY, HOUR, MINUTE } from '@/lib/format/time';
import type { DeploymentRef } from '@/lib/observation/ref';
import type { DeploymentState } from '../../lab/controller/manager';
import {
  childDeployment,
  connectionManifest,
  podTemplate,
  temporalName,
  workerDeploymentManifest,
} from '../../lab/controller/manifests';
import { rolloutConditions, versionsOf } from '../../lab/controller/status';
import { type KubeObject, kubeTime } from '../../lab/servers/kube';
import { created } from '../fleet/etcd';
import { appOf, type MemberApp, memberBuilds, refOf } from '../fleet/names';
import { availableStatus, podManifest, podStatus, templateOf, type WorkerState } from '../fleet/objects';
import { type RegisteredVersion, Registration } from './registration';

export interface StandInVersion extends RegisteredVersion {
  deployment: KubeObject;
  pod?: KubeObject;
}

/** The objects and the registration of one WorkerDeployment. Nothing here writes: `StandInFleet` does. */
export class StandInMember {
  readonly app: MemberApp;
  readonly ref: DeploymentRef;
  readonly registration: Registration;
  readonly connection: KubeObject;
  draining: StandInVersion;
  current: StandInVersion;
  /** Those that have a Deployment. */
  versions: StandInVersion[];
  /** With no status. */
  readonly manifest: KubeObject;
  /** Hours ago, so that it is at rest at once. Workers renew their polls at different times of the minute. */
  private readonly promotedAt: number;
  private oldBuilds = 0;
  private podsStarted = 0;

  constructor(
    index: number,
    temporalNamespaces: string[],
    private readonly address: string,
  ) {
    this.app = appOf(index, temporalNamespaces);
    const { app } = this;
    this.ref = refOf(index);
    this.registration = new Registration(temporalName(app), app.name);
    this.promotedAt = Date.now() - 3 * HOUR - ((index * 7919) % MINUTE);
    const createdAt = this.promotedAt - DAY;
    this.connection = created(connectionManifest(app, address), createdAt);
    this.manifest = created(workerDeploymentManifest(app, podTemplate(app, memberBuilds.current, {})), createdAt);
    this.draining = this.deploy(memberBuilds.draining, createdAt, 1);
    this.current = this.deploy(memberBuilds.current, this.promotedAt, 1);
    this.versions = [this.draining, this.current];
    for (const version of this.versions) {
      this.startPod(version, version.createdAt);
      this.registration.makeCurrent(version, version.createdAt);
    }
  }

  /** With the status that the controller would write now. */
  get resource(): KubeObject {
    const versions = versionsOf({
      target: this.current.buildId,
      description: { workerDeploymentInfo: this.registration.info() },
      deployments: new Map(this.versions.map(({ buildId, deployment }) => [buildId, deployment as DeploymentState])),
      workflowQueues: [],
      gates: [],
    });
    const since = { observedGeneration: 1, lastTransitionTime: kubeTime(this.promotedAt) };
    const conditions = rolloutConditions(versions, []).map((each) => ({ ...each, ...since }));
    return { ...this.manifest, status: { ...versions, observedGeneration: 1, conditions } };
  }

  get children(): KubeObject[] {
    return this.versions.flatMap(({ deployment, pod }) => (pod ? [deployment, pod] : [deployment]));
  }

  /** In Temporal alone, as a person with the CLI would. Its workers are long gone. Gives the build ID. */
  routeToBuildWithoutPods(): string {
    const buildId = `0.0.${this.oldBuilds++}-d4f7`;
    const version: RegisteredVersion = { buildId, status: 'inactive', createdAt: this.promotedAt - DAY, workers: [] };
    this.registration.versions.unshift(version);
    this.registration.makeCurrent(version);
    return buildId;
  }

  /** The draining version becomes current again. */
  swapVersions(): void {
    [this.current, this.draining] = [this.draining, this.current];
    this.registration.makeCurrent(this.current);
  }

  /** Drained and scaled to zero. */
  addDrainedVersion(): StandInVersion {
    const createdAt = this.draining.createdAt - (this.oldBuilds + 1) * HOUR;
    const version = this.deploy(`0.${++this.oldBuilds}.0-c8b6`, createdAt, 0);
    this.versions.push(Object.assign(version, { status: 'drained', currentAt: createdAt }));
    version.deactivatedAt = createdAt + HOUR;
    return version;
  }

  pruneDrainedVersions(): StandInVersion[] {
    const drained = this.versions.filter(({ status }) => status === 'drained');
    this.versions = this.versions.filter(({ status }) => status !== 'drained');
    this.registration.versions = this.registration.versions.filter(({ status }) => status !== 'drained');
    return drained;
  }

  startPod(version: StandInVersion, at: number): KubeObject {
    const name = `${this.app.name}-${version.buildId.replaceAll('.', '-')}-${this.podsStarted++}`;
    const template = templateOf(version.deployment);
    const pod = created(podManifest(this.app.namespace, name, template), at);
    version.pod = { ...pod, status: podStatus(template, 'running', at) };
    version.workers.push({ pod: name, startedAt: at });
    return version.pod;
  }

  /** Ends the polls and heartbeats of the current version. Gives its pod, in that state. */
  killWorker(state: WorkerState): KubeObject {
    const { pod, workers, deployment } = this.current;
    if (!pod) throw new Error(`${this.app.name} has no pod`);
    for (const worker of workers) worker.diedAt ??= Date.now();
    return { ...pod, status: podStatus(templateOf(deployment), state) };
  }

  private deploy(buildId: string, createdAt: number, replicas: number): StandInVersion {
    const template = podTemplate(this.app, buildId, {});
    const child = childDeployment({ ...this.app, replicas }, this.manifest, buildId, template, this.address);
    const deployment = { ...created(child, createdAt), status: availableStatus(replicas, createdAt) };
    const version: StandInVersion = { buildId, status: 'inactive', createdAt, workers: [], deployment };
    this.registration.versions.push(version);
    this.registration.versions.sort((a, b) => a.createdAt - b.createdAt);
    return version;
  }
}
