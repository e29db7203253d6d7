import type { Pace } from '@/lib/assess/plan';
import type { Problem } from '@/lib/observation';
import { thresholds } from '@/lib/settings/thresholds';
import { concernsOneRead, MissingApi, toProblem } from './errors';

/** A `rare` refresher is read once in this many intervals. */
export const RARE_INTERVALS = 8;

const LONGEST_BEAT_MS = 500;
/** How many of its waits a hurried reading can be put off for. */
const MOST_WAITS = 3;
const fastestFirst: Pace[] = ['urgent', 'normal', 'rare'];

export interface Want {
  pace: Pace;
  /** Goes first when the budget is short. */
  serving: boolean;
  /** Calls for a closer look, where the reading has one. */
  inDoubt?: boolean | undefined;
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
  onResult(refresher: Refresher<T>): void;
}

/** The one want that satisfies them all. */
export function strongest(wants: Want[]): Want {
  const pace = fastestFirst.find((each) => wants.some((want) => want.pace === each)) ?? 'rare';
  return { pace, serving: wants.some(({ serving }) => serving), inDoubt: wants.some(({ inDoubt }) => inDoubt) };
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
  private timer: NodeJS.Timeout | undefined;
  private finishedAt: number | null = null;
  private failure: { problem: Problem; count: number; isLasting: boolean; isOwn: boolean } | null = null;
  /** The part of its interval that a costly reading first waits, so that those that began together do not stay together. */
  private phase = 1;
  private running = false;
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
    if (!isSame) this.schedule();
  }

  drop(owner: string): void {
    this.wants.delete(owner);
    if (this.wants.size === 0) clearTimeout(this.timer);
  }

  /** Reads once the hurries have stopped for `waitMs`. A call under way may predate the change, so another follows it. */
  hurry(waitMs = 0): void {
    const latestAt = this.hurried?.latestAt ?? Date.now() + MOST_WAITS * waitMs;
    this.hurried = { dueAt: Math.min(Date.now() + waitMs, latestAt), latestAt };
    this.schedule();
  }

  /** A first failure may be a blip, so it is checked soon. A server that lacks the API will not gain it soon. */
  private nextPace(): Pace {
    const { pace } = strongest([...this.wants.values()]);
    if (!this.failure) return pace;
    if (this.failure.isLasting) return 'rare';
    if (this.failure.count === 1) return 'urgent';
    return this.options.intervalAt ? pace : 'normal';
  }

  private nextIntervalMs(): number {
    const pace = this.nextPace();
    return this.options.intervalAt?.(pace) ?? atPace(this.options.intervalMs(), pace);
  }

  private schedule(): void {
    clearTimeout(this.timer);
    if (this.running || this.wants.size === 0) return;
    const intervalMs = this.phase * this.nextIntervalMs();
    const dueAt = this.finishedAt === null ? Date.now() : (this.hurried?.dueAt ?? onBeat(this.finishedAt, intervalMs));
    this.timer = setTimeout(() => void this.run(), Math.max(0, dueAt - Date.now()));
  }

  private async run(): Promise<void> {
    const { failure, hurried, value: previous } = this;
    this.running = true;
    this.hurried = null;
    this.prior = null;
    try {
      const want = strongest([...this.wants.values()]);
      this.value = await this.options.read({ want, previous, afterFailure: failure !== null });
      if (!failure && !hurried) this.prior = previous;
      this.failure = null;
    } catch (error) {
      const problem = toProblem(error, failure?.problem.sinceAt ?? Date.now());
      const count = (failure?.count ?? 0) + 1;
      this.failure = { problem, count, isLasting: error instanceof MissingApi, isOwn: concernsOneRead(error) };
    }
    this.running = false;
    this.phase = this.options.intervalAt && this.finishedAt === null ? 0.25 + 0.75 * Math.random() : 1;
    this.finishedAt = Date.now();
    this.lastIntervalMs = this.nextIntervalMs();
    this.schedule();
    if (this.wants.size > 0) this.options.onResult(this);
  }
}
