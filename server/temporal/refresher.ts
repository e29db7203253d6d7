import type { Pace } from '@/lib/assess/plan';
import type { Problem } from '@/lib/observation';
import { thresholds } from '@/lib/settings/thresholds';
import { concernsOneRead, MissingApi, toProblem } from './errors';

/** A `rare` refresher is read once in this many intervals. */
export const RARE_INTERVALS = 8;

const LONGEST_BEAT_MS = 500;
const REST_STEP_MS = 10_000;
/** How many of its waits a hurried reading can be put off for. */
const MOST_WAITS = 3;
const paceRanks = { urgent: 0, normal: 1, rare: 2, idle: 3 } as const;

export interface Want {
  /** `idle` is for a deployment that never started. Such a reading waits in line, and cannot be hurried. */
  pace: Pace | 'idle';
  /** Goes first when the budget is short. */
  serving: boolean;
  /** Calls for a closer look, where the reading has one. */
  inDoubt?: boolean | undefined;
  /** Goes before any backlog, such as that of a cold start. */
  overtakes?: boolean;
}

/** What one reading has to go on. */
export interface Turn<T> {
  want: Want;
  previous: T | null;
  afterFailure: boolean;
}

interface RefresherOptions<T> {
  read(turn: Turn<T>): Promise<T>;
  /** At the `normal` pace. */
  intervalMs(): number;
  /** For a reading that is too costly for the usual paces. */
  intervalAt?: ((pace: Pace) => number) | undefined;
  /** Whether a reading is what the `urgent` pace was waiting for. */
  endsUrgency?: ((value: T) => boolean) | undefined;
  /** For a reading whose `rare` pace is longer than usual. Null while it is not. */
  restMs?: (() => number | null) | undefined;
  /** Its own moment in each `restMs`, from 0 to 1, so that such readings are spread evenly. */
  slot?: number;
  /** How long the `idle` readings ahead of it take. */
  idleRoundMs?: (() => number) | undefined;
  /** Its first reading does not wait for those. */
  isFirst?: boolean;
  onResult(refresher: Refresher<T>): void;
}

/** The one want that satisfies them all. */
export function strongest(wants: Iterable<Want>): Want {
  const all: Want = { pace: 'idle', serving: false, inDoubt: false };
  for (const { pace, serving, inDoubt } of wants) {
    if (paceRanks[pace] < paceRanks[all.pace]) all.pace = pace;
    all.serving ||= serving;
    all.inDoubt ||= inDoubt;
  }
  return all;
}

function atPace(normalMs: number, pace: Pace): number {
  if (pace === 'urgent') return Math.min(thresholds.unsettledReadMs, normalMs);
  return pace === 'rare' ? RARE_INTERVALS * normalMs : normalMs;
}

/**
 * A moment that other refreshers share, because to wake for each call alone takes a third more CPU. Never early: a silence
 * is confirmed after two whole intervals, and would wait for a third.
 */
function onBeat(lastAt: number, intervalMs: number): number {
  const beatMs = Math.min(LONGEST_BEAT_MS, intervalMs / 20);
  return (Math.floor((lastAt + intervalMs) / beatMs) + 1) * beatMs;
}

/** The first moment after `lastAt` that lies `slot` of the way through an interval. */
function inSlot(lastAt: number, intervalMs: number, slot: number): number {
  return (Math.floor(lastAt / intervalMs - slot) + 1 + slot) * intervalMs + 1;
}

/** One thing that is read again and again, for as long as some deployment wants it. */
export class Refresher<T> {
  /** The last good reading. It stays through a failure. */
  value: T | null = null;
  /** The reading before `value`. Null after a failure or a hurry, when even the same answer is news. */
  prior: T | null = null;
  /** What was to pass between the last reading and the next, when that one ended. */
  lastIntervalMs = 0;
  /** By the deployment's name in Temporal. */
  readonly wants = new Map<string, Want>();
  /** The fastest that is wanted. */
  pace: Want['pace'] = 'idle';
  /** Its next reading goes before any backlog. */
  overtakes = false;
  private timer: NodeJS.Timeout | undefined;
  private finishedAt: number | null = null;
  private failure: { problem: Problem; count: number; isLasting: boolean; isOwn: boolean } | null = null;
  /** The part of its interval that a costly reading first waits, so that those that began together do not stay together. */
  private phase = 1;
  /** What the reading under way was asked with. To clear it is to drop that reading's answer. */
  private underWay: Want | null = null;
  private hurried: { dueAt: number; latestAt: number } | null = null;

  constructor(private readonly options: RefresherOptions<T>) {}

  get hasFailed(): boolean {
    return this.failure !== null;
  }

  /** The error itself says that it concerns only this reading. */
  get failsAlone(): boolean {
    return this.failure?.isOwn ?? false;
  }

  /** One refusal is no problem yet: Temporal refuses a read whenever it is in the middle of a routing change. */
  get problem(): Problem | null {
    if (!this.failure) return null;
    const { problem, count } = this.failure;
    return problem.kind === 'rate-limited' && count === 1 ? null : problem;
  }

  want(owner: string, want: Want): void {
    const isSame = this.wants.get(owner)?.pace === want.pace;
    this.wants.set(owner, want);
    if (!isSame) this.repace(this.wants.size === 1);
  }

  drop(owner: string): void {
    this.wants.delete(owner);
    this.repace(this.wants.size === 0);
  }

  /** Reads once the hurries have stopped for `waitMs`. A call under way may predate the change, so another follows it. */
  hurry(waitMs = 0): void {
    if (this.pace === 'idle') return;
    const latestAt = this.hurried?.latestAt ?? Date.now() + MOST_WAITS * waitMs;
    this.hurried = { dueAt: Math.min(Date.now() + waitMs, latestAt), latestAt };
    this.schedule();
  }

  /** A reading that waits in line already is asked for again, and its answer is dropped. */
  overtake(): void {
    this.overtakes = true;
    if (!this.underWay || this.underWay.overtakes) return;
    this.underWay = null;
    this.schedule();
  }

  overtakeIfUnread(): void {
    if (this.finishedAt === null && !this.underWay?.overtakes) this.overtake();
  }

  private repace(mustSchedule: boolean): void {
    const before = this.pace;
    this.pace = strongest(this.wants.values()).pace;
    // An idle reading waits for as long as any other does.
    if (this.underWay?.pace === 'idle' && this.pace !== 'idle') this.underWay = null;
    if (mustSchedule || this.pace !== before) this.schedule();
  }

  /** A first failure may be a blip, so it is checked soon. A server that lacks the API will not gain it soon. */
  private nextPace(): Want['pace'] {
    if (!this.failure) {
      // In a cold start the verdict that would say so comes later than the next reading.
      const isAnswered = this.pace === 'urgent' && this.value !== null && this.options.endsUrgency?.(this.value);
      return isAnswered ? 'normal' : this.pace;
    }
    if (this.failure.isLasting) return this.pace === 'idle' ? 'idle' : 'rare';
    if (this.failure.count === 1) return 'urgent';
    return this.options.intervalAt ? this.pace : 'normal';
  }

  private nextIntervalMs(): number {
    const { intervalMs, intervalAt, idleRoundMs } = this.options;
    const pace = this.nextPace();
    if (pace === 'idle') return Math.max(intervalMs(), idleRoundMs?.() ?? 0);
    return intervalAt?.(pace) ?? atPace(intervalMs(), pace);
  }

  private restMs(): number | null {
    return this.pace === 'rare' && !this.failure ? (this.options.restMs?.() ?? null) : null;
  }

  private dueAt(): number {
    const { slot = 0, idleRoundMs, isFirst } = this.options;
    const pace = this.nextPace();
    if (this.finishedAt === null) return Date.now() + (pace === 'idle' && !isFirst ? (idleRoundMs?.() ?? 0) : 0);
    if (this.hurried) return this.hurried.dueAt;
    const slowMs = this.restMs();
    // In whole steps, since any other interval has other slots.
    if (slowMs) return inSlot(this.finishedAt, Math.ceil(slowMs / REST_STEP_MS) * REST_STEP_MS, slot);
    return onBeat(this.finishedAt, this.phase * this.nextIntervalMs());
  }

  private schedule(): void {
    clearTimeout(this.timer);
    if (this.underWay || this.wants.size === 0) return;
    this.timer = setTimeout(() => this.wake(), Math.max(0, this.dueAt() - Date.now()));
  }

  /** Those that came to rest first were timed as if they had the budget to themselves. */
  private wake(): void {
    if (this.restMs() !== null && this.dueAt() > Date.now()) this.schedule();
    else void this.run();
  }

  private async run(): Promise<void> {
    const { failure, hurried, overtakes, value: previous } = this;
    const want = { overtakes, ...strongest(this.wants.values()) };
    this.underWay = want;
    this.overtakes = false;
    this.hurried = null;
    this.prior = null;
    try {
      const value = await this.options.read({ want, previous, afterFailure: failure !== null });
      if (this.underWay !== want) return;
      this.value = value;
      if (!failure && !hurried) this.prior = previous;
      this.failure = null;
    } catch (error) {
      if (this.underWay !== want) return;
      const problem = toProblem(error, failure?.problem.sinceAt ?? Date.now());
      const count = (failure?.count ?? 0) + 1;
      this.failure = { problem, count, isLasting: error instanceof MissingApi, isOwn: concernsOneRead(error) };
    }
    this.underWay = null;
    this.phase = this.options.intervalAt && this.finishedAt === null ? 0.25 + 0.75 * Math.random() : 1;
    this.finishedAt = Date.now();
    this.lastIntervalMs = this.nextIntervalMs();
    this.schedule();
    if (this.wants.size > 0) this.options.onResult(this);
  }
}
