import type { Pace } from '@/lib/assess/plan';
import type { Problem } from '@/lib/observation';
import { MissingApi, toProblem } from './errors';

const paces: Pace[] = ['urgent', 'normal', 'rare'];

export interface Want {
  pace: Pace;
  /** Goes first when the budget is short. */
  serving: boolean;
}

export interface PollSpec<T> {
  read(want: Want, previous: T | null, afterFailure: boolean): Promise<T>;
  intervalMs(pace: Pace): number;
}

/** One thing that is read again and again, for as long as some deployment wants it. */
export class Poll<T> {
  value: T | null = null;
  /** The reading before `value`. Null after a failure or a hurry, when even the same answer is news. */
  prior: T | null = null;
  readonly wants = new Map<string, Want>();
  private timer: NodeJS.Timeout | undefined;
  private finishedAt: number | null = null;
  private failure: { problem: Problem; count: number; isLasting: boolean } | null = null;
  private running = false;
  private hurried = false;

  constructor(
    private readonly spec: PollSpec<T>,
    private readonly onResult: (poll: Poll<T>) => void,
  ) {}

  /** One refusal is no problem yet: Temporal refuses a read whenever it is in the middle of a routing change. */
  get problem(): Problem | null {
    const { problem = null, count = 0 } = this.failure ?? {};
    return problem?.kind === 'rate-limited' && count === 1 ? null : problem;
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

  /** Reads at once. A call under way may predate the change, so another follows it. */
  hurry(): void {
    this.hurried = true;
    this.schedule();
  }

  private strongestWant(): Want {
    const wants = [...this.wants.values()];
    const pace = paces.find((each) => wants.some((want) => want.pace === each)) ?? 'rare';
    return { pace, serving: wants.some(({ serving }) => serving) };
  }

  private schedule(): void {
    clearTimeout(this.timer);
    if (this.running || this.wants.size === 0) return;
    const { pace } = this.strongestWant();
    const retryPace = this.failure?.isLasting ? 'rare' : this.failure?.count === 1 ? 'urgent' : 'normal';
    const intervalMs = this.spec.intervalMs(this.failure ? retryPace : pace);
    const delayMs = this.hurried || this.finishedAt === null ? 0 : this.finishedAt + intervalMs - Date.now();
    this.timer = setTimeout(() => void this.run(), Math.max(0, delayMs));
  }

  private async run(): Promise<void> {
    const { failure, hurried, value } = this;
    this.running = true;
    this.hurried = false;
    this.prior = null;
    try {
      this.value = await this.spec.read(this.strongestWant(), value, failure !== null);
      if (!failure && !hurried) this.prior = value;
      this.failure = null;
    } catch (error) {
      const problem = toProblem(error, failure?.problem.sinceAt ?? Date.now());
      this.failure = { problem, count: (failure?.count ?? 0) + 1, isLasting: error instanceof MissingApi };
    }
    this.running = false;
    this.finishedAt = Date.now();
    this.schedule();
    if (this.wants.size > 0) this.onResult(this);
  }
}

/** The polls of one kind, shared among the deployments that want the same thing. */
export class PollSet<T> {
  private readonly polls = new Map<string, Poll<T>>();
  private readonly keysOf = new Map<string, string[]>();

  constructor(private readonly onResult: (poll: Poll<T>) => void) {}

  get size(): number {
    return this.polls.size;
  }

  /** Replaces all that `owner` wants of this kind. */
  set(owner: string, wanted: (Want & PollSpec<T> & { key: string })[]): void {
    const merged = new Map<string, Want>();
    for (const spec of wanted) {
      const { key, pace, serving } = spec;
      if (!this.polls.has(key)) this.polls.set(key, new Poll(spec, this.onResult));
      const other = merged.get(key);
      const strongest = paces.find((each) => each === pace || each === other?.pace) ?? pace;
      merged.set(key, { pace: strongest, serving: serving || (other?.serving ?? false) });
    }
    for (const [key, want] of merged) this.polls.get(key)?.want(owner, want);
    for (const key of this.keysOf.get(owner) ?? []) {
      const poll = merged.has(key) ? undefined : this.polls.get(key);
      poll?.drop(owner);
      if (poll?.wants.size === 0) this.polls.delete(key);
    }
    if (merged.size > 0) this.keysOf.set(owner, [...merged.keys()]);
    else this.keysOf.delete(owner);
  }

  hasProblem(): boolean {
    for (const poll of this.polls.values()) if (poll.problem) return true;
    return false;
  }

  of(owner: string): Poll<T>[] {
    return (this.keysOf.get(owner) ?? []).flatMap((key) => this.polls.get(key) ?? []);
  }

  valuesOf(owner: string): T[] {
    return this.of(owner).flatMap(({ value }) => (value === null ? [] : [value]));
  }
}
