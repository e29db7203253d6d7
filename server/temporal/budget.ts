import PQueue from 'p-queue';
import { SECOND } from '@/lib/format/time';

/** Calls a second. Temporal shares 50 deployment reads a second among us, the controller and KEDA. */
const callLimits = { deployment: 5, visibility: 2, other: 30 } as const;
export type Bucket = keyof typeof callLimits;

/** The calls a second at which each kind of steady reading aims. Together they may want more than a limit, and then wait. */
const steadyCalls = {
  // Deployment reads. Routing at rest comes near its share only past 400 deployments.
  deployment: 3,
  newVersions: 2,
  restingRouting: 3,
  restingVersions: 0.15,
  idleRouting: 0.1,
  // Visibility.
  visibility: 1.2,
  surveys: 1.2,
  rollouts: 1.6,
  failures: 0.5,
  rest: 0.2,
  leftovers: 0.4,
  // Others.
  other: 24,
  idleQueues: 2,
} as const;
export type Share = keyof typeof steadyCalls;

/** The calls that a reader makes in a round of its readings, and how many deployments it follows. */
export type Demand = Partial<Record<Share | 'followed', number>>;

export function addDemand(total: Demand, demand: Demand, times = 1): Demand {
  for (const key of Object.keys(demand) as (keyof Demand)[])
    total[key] = (total[key] ?? 0) + times * (demand[key] ?? 0);
  return total;
}

/** The other calls a second to all namespaces together: at most, and in steady reading. More would fill our one thread. */
const overall = { limit: 400, steady: 250 };

const FIRST_PAUSE_MS = 2 * SECOND;
const LONGEST_PAUSE_MS = 30 * SECOND;
const RATE_WINDOW_S = 30;

class Lane {
  readonly queue: PQueue;
  private refusals = 0;

  constructor(perSecond: number) {
    this.queue = new PQueue({ intervalCap: perSecond, interval: SECOND, strict: true });
  }

  refused(): void {
    if (this.queue.isPaused) return;
    const pauseMs = Math.min(LONGEST_PAUSE_MS, FIRST_PAUSE_MS * 2 ** this.refusals++);
    this.queue.pause();
    setTimeout(() => this.queue.start(), pauseMs * (0.75 + Math.random() / 2)).unref();
  }

  accepted(): void {
    if (!this.queue.isPaused) this.refusals = 0;
  }
}

/** What the budgets of one process have in common. */
class Pool {
  /** A call takes its turn here first. It holds no place meanwhile, so a server that hangs holds up no other. */
  readonly turns = new PQueue({ intervalCap: overall.limit, interval: SECOND, strict: true });
  demand = 0;
}

/** What we may spend on one Temporal address and namespace, whoever asks. */
export class Budget {
  private readonly lanes: Record<Bucket, Lane> = {
    deployment: new Lane(callLimits.deployment),
    visibility: new Lane(callLimits.visibility),
    other: new Lane(callLimits.other),
  };
  /** Each credential has a reader of its own, and they all share this budget. */
  private readonly demands = new Map<object, Demand>();
  private readonly total: Demand = {};
  private readonly sentAt: number[] = [];
  private lingering: NodeJS.Timeout | undefined;

  /** `onUnused` comes once the last reader has gone, and its calls and pauses no longer bind the next. */
  constructor(
    private readonly pool = new Pool(),
    private readonly onUnused?: () => void,
  ) {}

  get followed(): number {
    return this.total.followed ?? 0;
  }

  declare(reader: object, demand: Demand): void {
    const before = this.demands.get(reader) ?? {};
    addDemand(addDemand(this.total, before, -1), demand);
    this.pool.demand += (demand.other ?? 0) - (before.other ?? 0);
    this.demands.set(reader, demand);
    clearTimeout(this.lingering);
  }

  withdraw(reader: object): void {
    this.declare(reader, {});
    this.demands.delete(reader);
    if (this.demands.size === 0) this.lingering = setTimeout(() => this.onUnused?.(), 2 * LONGEST_PAUSE_MS).unref();
  }

  /** Calls go in order of arrival plus `slackMs`, so urgent ones overtake and none starves. An aborted one costs nothing. */
  async spend<T>(
    bucket: Bucket,
    slackMs: number,
    call: () => Promise<T>,
    isRefusal: (error: unknown) => boolean,
    signal?: AbortSignal,
  ): Promise<T> {
    const lane = this.lanes[bucket];
    const send = async (): Promise<T> => {
      this.recentCalls().push(Date.now());
      try {
        const answer = await call();
        lane.accepted();
        return answer;
      } catch (error) {
        if (isRefusal(error)) lane.refused();
        throw error;
      }
    };
    const priority = -(Date.now() + slackMs);
    if (bucket === 'other') await this.pool.turns.add(() => {}, { priority });
    return lane.queue.add(send, { priority, signal });
  }

  /** How long a round of every reader's readings takes. */
  roundMs(share: Share): number {
    const pooled = share === 'other' ? this.pool.demand / overall.steady : 0;
    return Math.max((this.total[share] ?? 0) / steadyCalls[share], pooled) * SECOND;
  }

  callsPerSecond(): number {
    return Math.round((this.recentCalls().length / RATE_WINDOW_S) * 10) / 10;
  }

  private recentCalls(): number[] {
    const since = Date.now() - RATE_WINDOW_S * SECOND;
    while ((this.sentAt[0] ?? since) < since) this.sentAt.shift();
    return this.sentAt;
  }
}

/** By server and namespace. */
export class Budgets {
  private readonly budgets = new Map<string, Budget>();
  private readonly pool = new Pool();

  get size(): number {
    return this.budgets.size;
  }

  of(server: string): Budget {
    const budget = this.budgets.get(server) ?? new Budget(this.pool, () => this.budgets.delete(server));
    this.budgets.set(server, budget);
    return budget;
  }
}
