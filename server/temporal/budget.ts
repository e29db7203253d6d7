import PQueue from 'p-queue';
import { SECOND } from '@/lib/format/time';

/** Calls a second. Temporal shares 50 deployment reads a second among us, the controller and KEDA. */
const callLimits = { deployment: 5, visibility: 2, other: 30 } as const;
export type Bucket = keyof typeof callLimits;

/**
 * The calls a second at which steady reading aims, which leaves room for outages. The last four are the visibility calls
 * that read work, and find the work that nobody does. Together they may want more than the limit, and then wait their turn.
 */
const steadyCalls = {
  deployment: 3,
  visibility: 1.2,
  other: 24,
  rollouts: 1.6,
  failures: 0.5,
  rest: 0.2,
  leftovers: 0.4,
} as const;
export type Share = keyof typeof steadyCalls;

/** The calls that one reader makes in a round of its readings. */
export type Demand = (share: Share) => number;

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

/** What we may spend on one Temporal address and namespace, whoever asks. */
export class Budget {
  private readonly lanes: Record<Bucket, Lane> = {
    deployment: new Lane(callLimits.deployment),
    visibility: new Lane(callLimits.visibility),
    other: new Lane(callLimits.other),
  };
  /** Each credential has a reader of its own, and they all share this budget. */
  readonly demands = new Set<Demand>();
  private sentAt: number[] = [];

  /** Calls go in order of arrival plus `slackMs`, so urgent ones overtake and none starves. An aborted one costs nothing. */
  spend<T>(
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
    return lane.queue.add(send, { priority: -(Date.now() + slackMs), signal });
  }

  /** How long a round of every reader's readings takes. */
  roundMs(share: Share): number {
    const calls = [...this.demands].reduce((sum, demand) => sum + demand(share), 0);
    return (calls * SECOND) / steadyCalls[share];
  }

  callsPerSecond(): number {
    return Math.round((this.recentCalls().length / RATE_WINDOW_S) * 10) / 10;
  }

  private recentCalls(): number[] {
    const since = Date.now() - RATE_WINDOW_S * SECOND;
    if ((this.sentAt[0] ?? since) < since) this.sentAt = this.sentAt.filter((at) => at >= since);
    return this.sentAt;
  }
}
