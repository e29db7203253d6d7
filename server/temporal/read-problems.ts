import type { Problem, Reading, TemporalStatus } from '@/lib/observation';
import { FRESH_INTERVALS, lastSeenAt } from '@/lib/scene/freshness';
import type { Refresher } from './refresher';
import type { RefresherSet } from './refresher-set';

type Read = Pick<Refresher<Reading>, 'problem' | 'value' | 'failsAlone'>;

interface Essential {
  set: Pick<RefresherSet<unknown>, 'hasProblem'> & { of(name: string): Read[] };
  intervalMs(): number;
  /** Its readings go out of date, and are made often enough to tell whether Temporal answers at all. */
  expires: boolean;
}

interface LastingProblems {
  /** Of the whole connection. */
  problem: Problem | null;
  /** The deployments that `problem` concerns. */
  affected: string[];
  ownProblems: NonNullable<TemporalStatus['ownProblems']>;
}

/** Tells a blip from a failure that lasts, and one deployment's failure from the connection's. */
export class ReadProblems {
  private readonly answeredAt = new Map<unknown, number>();
  /** Those that last failed while others of their kind were answered. */
  private readonly lonely = new WeakSet<object>();

  constructor(private readonly essentials: Essential[]) {}

  hear<T>(refresher: Refresher<T>, set: unknown): void {
    const essential = this.essentials.find((each) => each.set === set);
    if (!essential) return;
    if (!refresher.hasFailed) this.answeredAt.set(set, Date.now());
    const answeredAt = this.answeredAt.get(set) ?? 0;
    const isLonely = answeredAt > (refresher.problem?.sinceAt ?? Infinity) && !this.isOld(answeredAt, essential);
    if (isLonely) this.lonely.add(refresher);
    else this.lonely.delete(refresher);
  }

  /** However new it is. */
  of(name: string): Problem | null {
    for (const { set } of this.essentials) for (const { problem } of set.of(name)) if (problem) return problem;
    return null;
  }

  lasting(names: string[]): LastingProblems {
    const failures = this.essentials
      .filter(({ set }) => set.hasProblem())
      .flatMap((essential) =>
        names.flatMap((deployment) =>
          essential.set.of(deployment).flatMap((read) => {
            if (!read.problem) return [];
            const isOwn = read.failsAlone || !essential.expires || this.lonely.has(read);
            const lasts = this.lasts(read, read.problem, essential, isOwn);
            return [{ deployment, problem: read.problem, failsAlone: read.failsAlone, isOwn, lasts }];
          }),
        ),
      )
      .sort((a, b) => a.problem.sinceAt - b.problem.sinceAt);
    const problem = failures.find(({ isOwn, lasts }) => lasts && !isOwn)?.problem ?? null;
    const own = failures.filter(({ lasts, failsAlone }) => lasts && (failsAlone || !problem));
    const oldest = new Map(own.reverse().map(({ deployment, problem }) => [deployment, { ...problem, deployment }]));
    return {
      problem,
      affected: [...new Set(failures.map(({ deployment }) => deployment))],
      ownProblems: [...oldest.values()],
    };
  }

  /** While the last reading is fresh, verdicts stand on it, and nothing is lost yet. */
  private lasts(
    { value, failsAlone }: Read,
    { kind, sinceAt }: Problem,
    essential: Essential,
    isOwn: boolean,
  ): boolean {
    const isRejected = failsAlone && kind !== 'rate-limited';
    const hasNeverAnswered = isOwn ? isRejected && !value : !this.answeredAt.has(essential.set);
    return hasNeverAnswered || this.isOld(essential.expires && value ? lastSeenAt(value) : sinceAt, essential);
  }

  private isOld(at: number, { intervalMs }: Essential): boolean {
    return Date.now() - at > FRESH_INTERVALS * intervalMs();
  }
}
