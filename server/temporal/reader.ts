import type { Logger } from 'pino';
import type { ReadPlan } from '@/lib/assess/plan';
import { formatDuration, HOUR, MINUTE, SECOND } from '@/lib/format/time';
import {
  type Problem,
  type ProblemKind,
  type QueueReading,
  queueKey,
  type TemporalFacts,
  type TemporalStatus,
} from '@/lib/observation';
import { clockOffset } from '@/lib/scene/pollers';
import { thresholds } from '@/lib/settings/thresholds';
import { addDemand, type Demand, type Share } from './budget';
import type { Call, TemporalClient } from './client';
import type { Listing } from './deployment-reads';
import { type Feature, MissingFeatures } from './features';
import { LeftoverReadings, survey } from './leftover-readings';
import { ownHeartbeats } from './own-heartbeats';
import { FEW_DEPLOYMENTS, type PacedPlan, pacePlan } from './paced-plan';
import type { Surroundings } from './queue-survey';
import { ReadProblems } from './read-problems';
import { HEARTBEAT_INTERVALS, Readings } from './readings';
import type { Refresher, Want } from './refresher';
import type { OnResult, ReadingKind, RefresherSet } from './refresher-set';
import { LIST_SLACK_MS, type ListMember, type RoutingList } from './routing-list';
import { RoutingReadings } from './routing-readings';
import type { Member, UnservedQueues } from './unserved-queues';
import { WorkReadings } from './work-readings';

/** Heartbeats and failures give way to the counts of pinned workflows only so far: green rests on them. */
const LONGEST_SURVEY_MS = 2 * MINUTE;
/** Completes "Cannot read …". */
const LIST = 'the list of deployments';

/** How long a call lets others go first. */
function slackOf({ pace, serving, overtakes }: Want): number {
  if (overtakes) return -5 * MINUTE;
  return { urgent: 0, normal: (serving ? 2 : 5) * SECOND, rare: 10 * SECOND, idle: HOUR }[pace];
}

interface ReaderOptions {
  site: Pick<TemporalStatus, 'key' | 'hostPort' | 'address' | 'namespace'>;
  uiUrl: string | null;
  client: TemporalClient;
  /** Of the namespace, shared with the readers of other credentials. */
  unserved: UnservedQueues;
  list: RoutingList;
  pollIntervalMs: number;
  gateFailureText: boolean;
  failureText: boolean;
  log: Logger;
  /** Has news for the deployment with this name in Temporal. */
  onChange(deploymentName: string): void;
}

/** Keeps reading what the plans of the deployments on one connection ask for, and gives each its facts. */
export class TemporalReader {
  readonly missingFeatures = new MissingFeatures();
  private readonly routing: RoutingReadings;
  private readonly readings: Readings;
  private readonly work: WorkReadings;
  private readonly leftovers: LeftoverReadings;
  private readonly member: Member;
  private readonly listMember: ListMember;
  private readonly problems: ReadProblems;
  private readonly plans = new Map<string, PacedPlan>();
  private names: string[] | null = null;
  /** What each idle deployment asked for, which it gets once the list names it. */
  private readonly idle = new Map<string, ReadPlan>();
  /** The deployments that should be polling, and those of them that are not. */
  private readonly expected = new Set<string>();
  private readonly silent = new Set<string>();
  private readonly followedAt = new Map<string, number>();
  /** The problems that are in the log, by what could not be read. */
  private readonly logged = new Map<string, Set<ProblemKind>>();
  private lastGoodAt: number | null = null;
  private skew: Problem | null = null;

  constructor(private readonly options: ReaderOptions) {
    const { client, list, pollIntervalMs, gateFailureText, failureText } = options;
    const intervalMs = (share: Share, intervals = 1): number =>
      Math.max(intervals * pollIntervalMs, client.budget.roundMs(share));
    const surveyMs = (intervals: number): number =>
      Math.max(intervalMs('surveys', intervals), Math.min(LONGEST_SURVEY_MS, intervalMs('visibility')));
    const onResult: OnResult = (refresher, set) => this.hear(refresher, set);
    const call = (slackMs: number, feature: Feature): Call =>
      this.missingFeatures.watch(feature, client.caller(slackMs));
    const callFor = (want: Want, feature: Feature): Call => call(slackOf(want), feature);
    this.routing = new RoutingReadings({ call: callFor, budget: () => client.budget, pollIntervalMs, list, onResult });
    this.readings = new Readings({
      gateFailureText,
      failureText,
      call: callFor,
      intervalMs,
      surveyMs,
      idleRoundMs: () => client.budget.roundMs('idleQueues'),
      isCrowded: () => this.isCrowded(),
      onQueueRead: (reading, previous) => {
        this.checkClock(reading);
        this.routing.compareWithQueue(previous, reading);
      },
      onResult,
    });
    this.work = new WorkReadings({ failureText, call, intervalMs, surveyMs, onResult });
    this.leftovers = new LeftoverReadings({ call, intervalMs, onResult });
    const { queues, versions } = this.readings;
    this.member = {
      call: client.caller(survey.slackMs),
      intervalMs: () => intervalMs('leftovers', survey.intervals),
      surroundings: () => this.surroundings(),
      judges: (queue) => queues.has(queueKey(queue)),
    };
    this.listMember = {
      call: call(LIST_SLACK_MS, 'lists of worker deployments'),
      hear: (listing, before) => this.hearList(listing, before),
      hearProblem: (problem) => this.logOnce(LIST, problem),
    };
    // The reads that verdicts rest on. A failure of any other leaves only its own figure unmeasured.
    this.problems = new ReadProblems([
      { set: this.routing.set, intervalMs: () => this.routingIntervalMs(), expires: true },
      { set: queues, intervalMs: queues.kind.intervalMs, expires: true },
      { set: versions, intervalMs: () => this.routingIntervalMs(), expires: false },
    ]);
    this.declare();
  }

  follow(name: string, asked: ReadPlan): void {
    const { list, unserved } = this.options;
    const before = this.plans.get(name);
    const isCrowded = this.isCrowded();
    const plan = pacePlan(asked, isCrowded, list.listing?.routings.has(name) ?? false);
    this.followedAt.set(name, Date.now());
    if (plan.isIdle) this.idle.set(name, asked);
    else this.idle.delete(name);
    this.adopt(name, plan);
    if (plan.leftovers) unserved.join(this.member);
    if (isCrowded) list.join(this.listMember);
    else list.leave(this.listMember);
    if (plan.isIdle && !before?.isIdle && list.current) this.compareWithList(name, list.current, null);
    for (const set of plan.failing ? [this.routing.set, this.readings.versions, this.readings.queues] : []) {
      for (const refresher of set.of(name)) refresher.overtakeIfUnread();
    }
    if (before && before.trigger !== plan.trigger) {
      this.readings.hurry(name);
      this.routing.hurry(name);
    }
  }

  forget(name: string): void {
    this.followedAt.delete(name);
    this.idle.delete(name);
    this.adopt(name, null);
  }

  close(): void {
    for (const name of this.plans.keys()) this.forget(name);
    this.options.unserved.leave(this.member);
    this.options.list.leave(this.listMember);
    this.options.client.close();
  }

  facts(name: string): TemporalFacts {
    const { site, uiUrl, list, client, pollIntervalMs } = this.options;
    const { versions, backlogs, pinned, queues, gates, heartbeats } = this.readings;
    const [beats] = heartbeats.valuesOf(name);
    const own = this.plans.get(name);
    const isIdle = own?.isIdle ?? false;
    const atLeast = (intervalMs: number, share: Share, applies: boolean): number =>
      applies ? Math.max(intervalMs, client.budget.roundMs(share)) : intervalMs;
    return {
      address: site.address,
      namespace: site.namespace,
      uiUrl,
      // An idle one may not have been asked about since Temporal went away.
      problem: this.problems.of(name) ?? (isIdle && this.routing.set.hasProblem() ? list.problem : null),
      queueIntervalMs: atLeast(queues.kind.intervalMs(), 'idleQueues', isIdle),
      routingIntervalMs: atLeast(this.routingIntervalMs(), 'idleRouting', isIdle && list.problem !== null),
      visibilityIntervalMs: atLeast(HEARTBEAT_INTERVALS * pollIntervalMs, 'visibility', true),
      routing: this.routing.set.valuesOf(name)[0] ?? null,
      versionQueues: versions.valuesOf(name),
      queues: queues.valuesOf(name),
      backlogs: backlogs.valuesOf(name),
      heartbeats: beats && own ? { readAt: beats.readAt, workers: ownHeartbeats(beats, own, name) } : null,
      pinned: pinned.valuesOf(name),
      gates: gates.valuesOf(name),
      retries: this.readings.retries.valuesOf(name),
      ...this.work.facts(name, own),
      ...this.leftovers.facts(name, own),
      neighbours: {
        total: this.expected.size - Number(this.expected.has(name)),
        silent: this.silent.size - Number(this.silent.has(name)),
      },
    };
  }

  status(): TemporalStatus {
    const { site, pollIntervalMs, client } = this.options;
    this.names ??= [...this.plans.keys()];
    const slowestMs = Math.max(this.readings.queues.kind.intervalMs(), this.routing.set.kind.intervalMs());
    const { problem, affected, ownProblems } = this.problems.lasting(this.names);
    return {
      lastGoodAt: this.lastGoodAt,
      ...site,
      problem: problem ?? this.skew,
      ...(ownProblems.length > 0 && { ownProblems }),
      ...this.options.unserved.status(this.member),
      stretch: Math.round((slowestMs / pollIntervalMs) * 10) / 10,
      callsPerSecond: client.budget.callsPerSecond(),
      deployments: problem ? affected : this.names,
    };
  }

  /** With no plan, nothing more is read for this deployment. */
  private adopt(name: string, plan: PacedPlan | null): void {
    if (!plan || !this.plans.has(name)) this.names = null;
    if (plan) this.plans.set(name, plan);
    else this.plans.delete(name);
    this.expected[plan && plan.silent !== null ? 'add' : 'delete'](name);
    this.silent[plan?.silent ? 'add' : 'delete'](name);
    for (const each of [this.routing.set, this.readings, this.work, this.leftovers]) each.follow(name, plan);
    this.declare();
  }

  private declare(): void {
    const { client, unserved } = this.options;
    const demand: Demand = { followed: this.plans.size };
    for (const each of [this.routing, this.readings, this.work, this.leftovers]) addDemand(demand, each.demand());
    client.declare(addDemand(demand, unserved.demand(this.member)));
  }

  private isCrowded(): boolean {
    return this.options.client.budget.followed > FEW_DEPLOYMENTS;
  }

  private hearList(listing: Listing, before: Listing | null): void {
    this.logged.delete(LIST);
    for (const [name, asked] of this.idle) if (listing.routings.has(name)) this.follow(name, asked);
    for (const name of this.plans.keys()) this.compareWithList(name, listing, before);
  }

  private compareWithList(name: string, listing: Listing, before: Listing | null): void {
    if (this.routing.compareWithList(name, listing, before)) this.options.onChange(name);
  }

  private surroundings(): Surroundings {
    const plans = [...this.plans];
    const [beats] = this.readings.heartbeats.valuesOf(plans[0]?.[0] ?? '');
    const running = plans.flatMap(([name, plan]) => this.work.facts(name, plan).work?.reading?.running ?? []);
    return {
      judged: plans.flatMap(([, { queues }]) => queues),
      heartbeats: beats ? [beats] : [],
      activities: running.flatMap(({ waiting }) => waiting ?? []),
    };
  }

  /** These reads queue behind one another, and wait while Temporal applies a change. */
  private routingIntervalMs(): number {
    return Math.max(this.routing.set.kind.intervalMs(), thresholds.unsettledReadMs);
  }

  private checkClock({ pollers, readAt }: QueueReading): void {
    const offsetMs = clockOffset(pollers, readAt, Date.now());
    if (offsetMs === null) return;
    const detail = `Temporal's clock is at least ${formatDuration(Math.abs(offsetMs))} ${offsetMs > 0 ? 'ahead of' : 'behind'} ours`;
    const sinceAt = this.skew?.sinceAt ?? readAt;
    this.skew = Math.abs(offsetMs) > thresholds.clockSkewMs ? { kind: 'clock-skew', detail, sinceAt } : null;
  }

  private hear<T>(refresher: Refresher<T>, set: RefresherSet<T>): void {
    if (!refresher.hasFailed) this.lastGoodAt = Date.now();
    this.problems.hear(refresher, set);
    if (refresher.problem) this.logOnce(set.kind.what, refresher.problem);
    else if (!set.hasProblem()) this.logged.delete(set.kind.what);
    for (const name of refresher.wants.keys())
      if (!this.canWait(name, refresher, set.kind)) this.options.onChange(name);
  }

  /** Once for each kind of problem, until every reading of its kind is answered again. */
  private logOnce(what: string, problem: Problem): void {
    const { log, site } = this.options;
    const logged = this.logged.get(what);
    if (logged?.has(problem.kind)) return;
    this.logged.set(what, new Set(logged).add(problem.kind));
    log.warn(`Cannot read ${what} from Temporal at ${site.address}: ${problem.detail}`);
  }

  /** A calm deployment is judged once per poll interval anyway, and a reading that repeats the last can wait for that. */
  private canWait<T>(name: string, { prior, value }: Refresher<T>, kind: ReadingKind<T>): boolean {
    const plan = this.plans.get(name);
    if (!prior || !value || plan?.calmPollAgeMs === undefined) return false;
    const sinceJudgedMs = Date.now() - (this.followedAt.get(name) ?? 0);
    return sinceJudgedMs < this.options.pollIntervalMs && kind.repeats(prior, value, plan, name);
  }
}
