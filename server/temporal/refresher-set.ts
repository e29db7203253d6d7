import type { Pace } from '@/lib/assess/plan';
import type { PacedPlan } from './paced-plan';
import { Refresher, strongest, type Turn, type Want } from './refresher';

/** Its multiples fall evenly between 0 and 1, however many there are. */
const GOLDEN_RATIO = (Math.sqrt(5) - 1) / 2;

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
  endsUrgency?(value: T): boolean;
  restMs?(): number | null;
  idleRoundMs?(): number;
  wanted(plan: PacedPlan, name: string): Wanted<T>[];
  /** Whether a reading tells this deployment nothing that the one before did not. */
  repeats(before: T, after: T, plan: PacedPlan, name: string): boolean;
}

export type OnResult = <T>(refresher: Refresher<T>, set: RefresherSet<T>) => void;

/** The refreshers of one kind, shared among the deployments that want the same thing. */
export class RefresherSet<T> {
  /** How many refreshers there are at each pace. */
  readonly paces: Record<Want['pace'], number> = { urgent: 0, normal: 0, rare: 0, idle: 0 };
  private readonly troubled = new Set<Refresher<T>>();
  private slot = Math.random();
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
  follow(name: string, plan: PacedPlan | null): void {
    const all = plan ? this.kind.wanted(plan, name) : [];
    if (all.length === 0 && !this.keysOf.has(name)) return;
    // A plan names a queue once for each version on it.
    const wants = new Map<string, Want>();
    for (const wanted of all) {
      if (!this.refreshers.has(wanted.key)) this.refreshers.set(wanted.key, this.create(wanted));
      if ((this.latest.get(wanted.key) ?? wanted).trigger !== wanted.trigger) this.refreshers.get(wanted.key)?.hurry();
      this.latest.set(wanted.key, wanted);
      wants.set(wanted.key, strongest([wanted, wants.get(wanted.key) ?? wanted]));
    }
    for (const [key, want] of wants) this.change(key, (refresher) => refresher.want(name, want));
    for (const key of this.keysOf.get(name) ?? []) if (!wants.has(key)) this.release(key, name);
    if (wants.size > 0) this.keysOf.set(name, [...wants.keys()]);
    else this.keysOf.delete(name);
  }

  hasProblem(): boolean {
    return this.troubled.size > 0;
  }

  has(key: string): boolean {
    return this.refreshers.has(key);
  }

  of(name: string): Refresher<T>[] {
    return (this.keysOf.get(name) ?? []).flatMap((key) => this.refreshers.get(key) ?? []);
  }

  valuesOf(name: string): T[] {
    return this.of(name).flatMap(({ value }) => (value === null ? [] : [value]));
  }

  private create(first: Wanted<T>): Refresher<T> {
    const { intervalMs, intervalAt, endsUrgency, restMs, idleRoundMs } = this.kind;
    this.slot = (this.slot + GOLDEN_RATIO) % 1;
    return new Refresher({
      read: (turn) => (this.latest.get(first.key) ?? first).read(turn),
      intervalMs,
      intervalAt,
      endsUrgency,
      restMs,
      slot: this.slot,
      idleRoundMs,
      isFirst: this.size === 0,
      onResult: (refresher) => {
        if (refresher.problem) this.troubled.add(refresher);
        else this.troubled.delete(refresher);
        this.onResult(refresher, this);
      },
    });
  }

  private change(key: string, edit: (refresher: Refresher<T>) => void): void {
    const refresher = this.refreshers.get(key);
    if (!refresher) return;
    if (refresher.wants.size > 0) this.paces[refresher.pace]--;
    edit(refresher);
    if (refresher.wants.size > 0) this.paces[refresher.pace]++;
  }

  private release(key: string, name: string): void {
    this.change(key, (refresher) => refresher.drop(name));
    const refresher = this.refreshers.get(key);
    if (refresher?.wants.size !== 0) return;
    this.troubled.delete(refresher);
    this.refreshers.delete(key);
    this.latest.delete(key);
  }
}
