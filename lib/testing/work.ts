import { DAY, HOUR, MINUTE, SECOND } from '../format/time';
import type {
  Counters,
  FailingQueues,
  FailingRun,
  Heartbeat,
  RoutingReading,
  SampledRun,
  Tally,
  WorkReading,
} from '../observation';
import type { WorkRequest } from '../work/stretch';

/** `waits` is an activity that is retried for a minute and then succeeds. `slow` completes after an hour. */
export type Fate =
  'completed' | 'failed' | 'cancelled' | 'continued' | 'stuck' | 'retrying' | 'benign' | 'waits' | 'slow';

interface Run {
  id: number;
  buildId: string;
  /** Null until a workflow task of it has completed. */
  listedBuildId: string | null;
  startedAt: number;
  closesAt: number;
  fate: Fate;
}

const SAMPLE = 15;
const RETRY_MS = 10 * SECOND;
const lasts: Partial<Record<Fate, number>> = {
  stuck: Infinity,
  retrying: Infinity,
  benign: Infinity,
  waits: MINUTE,
  slow: HOUR,
};
const retries: Fate[] = ['retrying', 'benign', 'waits'];

/** A seeded generator of numbers between 0 and 1. */
export function seeded(seed: number): () => number {
  let state = seed;
  return () => {
    state = (state * 48_271) % 2_147_483_647;
    return state / 2_147_483_647;
  };
}

/** The workflows of one deployment, and what reading them would give. */
export class Traffic {
  /** What becomes of a run on this build. `chance` is between 0 and 1. */
  fate: (buildId: string, chance: number) => Fate = () => 'completed';
  message = 'column total_cents does not exist';
  /** Whether a run that closes as Failed is marked benign. */
  isBenign: (id: number) => boolean = () => false;
  /** What a credential or server does not let us read. */
  denied: 'visibility' | 'describe' | 'in time' | null = null;
  private runs: Run[] = [];
  private everyMs = Infinity;
  private lastAt = 0;
  private readonly random = seeded(7);

  constructor(
    private readonly routing: () => Pick<RoutingReading, 'current' | 'ramping' | 'rampPercentage'>,
    private readonly now: () => number,
  ) {}

  /** Starts a run this often from now on. */
  send(everyMs: number): this {
    this.everyMs = everyMs;
    this.lastAt = this.now();
    return this;
  }

  start(buildId: string, fate: Fate, startedAt = this.now()): void {
    const listedBuildId = fate === 'stuck' ? null : buildId;
    this.runs.push({
      id: this.runs.length,
      buildId,
      listedBuildId,
      startedAt,
      closesAt: startedAt + (lasts[fate] ?? 0),
      fate,
    });
  }

  /** Moves the open runs to a build, as auto-upgrade does. One that sticks there keeps its old name in visibility. */
  upgrade(buildId: string, fate?: 'stuck'): void {
    for (const run of this.open()) {
      Object.assign(run, { buildId }, fate && { fate, closesAt: Infinity });
      if (run.fate !== 'stuck') run.listedBuildId = buildId;
    }
  }

  /** Every open run completes, and so does every later one. */
  mend(): void {
    this.fate = () => 'completed';
    for (const run of this.open()) Object.assign(run, { closesAt: this.now(), listedBuildId: run.buildId });
  }

  tick(): void {
    const { current, ramping, rampPercentage } = this.routing();
    while (this.lastAt + this.everyMs <= this.now()) {
      this.lastAt += this.everyMs;
      const buildId = ramping && this.random() * 100 < rampPercentage ? ramping : current;
      if (buildId) this.start(buildId, this.fate(buildId, this.random()), this.lastAt);
    }
  }

  failingQueues(queues: string[]): FailingQueues {
    if (this.denied === 'visibility') return { names: null };
    const isRecent = ({ fate, closesAt }: Run): boolean =>
      (fate === 'failed' || fate === 'stuck') && closesAt >= this.now() - 2 * MINUTE;
    return { names: this.runs.some(isRecent) ? queues : [] };
  }

  withCounters(beat: Heartbeat): Heartbeat {
    if (this.runs.length === 0) return beat;
    const own = this.runs.filter(({ buildId }) => buildId === beat.buildId);
    const between = (fromAt: number, untilAt: number): Counters => {
      const counters = { workflowTasks: { processed: 0, failed: 0 }, activities: { processed: 0, failed: 0 } };
      for (const { startedAt, closesAt, fate } of own) {
        const triesBy = (at: number): number => Math.max(0, Math.ceil((Math.min(at, closesAt) - startedAt) / RETRY_MS));
        const failed =
          fate === 'stuck' || fate === 'retrying' || fate === 'waits' ? triesBy(untilAt) - triesBy(fromAt) : 0;
        const failing = counters[fate === 'stuck' ? 'workflowTasks' : 'activities'];
        failing.failed += failed;
        failing.processed += failed;
        if (closesAt > fromAt && closesAt <= untilAt) for (const each of Object.values(counters)) each.processed++;
      }
      return counters;
    };
    const { beatAt } = beat;
    return {
      ...beat,
      counters: { startedAt: 0, total: between(0, beatAt), lastInterval: between(beatAt - MINUTE, beatAt) },
    };
  }

  read({ builds, stretch }: WorkRequest): WorkReading {
    const readAt = this.now();
    const sinceAt = stretch?.sinceAt ?? readAt - HOUR;
    const startedSince = (buildId: string, at: number): Tally => this.tally(buildId, at, (run) => run.startedAt >= at);
    const latelyAt = readAt - ([2 * MINUTE, 10 * MINUTE].find((ms) => ms / this.everyMs >= 20) ?? HOUR);
    const pastAt = Math.min(latelyAt, stretch?.sinceAt ?? readAt);
    const isLately = ({ startedAt, closesAt }: Run): boolean =>
      startedAt >= latelyAt || (closesAt >= latelyAt && closesAt <= readAt);
    const failedOn = (buildId: string): Run[] =>
      this.runs.filter((run) => run.buildId === buildId && run.fate === 'failed');
    return {
      readAt,
      started: builds.map((buildId) => startedSince(buildId, sinceAt)),
      lastHour: stretch?.promotedAt ? startedSince(stretch.against, stretch.promotedAt - HOUR) : null,
      lately: builds.map((buildId) => this.tally(buildId, latelyAt, isLately)),
      past: this.tally(null, pastAt - DAY, ({ closesAt }) => closesAt >= pastAt - DAY && closesAt < pastAt),
      running: this.denied === 'describe' ? null : this.sample(sinceAt),
      runningProblem: this.denied === 'describe' ? 'Request unauthorized.' : null,
      failed: builds.map((buildId) => ({
        readAt,
        buildId,
        runs: failedOn(buildId)
          .slice(-5)
          .map((run) => this.toFailing(run)),
      })),
    };
  }

  private open(): Run[] {
    return this.runs.filter(({ closesAt }) => closesAt > this.now());
  }

  private tally(buildId: string | null, fromAt: number, isIn: (run: Run) => boolean): Tally {
    const tally = { readAt: this.now(), buildId, fromAt, completed: 0, continued: 0, failed: 0, running: 0 };
    for (const run of this.runs) {
      const { fate, closesAt, listedBuildId } = run;
      if (listedBuildId !== (buildId ?? run.buildId) || fate === 'cancelled' || !isIn(run)) continue;
      tally[closesAt > tally.readAt ? 'running' : fate === 'failed' || fate === 'continued' ? fate : 'completed']++;
    }
    return tally;
  }

  private sample(sinceAt: number): SampledRun[] {
    const settled = this.open().filter(({ startedAt }) => startedAt < this.now() - 15 * SECOND);
    const groupOf = (run: Run): string =>
      run.fate === 'stuck' ? 'reported' : run.startedAt < sinceAt ? 'older' : run.buildId;
    return [...new Set(settled.map(groupOf))].flatMap((name) => {
      const group = settled.filter((run) => groupOf(run) === name);
      return group.slice(-SAMPLE).map((run): SampledRun => {
        const kind = run.fate === 'stuck' ? 'workflowTasks' : retries.includes(run.fate) ? 'activities' : null;
        const { buildId, listedBuildId, startedAt } = run;
        const weight = Math.max(1, group.length / SAMPLE);
        return { buildId, listedBuildId, startedAt, weight, stall: kind && { ...this.toFailing(run), kind } };
      });
    });
  }

  private toFailing({ id, fate }: Run): FailingRun {
    return {
      workflowId: `order-${id}`,
      runId: `run-${id}`,
      workflowType: 'ChargeOrder',
      activityType: retries.includes(fate) ? 'chargeCard' : null,
      failure: {
        type: 'SchemaError',
        message: this.message,
        encrypted: false,
        benign: fate === 'benign' || this.isBenign(id),
      },
    };
  }
}
