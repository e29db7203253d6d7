import { setTimeout as sleep } from 'node:timers/promises';
import { type Condition, mergeConditions } from '../servers/conditions';
import type { Kube, KubeObject, LabEvent } from '../servers/kube';
import { controllerName, type DeploymentState } from './manager';
import {
  blockedConditions,
  type GateRun,
  legacyConditions,
  rolloutConditions,
  type Versions,
  versionsOf,
} from './status';
import type { TemporalDeployment } from './temporal-deployment';

/** The reporting half of a reconcile pass: it reads Temporal and the children, and writes status and Events. */
export class Reporter {
  resource: KubeObject | undefined;
  target = '';
  readonly children = new Map<string, KubeObject>();
  readonly gates = new Map<string, GateRun[]>();
  blocked: { reason: string; message: string } | undefined;
  private conditions: Condition[] = [];
  private written = '';
  private turn: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly kube: Kube,
    private readonly temporal: TemporalDeployment,
  ) {}

  /** One pass at a time, so that an older reading never overwrites a newer one. */
  exclusively<T>(work: () => Promise<T>): Promise<T> {
    const result = this.turn.then(work);
    this.turn = result.catch(() => {});
    return result;
  }

  pass(): Promise<Versions> {
    return this.exclusively(async () => this.write(await this.read()));
  }

  async read(): Promise<Versions> {
    const { target } = this;
    const deployments = new Map<string, DeploymentState>();
    for (const [build, child] of this.children) {
      const deployment = await this.kube.find<DeploymentState>(child);
      if (deployment) deployments.set(build, deployment);
    }
    const description = await this.temporal.describe();
    const atRest = description?.workerDeploymentInfo?.routingConfig?.currentDeploymentVersion?.buildId === target;
    const workflowQueues = atRest ? [] : await this.temporal.workflowQueues(target);
    return versionsOf({ target, description, deployments, workflowQueues, gates: await this.readGates() });
  }

  /** The pass that changes routing reports the new status beside what it read before the change. */
  async writeSkewed(before: Versions, status: string, holdMs: number): Promise<void> {
    await this.write({ ...before, targetVersion: { ...before.targetVersion, status } });
    await sleep(holdMs);
  }

  async write(versions: Versions): Promise<Versions> {
    if (!this.resource) return versions;
    const { metadata, spec } = await this.kube.get<KubeObject & { spec: { workerOptions: { connectionRef: object } } }>(
      this.resource,
    );
    const observedGeneration = metadata.generation;
    const { buildID, status } = versions.targetVersion;
    const atRest = status === 'Current' && versions.currentVersion?.buildID === buildID;
    const changes = this.blocked
      ? blockedConditions(this.blocked.reason, this.blocked.message)
      : rolloutConditions(versions, atRest ? await this.temporal.unpolledQueues(buildID) : []);
    const progressing = changes.find(({ type }) => type === 'Progressing');
    const isNews = progressing?.reason !== this.conditions.find(({ type }) => type === 'Progressing')?.reason;
    this.conditions = mergeConditions(
      this.conditions,
      changes.map((change) => ({ ...change, observedGeneration })),
    );
    const observedConnectionRef = spec.workerOptions.connectionRef;
    const isLegacy = this.resource.kind === 'TemporalWorkerDeployment';
    const next = isLegacy
      ? { ...versions, conditions: legacyConditions(this.conditions) }
      : { ...versions, observedGeneration, observedConnectionRef, conditions: this.conditions };
    if (JSON.stringify(next) !== this.written) await this.kube.setStatus(this.resource, next);
    this.written = JSON.stringify(next);
    if (progressing && isNews && status === 'Current' && !this.blocked && !isLegacy) {
      const { reason = '', message = '' } = progressing;
      await this.event(reason === 'ActivePollers' ? 'Normal' : 'Warning', reason, message);
    }
    return versions;
  }

  async event(type: LabEvent['type'], reason: string, message: string): Promise<void> {
    if (this.resource) await this.kube.event(this.resource, { type, reason, message, component: controllerName });
  }

  private async readGates(): Promise<GateRun[]> {
    const runs: GateRun[] = [];
    for (const before of this.gates.get(this.target) ?? []) {
      const run = before.status === 'Running' ? await this.temporal.readGate(before) : before;
      runs.push(run);
      if (run.status === before.status || run.status === 'Completed') continue;
      const message = `Gate/test workflow ${run.workflowID} for version ${this.target} ended with status ${run.status}`;
      await this.event('Warning', 'GateWorkflowFailed', message);
    }
    this.gates.set(this.target, runs);
    return runs;
  }
}
