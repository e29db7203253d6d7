import type { Logger } from 'pino';
import type { Pace, ReadPlan } from '@/lib/assess/plan';
import { clockOffset } from '@/lib/assess/pollers';
import {
  type GateReading,
  type Heartbeat,
  type HeartbeatsReading,
  type PinnedReading,
  type Problem,
  type QueueReading,
  queueKey,
  type Reading,
  type RoutingReading,
  type TemporalFacts,
  type TemporalStatus,
  type VersionBacklogReading,
  type VersionQueuesReading,
} from '@/lib/observation';
import { thresholds } from '@/lib/thresholds';
import { formatDuration, SECOND } from '@/lib/time';
import type { Bucket, Demand } from './budget';
import type { Call, TemporalClient } from './client';
import { readPinned, readRouting, readVersion } from './deployment-reads';
import { type Feature, MissingFeatures } from './features';
import { readGate } from './gate-reads';
import { type Poll, PollSet, type Want } from './poll';
import { repeatsHeartbeats, repeatsQueue, repeatsReading } from './repeats';
import { readHeartbeats, readQueue } from './worker-reads';

const RARE_INTERVALS = 8;
const HEARTBEAT_INTERVALS = 2;

export interface ReaderOptions {
  site: Pick<TemporalStatus, 'key' | 'hostPort' | 'address' | 'namespace'>;
  uiUrl: string | null;
  client: TemporalClient;
  pollIntervalMs: number;
  gateFailureText: boolean;
  log: Logger;
  /** Has news for the deployment with this name in Temporal. */
  onChange(deploymentName: string): void;
}

/** Whether a reading tells the deployment with this name nothing that the one before did not. */
type Repeats<T> = (before: T, after: T, name: string) => boolean;

/** Keeps reading what the plans of the deployments on one connection ask for. */
export class TemporalReader {
  readonly missingFeatures = new MissingFeatures();
  private readonly plans = new Map<string, ReadPlan>();
  private readonly followedAt = new Map<string, number>();
  private readonly routing = this.pollSet<RoutingReading>('routing');
  private readonly queues = this.pollSet<QueueReading>('a task queue', (before, after, name) =>
    repeatsQueue(before, after, this.plans.get(name)?.calmPollAgeMs ?? 0),
  );
  private readonly versions = this.pollSet<VersionQueuesReading>("a version's queues");
  private readonly backlogs = this.pollSet<VersionBacklogReading>("a version's backlog", () => false);
  private readonly pinned = this.pollSet<PinnedReading>('pinned workflows');
  private readonly gates = this.pollSet<GateReading>('a gate');
  private readonly heartbeats = this.pollSet<HeartbeatsReading>('worker heartbeats', (before, after, name) =>
    repeatsHeartbeats(this.ownHeartbeats(name, before), this.ownHeartbeats(name, after)),
  );
  private lastGoodAt: number | null = null;
  private skew: Problem | null = null;
  private readonly lastLogged = new Map<string, string>();

  private readonly demand: Demand = (bucket) =>
    ({
      deployment: this.routing.size + this.backlogs.size + this.versions.size / RARE_INTERVALS,
      visibility: this.heartbeats.size + this.pinned.size,
      other: this.queues.size,
    })[bucket];

  constructor(private readonly options: ReaderOptions) {
    options.client.declare(this.demand);
  }

  follow(name: string, plan: ReadPlan): void {
    const triggered = this.plans.has(name) && this.plans.get(name)?.trigger !== plan.trigger;
    this.plans.set(name, plan);
    this.followedAt.set(name, Date.now());
    this.followDeployment(name, plan);
    this.followWorkers(name, plan);
    if (!triggered) return;
    const openGates = this.gates.of(name).filter(({ value }) => !value?.run?.closedAt);
    for (const poll of [...this.routing.of(name), ...this.queues.of(name), ...openGates]) poll.hurry();
  }

  forget(name: string): void {
    this.plans.delete(name);
    this.followedAt.delete(name);
    const { routing, queues, versions, backlogs, pinned, gates, heartbeats } = this;
    for (const polls of [routing, queues, versions, backlogs, pinned, gates, heartbeats]) polls.set(name, []);
  }

  close(): void {
    for (const name of this.plans.keys()) this.forget(name);
    this.options.client.close();
  }

  facts(name: string): TemporalFacts {
    const { site, uiUrl } = this.options;
    const [heartbeats] = this.heartbeats.valuesOf(name);
    const own = this.plans.get(name);
    const others = [...this.plans.values()].filter((plan) => plan !== own && plan.silent !== null);
    return {
      address: site.address,
      namespace: site.namespace,
      uiUrl,
      problem: this.problemOf(name),
      queueIntervalMs: this.intervalMs('other'),
      // These reads queue behind one another, and wait while Temporal applies a change.
      routingIntervalMs: Math.max(this.intervalMs('deployment'), thresholds.unsettledReadMs),
      visibilityIntervalMs: this.intervalMs('visibility', HEARTBEAT_INTERVALS),
      routing: this.routing.valuesOf(name)[0] ?? null,
      versionQueues: this.versions.valuesOf(name),
      queues: this.queues.valuesOf(name),
      backlogs: this.backlogs.valuesOf(name),
      heartbeats: heartbeats ? { readAt: heartbeats.readAt, workers: this.ownHeartbeats(name, heartbeats) } : null,
      pinned: this.pinned.valuesOf(name),
      gates: this.gates.valuesOf(name),
      neighbours: { total: others.length, silent: others.filter((plan) => plan.silent).length },
    };
  }

  status(): TemporalStatus {
    const names = [...this.plans.keys()];
    const slowestMs = Math.max(this.intervalMs('other'), this.intervalMs('deployment'));
    const anyFails = [this.routing, this.queues, this.versions].some((polls) => polls.hasProblem());
    const failing = anyFails ? names.filter((name) => this.problemOf(name)) : [];
    const [problem] = failing.flatMap((name) => this.problemOf(name) ?? []).sort((a, b) => a.sinceAt - b.sinceAt);
    return {
      ...this.options.site,
      lastGoodAt: this.lastGoodAt,
      problem: problem ?? this.skew,
      stretch: Math.round((slowestMs / this.options.pollIntervalMs) * 10) / 10,
      callsPerSecond: this.options.client.budget.callsPerSecond(),
      deployments: problem ? failing : names,
    };
  }

  private followDeployment(name: string, plan: ReadPlan): void {
    const intervalMs = this.paced(() => this.intervalMs('deployment'));
    const keyOf = (buildId: string): string => `${name}:${buildId}`;
    this.routing.set(name, [
      {
        key: name,
        serving: true,
        intervalMs,
        pace: plan.routing,
        read: (want) => readRouting(this.call(want, 'worker deployments'), name),
      },
    ]);
    this.versions.set(
      name,
      plan.versions.map(({ buildId, pace }) => ({
        key: keyOf(buildId),
        pace,
        serving: true,
        intervalMs,
        read: async (want) =>
          (await readVersion(this.call(want, 'worker deployment versions'), name, buildId, false)).names,
      })),
    );
    this.backlogs.set(
      name,
      plan.backlogs.map((buildId) => ({
        key: keyOf(buildId),
        pace: 'normal',
        serving: true,
        intervalMs,
        read: async (want) =>
          (await readVersion(this.call(want, 'worker deployment versions'), name, buildId, true)).backlogs,
      })),
    );
    this.pinned.set(
      name,
      plan.pinned.map((buildId) => ({
        key: keyOf(buildId),
        pace: 'normal',
        serving: true,
        intervalMs: this.paced(() => this.intervalMs('visibility')),
        read: (want, previous) => readPinned(this.call(want, 'pinned workflows'), name, buildId, previous),
      })),
    );
  }

  private followWorkers(name: string, plan: ReadPlan): void {
    const intervalMs = this.paced(() => this.intervalMs('other'));
    this.queues.set(
      name,
      plan.queues.map(({ pace, serving, ...queue }) => ({
        key: queueKey(queue),
        pace,
        serving,
        intervalMs,
        read: async (want, previous, afterFailure) =>
          this.checkClock(await readQueue(this.call(want, 'task queues'), queue, previous, afterFailure)),
      })),
    );
    this.gates.set(
      name,
      plan.gates.map(({ pace, ...gate }) => ({
        key: gate.workflowId,
        pace,
        serving: false,
        intervalMs,
        read: (want, previous) =>
          readGate(
            this.call(want, 'gate runs'),
            gate,
            previous,
            this.options.gateFailureText ? this.call(want, 'gate failures') : null,
          ),
      })),
    );
    this.heartbeats.set(name, [
      {
        key: 'namespace',
        pace: plan.queues.some(({ pace }) => pace === 'urgent') ? 'urgent' : 'normal',
        serving: true,
        intervalMs: this.paced(() => this.intervalMs('visibility', HEARTBEAT_INTERVALS)),
        read: (want) => readHeartbeats(this.call(want, 'worker heartbeats')),
      },
    ]);
  }

  private intervalMs(bucket: Bucket, intervals = 1): number {
    return Math.max(intervals * this.options.pollIntervalMs, this.options.client.budget.roundMs(bucket));
  }

  private paced(normalMs: () => number): (pace: Pace) => number {
    return (pace) => {
      if (pace === 'urgent') return Math.min(thresholds.unsettledReadMs, normalMs());
      return pace === 'rare' ? RARE_INTERVALS * normalMs() : normalMs();
    };
  }

  private call({ pace, serving }: Want, feature: Feature): Call {
    const patience = { urgent: 0, normal: serving ? 2 : 5, rare: 10 }[pace];
    return this.missingFeatures.watch(feature, this.options.client.caller(patience * SECOND));
  }

  /** Of the reads that verdicts rest on. A failure of any other leaves only its own figure unmeasured. */
  private problemOf(name: string): Problem | null {
    const polls = [...this.routing.of(name), ...this.queues.of(name), ...this.versions.of(name)];
    return polls.find(({ problem }) => problem)?.problem ?? null;
  }

  private checkClock(reading: QueueReading): QueueReading {
    const offsetMs = clockOffset(reading.pollers, reading.readAt, Date.now());
    if (offsetMs === null) return reading;
    const detail = `Temporal's clock is at least ${formatDuration(Math.abs(offsetMs))} ${offsetMs > 0 ? 'ahead of' : 'behind'} ours`;
    const sinceAt = this.skew?.sinceAt ?? reading.readAt;
    this.skew = Math.abs(offsetMs) > thresholds.clockSkewMs ? { kind: 'clock-skew', detail, sinceAt } : null;
    return reading;
  }

  private ownHeartbeats(name: string, { workers }: HeartbeatsReading): Heartbeat[] {
    const hosts = new Set(this.plans.get(name)?.hosts);
    return workers.filter(
      ({ deploymentName, host, identity }) =>
        deploymentName === name || hosts.has(host ?? '') || hosts.has(identity.split('@')[1] ?? ''),
    );
  }

  /** It is judged once per poll interval anyway, and a reading that repeats the last can wait for that. */
  private isCalm(name: string): boolean {
    const sinceMs = Date.now() - (this.followedAt.get(name) ?? 0);
    return this.plans.get(name)?.calmPollAgeMs !== undefined && sinceMs < this.options.pollIntervalMs;
  }

  private pollSet<T extends Reading>(what: string, repeats: Repeats<T> = repeatsReading): PollSet<T> {
    return new PollSet(({ problem, wants, prior, value }: Poll<T>) => {
      const { log, site, onChange } = this.options;
      if (problem && this.lastLogged.get(what) !== problem.kind) {
        log.warn(`Cannot read ${what} from Temporal at ${site.address}: ${problem.detail}`);
      }
      this.lastLogged.set(what, problem?.kind ?? '');
      if (!problem) this.lastGoodAt = Date.now();
      for (const name of wants.keys()) {
        if (!(prior && value && this.isCalm(name) && repeats(prior, value, name))) onChange(name);
      }
    });
  }
}
