import type { Logger } from 'pino';
import type { ReadPlan } from '@/lib/assess/plan';
import { formatDuration, SECOND } from '@/lib/format/time';
import type { Problem, ProblemKind, QueueReading, TemporalFacts, TemporalStatus } from '@/lib/observation';
import { clockOffset } from '@/lib/scene/pollers';
import { thresholds } from '@/lib/settings/thresholds';
import type { Share } from './budget';
import type { Call, TemporalClient } from './client';
import { type Feature, MissingFeatures } from './features';
import { LeftoverReadings, survey } from './leftover-readings';
import type { Surroundings } from './queue-survey';
import { ReadProblems } from './read-problems';
import { ownHeartbeats, Readings } from './readings';
import type { Refresher, Want } from './refresher';
import type { OnResult, ReadingKind, RefresherSet } from './refresher-set';
import type { Member, UnservedQueues } from './unserved-queues';
import { WorkReadings } from './work-readings';

interface ReaderOptions {
  site: Pick<TemporalStatus, 'key' | 'hostPort' | 'address' | 'namespace'>;
  uiUrl: string | null;
  client: TemporalClient;
  /** Of the namespace, shared with the readers of other credentials. */
  unserved: UnservedQueues;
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
  private readonly readings: Readings;
  private readonly work: WorkReadings;
  private readonly leftovers: LeftoverReadings;
  private readonly member: Member;
  private readonly problems: ReadProblems;
  private readonly plans = new Map<string, ReadPlan>();
  private readonly followedAt = new Map<string, number>();
  /** The problems that are in the log, by what could not be read. */
  private readonly logged = new Map<string, Set<ProblemKind>>();
  private lastGoodAt: number | null = null;
  private skew: Problem | null = null;

  constructor(private readonly options: ReaderOptions) {
    const { client, pollIntervalMs, gateFailureText, failureText } = options;
    const intervalMs = (share: Share, intervals = 1): number =>
      Math.max(intervals * pollIntervalMs, client.budget.roundMs(share));
    const onResult: OnResult = (refresher, set) => this.hear(refresher, set);
    this.readings = new Readings({
      gateFailureText,
      failureText,
      call: (want, feature) => this.call(want, feature),
      intervalMs,
      onQueueRead: (reading) => this.checkClock(reading),
      onResult,
    });
    const call = (slackMs: number, feature: Feature): Call =>
      this.missingFeatures.watch(feature, client.caller(slackMs));
    this.work = new WorkReadings({ failureText, call, intervalMs, onResult });
    this.leftovers = new LeftoverReadings({ call, intervalMs, onResult });
    this.member = {
      call: client.caller(survey.slackMs),
      intervalMs: () => intervalMs('leftovers', survey.intervals),
      surroundings: () => this.surroundings(),
    };
    const { routing, queues, versions } = this.readings;
    // The reads that verdicts rest on. A failure of any other leaves only its own figure unmeasured.
    this.problems = new ReadProblems([
      { set: routing, intervalMs: () => this.routingIntervalMs(), expires: true },
      { set: queues, intervalMs: queues.kind.intervalMs, expires: true },
      { set: versions, intervalMs: () => this.routingIntervalMs(), expires: false },
    ]);
    client.declare(
      (share) =>
        this.readings.demand(share) +
        this.work.demand(share) +
        this.leftovers.demand(share) +
        options.unserved.demand(this.member, share),
    );
  }

  follow(name: string, plan: ReadPlan): void {
    const before = this.plans.get(name);
    this.plans.set(name, plan);
    this.followedAt.set(name, Date.now());
    this.readings.follow(name, plan);
    this.work.follow(name, plan);
    this.leftovers.follow(name, plan);
    if (plan.leftovers) this.options.unserved.join(this.member);
    if (before && before.trigger !== plan.trigger) this.readings.hurry(name);
  }

  forget(name: string): void {
    this.plans.delete(name);
    this.followedAt.delete(name);
    this.readings.follow(name, null);
    this.work.follow(name, null);
    this.leftovers.follow(name, null);
  }

  close(): void {
    for (const name of this.plans.keys()) this.forget(name);
    this.options.unserved.leave(this.member);
    this.options.client.close();
  }

  facts(name: string): TemporalFacts {
    const { site, uiUrl } = this.options;
    const { routing, versions, backlogs, pinned, queues, gates, heartbeats } = this.readings;
    const [beats] = heartbeats.valuesOf(name);
    const own = this.plans.get(name);
    const others = [...this.plans.values()].filter((plan) => plan !== own && plan.silent !== null);
    return {
      address: site.address,
      namespace: site.namespace,
      uiUrl,
      problem: this.problems.of(name),
      queueIntervalMs: queues.kind.intervalMs(),
      routingIntervalMs: this.routingIntervalMs(),
      visibilityIntervalMs: heartbeats.kind.intervalMs(),
      routing: routing.valuesOf(name)[0] ?? null,
      versionQueues: versions.valuesOf(name),
      queues: queues.valuesOf(name),
      backlogs: backlogs.valuesOf(name),
      heartbeats: beats && own ? { readAt: beats.readAt, workers: ownHeartbeats(beats, own, name) } : null,
      pinned: pinned.valuesOf(name),
      gates: gates.valuesOf(name),
      retries: this.readings.retries.valuesOf(name),
      ...this.work.facts(name, own),
      ...this.leftovers.facts(name),
      neighbours: { total: others.length, silent: others.filter((plan) => plan.silent).length },
    };
  }

  status(): TemporalStatus {
    const { site, pollIntervalMs, client } = this.options;
    const names = [...this.plans.keys()];
    const slowestMs = Math.max(this.readings.queues.kind.intervalMs(), this.readings.routing.kind.intervalMs());
    const { problem, affected, ownProblems } = this.problems.lasting(names);
    return {
      ...site,
      lastGoodAt: this.lastGoodAt,
      problem: problem ?? this.skew,
      ...(ownProblems.length > 0 && { ownProblems }),
      ...this.options.unserved.status(this.member),
      stretch: Math.round((slowestMs / pollIntervalMs) * 10) / 10,
      callsPerSecond: client.budget.callsPerSecond(),
      deployments: problem ? affected : names,
    };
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
    return Math.max(this.readings.routing.kind.intervalMs(), thresholds.unsettledReadMs);
  }

  private call({ pace, serving }: Want, feature: Feature): Call {
    const slackSeconds = { urgent: 0, normal: serving ? 2 : 5, rare: 10 }[pace];
    return this.missingFeatures.watch(feature, this.options.client.caller(slackSeconds * SECOND));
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
    this.logOnce(refresher.problem, set);
    for (const name of refresher.wants.keys())
      if (!this.canWait(name, refresher, set.kind)) this.options.onChange(name);
  }

  /** Once for each kind of problem, until every refresher of the set reads again. */
  private logOnce<T>(problem: Problem | null, set: RefresherSet<T>): void {
    const { log, site } = this.options;
    const { what } = set.kind;
    const logged = this.logged.get(what);
    if (!problem) {
      if (logged && !set.hasProblem()) this.logged.delete(what);
    } else if (!logged?.has(problem.kind)) {
      this.logged.set(what, new Set(logged).add(problem.kind));
      log.warn(`Cannot read ${what} from Temporal at ${site.address}: ${problem.detail}`);
    }
  }

  /** A calm deployment is judged once per poll interval anyway, and a reading that repeats the last can wait for that. */
  private canWait<T>(name: string, { prior, value }: Refresher<T>, kind: ReadingKind<T>): boolean {
    const plan = this.plans.get(name);
    if (!prior || !value || plan?.calmPollAgeMs === undefined) return false;
    const sinceJudgedMs = Date.now() - (this.followedAt.get(name) ?? 0);
    return sinceJudgedMs < this.options.pollIntervalMs && kind.repeats(prior, value, plan, name);
  }
}
