import type { Pace, ReadPlan } from '@/lib/assess/plan';
import { Refresher, strongest, type Turn, type Want } from './refresher';

/** One thing that a plan asks for. Deployments that ask for the same `key` share a refresher. */
export interface Wanted<T> extends Want {
  key: string;
  /** Changes when the last reading no longer answers the question. */
  trigger?: string;
  read(turn: Turn<T>): Promise<T>;
}

/** One kind of reading. `name` is a deployment's name in Temporal. */
export interface ReadingKind<T> {
  /** Completes "Cannot read …". */
  what: string;
  /** At the `normal` pace. */
  intervalMs(): number;
  intervalAt?(pace: Pace): number;
  wanted(plan: ReadPlan, name: string): Wanted<T>[];
  /** Whether a reading tells this deployment nothing that the one before did not. */
  repeats(before: T, after: T, plan: ReadPlan, name: string): boolean;
}

export type OnResult = <T>(refresher: Refresher<T>, set: RefresherSet<T>) => void;

/** The refreshers of one kind, shared among the deployments that want the same thing. */
export class RefresherSet<T> {
  private readonly refreshers = new Map<string, Refresher<T>>();
  private readonly latest = new Map<string, Wanted<T>>();
  private readonly keysOf = new Map<string, string[]>();

  constructor(
    readonly kind: ReadingKind<T>,
    private readonly onResult: OnResult,
  ) {}

  get size(): number {
    return this.refreshers.size;
  }

  /** Replaces all that this deployment wants of this kind. With no plan, it wants nothing. */
  follow(name: string, plan: ReadPlan | null): void {
    // A plan names a queue once for each version on it.
    const wants = new Map<string, Want>();
    for (const wanted of plan ? this.kind.wanted(plan, name) : []) {
      if (!this.refreshers.has(wanted.key)) this.refreshers.set(wanted.key, this.create(wanted));
      if ((this.latest.get(wanted.key) ?? wanted).trigger !== wanted.trigger) this.refreshers.get(wanted.key)?.hurry();
      this.latest.set(wanted.key, wanted);
      wants.set(wanted.key, strongest([wanted, wants.get(wanted.key) ?? wanted]));
    }
    for (const [key, want] of wants) this.refreshers.get(key)?.want(name, want);
    for (const key of this.keysOf.get(name) ?? []) if (!wants.has(key)) this.release(key, name);
    if (wants.size > 0) this.keysOf.set(name, [...wants.keys()]);
    else this.keysOf.delete(name);
  }

  hasProblem(): boolean {
    for (const refresher of this.refreshers.values()) if (refresher.problem) return true;
    return false;
  }

  of(name: string): Refresher<T>[] {
    return (this.keysOf.get(name) ?? []).flatMap((key) => this.refreshers.get(key) ?? []);
  }

  valuesOf(name: string): T[] {
    return this.of(name).flatMap(({ value }) => (value === null ? [] : [value]));
  }

  private create(first: Wanted<T>): Refresher<T> {
    return new Refresher({
      read: (turn) => (this.latest.get(first.key) ?? first).read(turn),
      intervalMs: this.kind.intervalMs,
      intervalAt: this.kind.intervalAt,
      onResult: (refresher) => this.onResult(refresher, this),
    });
  }

  private release(key: string, name: string): void {
    const refresher = this.refreshers.get(key);
    refresher?.drop(name);
    if (refresher?.wants.size !== 0) return;
    this.refreshers.delete(key);
    this.latest.delete(key);
  }
}
