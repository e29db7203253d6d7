import { MINUTE } from '../format/time';
import type { Backlog, GateRun, Heartbeat, Poller, QueueRef, RoutingReading, VersionSummary } from '../observation';
import { queueKey } from '../observation';
import type { RetriedActivity } from '../observation/retries';
import { Leftovers } from './leftovers';
import { Traffic } from './work';

const POLLER_MEMORY_MS = 5 * MINUTE;

type Listed = Omit<Poller, 'firstReadAt' | 'priorReadAt'>;

interface Waiting {
  /** Null for tasks that are routed to unversioned workers. */
  buildId: string | null;
  queue: QueueRef;
  count: number;
  sinceAt: number;
  dispatchRate: number;
  addRate?: number;
}

/** What a Temporal server knows about one deployment. */
export class Temporal {
  routing: Omit<RoutingReading, 'readAt' | 'exists'> = {
    current: null,
    ramping: null,
    rampPercentage: 0,
    rampChangedAt: null,
    propagating: false,
    managerIdentity: 'twc/system/u1',
    versions: [],
  };
  /** How far its clock is ahead of ours. */
  skewMs = 0;
  waiting: Waiting[] = [];
  /** It answers for the partitions other than the root. */
  tellsPartitions = false;
  rateLimit: number | undefined;
  readonly queuesOf = new Map<string, QueueRef[]>();
  readonly gates = new Map<string, GateRun>();
  /** Pending activities whose last attempt failed, by build. */
  readonly retried = new Map<string, RetriedActivity[]>();
  readonly pinned = new Map<string, number>();
  readonly leftovers: Leftovers = new Leftovers(this);
  readonly heartbeats = new Map<string, Heartbeat>();
  readonly traffic = new Traffic(
    () => this.routing,
    () => this.now(),
  );
  private readonly polls = new Map<string, { queue: string; at: number; poller: Listed }>();

  constructor(
    readonly deploymentName: string,
    private readonly now: () => number,
  ) {}

  summary(buildId: string | null): VersionSummary | undefined {
    return this.routing.versions.find((version) => version.buildId === buildId);
  }

  poll(queue: QueueRef, worker: Omit<Listed, 'polledAt'>): void {
    const at = this.now();
    const poller = { ...worker, polledAt: at + this.skewMs };
    this.polls.set(JSON.stringify([queue, worker]), { queue: queueKey(queue), at, poller });
    const { buildId } = worker;
    if (buildId === null || worker.deploymentName !== this.deploymentName) return;
    const others = this.queuesOf.get(buildId)?.filter((each) => queueKey(each) !== queueKey(queue)) ?? [];
    this.queuesOf.set(buildId, [...others, queue]);
    const never = { firstActivatedAt: null, lastCurrentAt: null, lastDeactivatedAt: null, drainedAt: null };
    if (!this.summary(buildId)) this.routing.versions.push({ buildId, status: 'inactive', createdAt: at, ...never });
  }

  pollers(queue: QueueRef): Listed[] {
    return [...this.polls.values()]
      .filter((poll) => poll.queue === queueKey(queue) && this.now() - poll.at < POLLER_MEMORY_MS)
      .map(({ poller }) => poller);
  }

  /** Of one version, or of the whole queue. */
  backlog(queue: QueueRef, buildId?: string): Backlog {
    const tasks = this.waiting.filter(
      (each) => queueKey(each.queue) === queueKey(queue) && (buildId === undefined || each.buildId === buildId),
    );
    return {
      count: tasks.reduce((sum, { count }) => sum + count, 0),
      ageMs: Math.max(0, ...tasks.map(({ sinceAt }) => this.now() - sinceAt)),
      dispatchRate: Math.max(0, ...tasks.map(({ dispatchRate }) => dispatchRate)),
      addRate: Math.max(0, ...tasks.map(({ addRate = 0 }) => addRate)),
    };
  }

  /** Pollers and heartbeats live in memory, and a restart loses them. */
  forgetWorkers(): void {
    this.polls.clear();
    this.heartbeats.clear();
  }

  ramp(buildId: string | null, percentage = 0): void {
    if (this.routing.ramping !== buildId) this.deactivate(this.routing.ramping);
    if (this.routing.ramping !== null || buildId !== null) this.routing.rampChangedAt = this.now();
    if (this.routing.ramping !== buildId) this.routing.rampingChangedAt = this.now();
    Object.assign(this.routing, { ramping: buildId, rampPercentage: percentage });
    this.activate(buildId, { status: 'ramping' });
  }

  promote(buildId: string | null): void {
    this.ramp(null);
    this.deactivate(this.routing.current);
    Object.assign(this.routing, { current: buildId, currentChangedAt: this.now() });
    this.activate(buildId, { status: 'current', lastCurrentAt: this.now() });
  }

  drain(buildId: string): void {
    Object.assign(this.summary(buildId) ?? {}, { status: 'drained', drainedAt: this.now() });
  }

  deleteVersion(buildId: string): void {
    this.routing.versions = this.routing.versions.filter((version) => version.buildId !== buildId);
    this.queuesOf.delete(buildId);
  }

  private activate(buildId: string | null, change: Partial<VersionSummary>): void {
    const summary = this.summary(buildId);
    const firstActivatedAt = summary?.firstActivatedAt ?? this.now();
    Object.assign(summary ?? {}, { firstActivatedAt, lastDeactivatedAt: null, drainedAt: null, ...change });
  }

  private deactivate(buildId: string | null): void {
    Object.assign(this.summary(buildId) ?? {}, { status: 'draining', lastDeactivatedAt: this.now() });
  }
}
