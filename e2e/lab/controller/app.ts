import { setTimeout as sleep } from 'node:timers/promises';
import { waitFor } from '../host/wait';
import { versionKey } from '../kubelet/kubelet';
import { Workers } from '../kubelet/workers';
import { type KubeObject, ownedBy } from '../servers/kube';
import { controllerName } from './manager';
import * as manifests from './manifests';
import { Reporter } from './reporter';
import type { Scaler } from './scaler';
import { ScalerTemplate } from './scaler-template';
import type { GateRun, VersionStatus, Versions } from './status';
import { queueTypes, TemporalDeployment } from './temporal-deployment';
import type { AppOptions, Behaviour, Gate, LabContext, Step } from './types';
import {
  sendTraffic,
  startWorkflows,
  type Traffic,
  type TrafficOptions,
  type WorkflowOptions,
  type Workflows,
} from './workflows';

/** How long the status shows the skew of the pass that changed routing. */
const skewMs = 300;
/** For a wait whose every look is a whole reconcile pass. */
const passes = { intervalMs: 400 };

/** One WorkerDeployment, and the steps that controller 1.12 takes on it. Nothing advances until a step is called. */
export class App {
  readonly namespace: string;
  readonly name: string;
  /** Its name in Temporal. */
  readonly deploymentName: string;
  private readonly temporal: TemporalDeployment;
  private readonly reporter: Reporter;
  private readonly template: ScalerTemplate;
  private readonly behaviours = new Map<string, Behaviour>();

  constructor(
    private readonly context: LabContext,
    private options: AppOptions,
  ) {
    this.namespace = options.namespace;
    this.name = options.name;
    this.deploymentName = manifests.temporalName(options);
    const temporalNamespace = manifests.temporalNamespace(options);
    this.temporal = new TemporalDeployment(
      context.temporal,
      temporalNamespace,
      this.deploymentName,
      context.controller.identity,
    );
    this.reporter = new Reporter(context.kube, this.temporal);
    this.template = new ScalerTemplate(context, options, (step, build) => this.log(step, build));
  }

  get target(): string {
    return this.reporter.target;
  }

  /** Whether the WorkerDeployment exists: from the first `deploy` until `remove`. */
  get exists(): boolean {
    return this.reporter.resource !== undefined;
  }

  /** Makes a build the target and returns its ID. The same tag and behaviour again bring that build back. */
  async deploy(tag: string, behaviour: Behaviour = {}): Promise<string> {
    const { kube, temporal } = this.context;
    const { reporter, options } = this;
    const template = manifests.podTemplate(options, tag, behaviour);
    const build = manifests.buildIdOf(tag, template, behaviour.suffix);
    await reporter.exclusively(async () => {
      const resource = await kube.apply(manifests.workerDeploymentManifest(options, template));
      this.log('deployed', build);
      if (!this.exists) await this.protectConnection(resource.metadata.finalizers);
      reporter.resource = resource;
      reporter.target = build;
      this.behaviours.set(build, behaviour);
      const before = await reporter.read();
      const manifest = manifests.childDeployment(options, resource, build, template, temporal.address);
      const child = await kube.apply(manifest, controllerName);
      reporter.children.set(build, child);
      await reporter.write(before);
      if (options.keda && !this.template.scalers.has(build)) {
        await this.template.render(resource, build, child, before.targetVersion.status !== 'NotRegistered');
      }
      const aborted = before.deprecatedVersions?.find(({ status }) => status === 'Ramping');
      if (aborted && before.currentVersion?.buildID === build) {
        await this.temporal.route('', 0);
        this.log('ramp-cleared', aborted.buildID);
      }
    });
    await this.reconcile();
    return build;
  }

  /** Waits until the build is Available and Temporal knows all its queues. KEDA's "Version not found" then clears. */
  async registered(build = this.target): Promise<void> {
    const behaviour = this.behaviours.get(build);
    const types = behaviour?.env?.LAB_ONLY_ACTIVITIES ? 1 : Object.keys(queueTypes).length;
    const expected = manifests.queuesOf(this.options, behaviour).length * types;
    await waitFor(`${build} to register`, async () => (await this.temporal.queues(build)).length >= expected);
    this.log('registered', build);
    const scaler = this.template.scalers.get(build);
    if (scaler?.failure?.endsWith('Version not found')) await scaler.ready();
    await this.until(
      build,
      'to be available',
      ({ status, healthySince }) => status !== 'NotRegistered' && !!healthySince,
    );
  }

  /** Deploys a target and waits until it has registered. */
  async register(tag: string, behaviour?: Behaviour): Promise<string> {
    const build = await this.deploy(tag, behaviour);
    await this.registered(build);
    return build;
  }

  /** Starts the target's gate on each workflow queue. A `gate` given here is first written to the spec. */
  async startGate(gate = this.options.gate): Promise<GateRun[]> {
    if (!gate) throw new Error(`${this.deploymentName} has no gate: give one to createDeployment or to this step`);
    if (gate !== this.options.gate) await this.setGate(gate);
    const { target } = this;
    const queues = await this.temporal.workflowQueues(target);
    const runs = await Promise.all(queues.map((queue) => this.temporal.startGate(target, queue, gate)));
    this.log('gate-started', target);
    await this.reporter.exclusively(async () => this.reporter.gates.set(target, runs));
    await this.reconcile();
    return runs;
  }

  /** Starts the gate and waits for its end, passed or not. */
  async runGate(gate?: Gate): Promise<GateRun[]> {
    await this.startGate(gate);
    const endedRuns = async (): Promise<GateRun[] | false> => {
      await this.reconcile();
      const latest = this.reporter.gates.get(this.target) ?? [];
      return latest.every(({ status }) => status !== 'Running') && latest;
    };
    const runs = await waitFor('the gate to end', endedRuns, passes);
    this.log(runs.every(({ status }) => status === 'Completed') ? 'gate-passed' : 'gate-failed', this.target);
    return runs;
  }

  /** Only to a step of the spec: the status of a first step has no percentage, so a reader takes the spec's. */
  async ramp(percentage: number): Promise<void> {
    const { steps = [] } = manifests.rolloutOf(this.options);
    if (!steps.some(({ rampPercentage }) => rampPercentage === percentage)) {
      throw new Error(
        `The controller would not ramp ${this.deploymentName} to ${percentage}%: it is no step of its spec`,
      );
    }
    await this.route(percentage);
  }

  promote(): Promise<void> {
    return this.route('current');
  }

  /** Deploys, registers, runs the gate if there is one, and promotes with no ramp: how a first version arrives. */
  async release(tag: string, behaviour?: Behaviour): Promise<string> {
    const build = await this.register(tag, behaviour);
    const runs = this.options.gate && !this.reporter.gates.get(build)?.length ? await this.runGate() : [];
    if (runs.some(({ status }) => status !== 'Completed')) throw new Error(`The gate of ${build} did not pass`);
    await this.promote();
    return build;
  }

  /** Waits for Temporal's verdict, which comes once no pinned workflow is open. */
  async drained(build: string): Promise<void> {
    await this.until(build, 'to drain', ({ status }) => status === 'Drained');
    // This step is Temporal's, and reaches the summary that we wait on a second or two later.
    const summaries = (await this.temporal.describe())?.workerDeploymentInfo?.versionSummaries;
    const at = summaries?.find((each) => each.deploymentVersion?.buildId === build)?.drainageInfo?.lastChangedTime;
    this.log('drained', build, { at: new Date(Number(at?.seconds) * 1000 + (at?.nanos ?? 0) / 1e6) });
  }

  /** Deletes the version's ScaledObject, scales it to zero and waits for its pods to go. */
  async scaleDown(build: string): Promise<void> {
    await this.template.remove(build);
    await this.scale(build, 0);
    await this.workers(build).gone();
    await this.reconcile();
  }

  async scale(build: string, replicas: number): Promise<void> {
    await this.context.kube.patch(this.child(build), { spec: { replicas } });
    this.log(replicas === 0 ? 'scaled-down' : 'scaled', build);
  }

  /**
   * Deletes the version in Temporal, then its Deployment. Temporal refuses while it lists a killed worker; rather than
   * wait five minutes, the step then keeps the record as controllers up to 1.9 do, and returns false.
   */
  async prune(build: string): Promise<boolean> {
    if (this.template.scalers.has(build) || this.workers(build).podNames().length > 0) await this.scaleDown(build);
    const deleted = await this.deleteVersion(build);
    await this.context.kube.delete(this.child(build));
    this.log('pruned', build);
    await this.reporter.exclusively(async () => this.reporter.children.delete(build));
    await this.reconcile();
    return deleted;
  }

  /** Deletes the WorkerDeployment and does its finalizer's work. */
  async remove(): Promise<void> {
    const { kube } = this.context;
    const resource = this.resource();
    await this.reporter.exclusively(async () => {
      this.reporter.resource = undefined;
    });
    await kube.delete(resource);
    const info = (await this.temporal.describe())?.workerDeploymentInfo;
    if (info?.routingConfig?.rampingDeploymentVersion) await this.temporal.route('', 0);
    if (info?.routingConfig?.currentDeploymentVersion) await this.temporal.route('', 'current');
    await Promise.all([...this.reporter.children.keys()].map((build) => this.scale(build, 0)));
    await Promise.all([...this.reporter.children.keys()].map((build) => this.workers(build).gone()));
    const builds = info?.versionSummaries?.map((summary) => summary.deploymentVersion?.buildId ?? '') ?? [];
    const deleted = await Promise.all(builds.map((build) => this.deleteVersion(build, true)));
    if (info && deleted.every(Boolean)) await this.temporal.delete();
    await this.protectConnection(null);
    await kube.patch(resource, { metadata: { finalizers: null } });
    this.log('removed', this.target);
  }

  /** What a person does before the upgrade to 1.7: a Connection and a WorkerDeployment beside the legacy pair. */
  async createTwin(): Promise<KubeObject> {
    const { kube, temporal } = this.context;
    const options = { ...this.options, legacy: false };
    const { spec } = await kube.get<{ spec: { template: manifests.PodTemplate } }>(this.resource());
    await kube.apply(manifests.connectionManifest(options, temporal.address));
    return kube.apply(manifests.workerDeploymentManifest(options, spec.template));
  }

  /** Controller 1.7 moves the children to the twin, and labels the legacy object, which this returns. */
  async migrate(): Promise<KubeObject> {
    const { kube } = this.context;
    const [legacy, twin] = [this.resource(), await this.createTwin()];
    await this.reporter.exclusively(async () => {
      for (const child of this.reporter.children.values()) {
        await kube.patch(child, { metadata: { ownerReferences: ownedBy(twin) } });
      }
      await kube.patch(legacy, { metadata: { labels: { 'temporal.io/migrated-to-wd': 'true' } } });
      this.options = { ...this.options, legacy: false };
      this.reporter.resource = twin;
    });
    this.log('migrated', this.target);
    await this.reconcile();
    return legacy;
  }

  /** Hands routing to another tool, so that `ramp` and `promote` reject. An empty identity hands it back. */
  async setManager(identity: string): Promise<void> {
    await this.temporal.setManager(identity);
    await this.reconcile();
  }

  /** Rewrites the status from what Temporal and the Deployments say now. */
  reconcile(): Promise<Versions> {
    return this.reporter.pass();
  }

  startWorkflow(options: WorkflowOptions = {}): Promise<Workflows> {
    return startWorkflows(this.context.temporal, this.options, options);
  }

  /** Starts workflows where Temporal routes them, by default up to two a second, until it or the lab is stopped. */
  sendTraffic(options: TrafficOptions = {}): Traffic {
    const traffic = sendTraffic(this.context.temporal, this.options, options);
    this.context.onStop(traffic.stop);
    return traffic;
  }

  /** Fills every activity slot that the build has on its first queue. */
  saturate(build: string): Promise<Workflows> {
    const slots = (this.behaviours.get(build)?.activitySlots ?? 10) * this.workers(build).podNames().length;
    return this.startWorkflow({ type: 'occupySlot', build, count: slots });
  }

  workers(build: string): Workers {
    const key = versionKey(this.namespace, manifests.clean(this.name), build);
    return new Workers(this.context.kubelet, key);
  }

  scaler(build: string): Scaler {
    const scaler = this.template.scalers.get(build);
    if (!scaler) throw new Error(`${this.deploymentName} has no ScaledObject for ${build}`);
    return scaler;
  }

  /** The build's Deployment, for `lab.kube`. */
  child(build: string): KubeObject {
    const child = this.reporter.children.get(build);
    if (!child) throw new Error(`${this.deploymentName} has no Deployment for ${build}`);
    return child;
  }

  /** The WorkerDeployment, for `lab.kube`. */
  resource(): KubeObject {
    if (!this.reporter.resource) throw new Error(`${this.deploymentName} is not deployed`);
    return this.reporter.resource;
  }

  /** A Connection carries the finalizer of the WorkerDeployment that uses it. */
  private async protectConnection(finalizers: unknown): Promise<void> {
    const { kube, temporal } = this.context;
    const connection = manifests.connectionManifest(this.options, temporal.address);
    if (connection.kind === 'Connection') await kube.patch(connection, { metadata: { finalizers } });
  }

  private async setGate(gate: Gate): Promise<void> {
    this.options = { ...this.options, gate };
    const { spec } = await this.context.kube.get<{ spec: { template: manifests.PodTemplate } }>(this.resource());
    await this.context.kube.apply(manifests.workerDeploymentManifest(this.options, spec.template));
  }

  private async route(to: number | 'current'): Promise<void> {
    const { reporter, target } = this;
    const status = to === 'current' ? 'Current' : 'Ramping';
    await reporter.exclusively(async () => {
      const before = await reporter.read();
      let at: Date;
      try {
        if (!before.managerIdentity) await this.temporal.setManager(this.context.controller.identity);
        at = new Date();
        await this.temporal.route(target, to);
      } catch (error) {
        const cause = (error as { details?: string }).details ?? String(error);
        const role = to === 'current' ? 'current version' : `ramping version (${to}%)`;
        reporter.blocked = {
          reason: 'PlanExecutionFailed',
          message: `Unable to execute reconciliation plan: ${cause}`,
        };
        await reporter.event(
          'Warning',
          'VersionPromotionFailed',
          `Failed to set buildID "${target}" as ${role}: ${cause}`,
        );
        await reporter.event('Warning', reporter.blocked.reason, reporter.blocked.message);
        await reporter.write(before);
        throw error;
      }
      reporter.blocked = undefined;
      this.log(status.toLowerCase(), target, { at, percentage: to === 'current' ? undefined : to });
      const replaced = to === 'current' ? before.currentVersion?.buildID : undefined;
      if (replaced && replaced !== target) this.log('draining', replaced, { at });
      await this.temporal.stamp(target);
      await reporter.writeSkewed(before, status, skewMs);
    });
    await this.until(target, `to be ${status}`, (version) => version.status === status);
  }

  private async deleteVersion(build: string, skipDrainage = false): Promise<boolean> {
    // Few tries: a burst of them keeps Temporal from answering reads of this deployment for many seconds.
    for (const waitMs of [0, 1000, 2000]) {
      await sleep(waitMs);
      if (!(await this.temporal.deleteVersion(build, skipDrainage))) continue;
      this.log('version-deleted', build);
      return true;
    }
    return false;
  }

  private async until(build: string, what: string, holds: (version: VersionStatus) => boolean): Promise<void> {
    const isReached = async (): Promise<boolean> => {
      const { targetVersion, currentVersion, deprecatedVersions = [] } = await this.reconcile();
      return [targetVersion, currentVersion, ...deprecatedVersions].some(
        (each) => each?.buildID === build && holds(each),
      );
    };
    await waitFor(`${this.deploymentName} ${build} ${what}`, isReached, passes);
  }

  private log(step: string, buildId: string, details: Partial<Step> = {}): void {
    this.context.steps.push({ at: new Date(), deployment: this.deploymentName, step, buildId, ...details });
  }
}
