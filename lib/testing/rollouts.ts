import { SECOND } from '../format/time';
import type { ReportedVersion, RoutingReading, VersionSummary, WorkerDeployment, Workload } from '../observation';
import { cut, newResource, newWorkload, START } from './objects';

/** A whole number from `least` to `most`. */
export type Random = (least: number, most: number) => number;

/** What the sources would answer at one instant. */
export interface Frame {
  at: number;
  reading: RoutingReading;
  resource: WorkerDeployment;
  workloads: Workload[];
}

export interface RealStep {
  buildId: string;
  step: 'pending' | 'ramping' | 'current' | 'draining' | 'drained' | 'superseded' | 'pruned';
  percentage?: number;
  at: number;
}

const never = { firstActivatedAt: null, lastCurrentAt: null, lastDeactivatedAt: null, drainedAt: null };
const reportedStatuses: Partial<Record<VersionSummary['status'], string>> = {
  draining: 'Draining',
  drained: 'Drained',
};

/**
 * Random rollouts, aborts and rollbacks, with Temporal's and the controller's own order of writes: Temporal updates
 * the summaries one by one before the routing, and the controller reads, acts, and then writes what it had read.
 */
export class Rollouts {
  readonly frames: Frame[] = [];
  readonly steps: RealStep[] = [];
  readonly registrations: number[] = [];
  private now = START;
  private target = 'v1';
  private builds = 1;
  private workloads: Workload[] = [];
  private readonly resource = newResource(START);
  private readonly routing: RoutingReading = {
    readAt: 0,
    exists: false,
    current: null,
    ramping: null,
    rampPercentage: 0,
    rampChangedAt: null,
    propagating: false,
    managerIdentity: null,
    versions: [],
  };
  private tokenAt: number | undefined;
  /** Controllers before 1.9 leave a pruned version in Temporal, and take a rollback through the ramp. */
  private readonly isOldController: boolean;

  constructor(
    private readonly random: Random,
    strategy: 'AllAtOnce' | 'Progressive',
    releases: number,
  ) {
    this.isOldController = random(0, 2) === 0;
    this.resource.strategy = strategy;
    this.resource.steps = strategy === 'Progressive' ? this.resource.steps.map((s) => ({ ...s, pauseMs: 8000 })) : [];
    while (this.routing.current === null) this.reconcile();
    for (let release = 0; release < releases; release++) {
      const isRollback = this.builds > 1 && random(0, 2) === 0;
      this.target = `v${isRollback ? Math.max(1, this.builds - random(0, 2)) : ++this.builds}`;
      this.resource.generation += 1;
      for (let passes = random(1, 12); passes > 0; passes--) this.reconcile();
    }
    while (this.routing.current !== this.target || this.routing.ramping !== null) this.reconcile();
    this.reconcile();
  }

  private summary(buildId: string | null): VersionSummary | undefined {
    return this.routing.versions.find((each) => each.buildId === buildId);
  }

  private note(buildId: string, step: RealStep['step'], at = this.now, percentage?: number): void {
    this.steps.push({ buildId, step, at, ...(percentage !== undefined && { percentage }) });
  }

  private lastStep(buildId: string): RealStep['step'] | undefined {
    return this.steps.findLast((step) => step.buildId === buildId)?.step;
  }

  private wait(mostMs: number): void {
    const { now: at, routing, resource, workloads } = this;
    this.frames.push(structuredClone({ at, reading: { ...routing, readAt: at }, resource, workloads }));
    this.now += this.random(5, mostMs);
  }

  private runWorkers(): void {
    for (const { buildId } of this.workloads) {
      if (this.summary(buildId) || this.random(0, 2) === 0) continue;
      this.routing.versions.push({ buildId, status: 'inactive', createdAt: this.now, ...never });
      this.registrations.push(this.now);
      this.routing.exists = true;
      this.tokenAt ??= this.now;
    }
    for (const summary of this.routing.versions) {
      if (summary.status !== 'draining' || this.random(0, 3) > 0) continue;
      Object.assign(summary, { status: 'drained', drainedAt: this.now });
      this.note(summary.buildId, 'drained');
      if (summary.buildId === this.resource.target?.buildId) this.note(summary.buildId, 'pending');
    }
  }

  private reported(buildId: string): ReportedVersion {
    const { current, ramping } = this.routing;
    const summary = this.summary(buildId);
    const idle = summary ? (reportedStatuses[summary.status] ?? 'Inactive') : 'NotRegistered';
    return {
      buildId,
      status: buildId === current ? 'Current' : buildId === ramping ? 'Ramping' : idle,
      healthyAt: null,
      drainedAt: summary?.drainedAt ? cut(summary.drainedAt) : null,
      eligibleForDeletion: false,
    };
  }

  private reconcile(): void {
    const { routing, target: buildId } = this;
    const ramps = routing.ramping === buildId;
    const target = {
      ...this.reported(buildId),
      rampPercentage: ramps ? routing.rampPercentage : null,
      rampChangedAt: ramps ? cut(routing.rampChangedAt ?? 0) : null,
      gates: [],
    };
    const others = this.workloads.filter((each) => each.buildId !== buildId && each.buildId !== routing.current);
    const status = {
      target,
      current: routing.current === null ? null : this.reported(routing.current),
      deprecated: others.map((each) => this.reported(each.buildId)),
      observedGeneration: this.resource.generation,
      conflictTokenAt: this.tokenAt,
    };
    if (['drained', 'superseded', 'pruned', undefined].includes(this.lastStep(buildId))) this.note(buildId, 'pending');
    if (this.workloads.some((each) => each.buildId === buildId)) target.status = this.advance() ?? target.status;
    else this.workloads.push(newWorkload(buildId, this.now));
    this.wait(SECOND);
    Object.assign(this.resource, status);
    for (const each of others) if (this.lastStep(each.buildId) === 'pending') this.note(each.buildId, 'superseded');
    this.wait(3 * SECOND);
    this.runWorkers();
    this.wait(3 * SECOND);
    for (const each of others) if (this.random(0, 5) === 0) this.prune(each.buildId);
  }

  private prune(buildId: string): void {
    if (!['drained', 'superseded'].includes(this.lastStep(buildId) ?? '')) return;
    this.workloads = this.workloads.filter((each) => each.buildId !== buildId);
    if (!this.isOldController) this.routing.versions = this.routing.versions.filter((v) => v.buildId !== buildId);
    this.note(buildId, 'pruned');
  }

  /** Returns what the controller then patches into the target's status. */
  private advance(): string | undefined {
    const { routing, target, resource, now } = this;
    const summary = this.summary(target);
    if (!summary) return undefined;
    if (routing.current === target) return routing.ramping === null ? undefined : this.route(target, null, 0);
    const ramps = routing.ramping === target;
    if (ramps && now < (routing.rampChangedAt ?? 0) + (resource.steps[0]?.pauseMs ?? 0)) return undefined;
    const skipsSteps = routing.current === null || (summary.lastCurrentAt !== null && !this.isOldController);
    const step = resource.steps.find(({ percentage }) => !ramps || percentage > routing.rampPercentage);
    if (step && !skipsSteps) return this.route(routing.current, target, step.percentage);
    return ramps ? this.route(target, null, 0) : this.route(target, routing.ramping, routing.rampPercentage);
  }

  private route(current: string | null, ramping: string | null, rampPercentage: number): string {
    const { routing, now: at } = this;
    const promotes = current !== routing.current;
    const raised = this.summary(promotes ? current : ramping);
    const dropped = [routing.current, routing.ramping].find((each) => each && each !== current && each !== ramping);
    const slowMs = this.random(0, 1) ? 2 * SECOND : 50;
    if (raised) {
      const firstActivatedAt = raised.firstActivatedAt ?? at;
      const lastCurrentAt = promotes ? at : raised.lastCurrentAt;
      const status = promotes ? 'current' : 'ramping';
      Object.assign(raised, { ...never, status, firstActivatedAt, lastCurrentAt, routedAt: at });
      this.note(raised.buildId, status, at, promotes ? undefined : rampPercentage);
      this.wait(slowMs);
    }
    if (dropped) {
      Object.assign(this.summary(dropped) ?? {}, { status: 'draining', lastDeactivatedAt: at, routedAt: at });
      this.note(dropped, 'draining', at);
      this.wait(slowMs);
    }
    if (promotes) routing.currentChangedAt = at;
    if (ramping !== routing.ramping) routing.rampingChangedAt = at;
    if (ramping !== routing.ramping || rampPercentage !== routing.rampPercentage) routing.rampChangedAt = at;
    Object.assign(routing, { current, ramping, rampPercentage, revision: (routing.revision ?? 0) + 1 });
    this.tokenAt = at;
    return current === this.target ? 'Current' : 'Ramping';
  }
}
