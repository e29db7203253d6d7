import type { Coverage, Problem, ProblemKind } from '@/lib/observation';
import type { Discovery } from './discovery';
import { type Failure, toFailure } from './failure';
import { ListWatch, type ListWatchOptions } from './list-watch';
import { pause } from './timing';

interface WatchOptions extends ListWatchOptions {
  /** Without it, a kind is never found absent. */
  discovery?: Discovery;
  /** Also when it fails in a new way. */
  onCoverageChange?(): void;
}

/** How one list, if needed, and one watch request went. */
interface Round {
  listed: boolean;
  /** How long the watch was open. Null if it was never accepted. */
  openMs: number | null;
  failure: Failure | null;
}

const EXPIRED = 410;
/** Discovery and the list disagree for a moment when a CRD comes or goes. */
const CRD_SETBACKS = 4;
const slowProblems: ProblemKind[] = ['credentials', 'forbidden', 'not-found', 'rate-limited'];

/** Lists and watches until it or the API is stopped, retries what fails, and says how well it sees. */
export class Watch {
  coverage: Coverage = 'loading';
  lastGoodAt: number | null = null;
  problem: Problem | null = null;
  /** Rounds in a row that ended early or badly. */
  private setbacks = 0;
  private readonly requests: ListWatch;
  private readonly stopper = new AbortController();
  private readonly signal: AbortSignal;

  constructor(private readonly options: WatchOptions) {
    this.signal = AbortSignal.any([options.api.signal, this.stopper.signal]);
    this.requests = new ListWatch(options, this.signal, () => {
      this.lastGoodAt = Date.now();
    });
  }

  async run(): Promise<void> {
    while (!this.signal.aborted) {
      const round = await this.round();
      if (this.signal.aborted) return;
      const waitMs = await this.conclude(round);
      if (waitMs > 0) await pause(waitMs, this.signal);
    }
  }

  /** What it has put stays. */
  stop(): void {
    this.stopper.abort();
  }

  private async round(): Promise<Round> {
    let listed = false;
    let acceptedAt: number | null = null;
    let failure: Failure | null = null;
    try {
      if (this.requests.mustList) {
        await this.requests.list();
        listed = true;
      }
      await this.requests.watch(() => {
        acceptedAt = performance.now();
        this.report('synced');
      });
    } catch (error) {
      failure = toFailure(error);
    }
    return { listed, openMs: acceptedAt === null ? null : performance.now() - acceptedAt, failure };
  }

  /** Reports what the round means, and returns how long to wait before the next. */
  private async conclude({ listed, openMs, failure }: Round): Promise<number> {
    const { firstRetryMs, quickRetryMs, slowRetryMs } = this.options.timing;
    if (openMs !== null && openMs > 4 * firstRetryMs) this.setbacks = 0;
    if (!failure) return this.backOff(quickRetryMs);

    const expired = failure.status === EXPIRED;
    // A stream whose end is overdue has left us blind already, and the next may be accepted and stay silent too.
    const isOverdue = failure.kind === 'timeout' && failure.status === null;
    const wasCut = openMs !== null && !isOverdue;
    // Servers expire versions and proxies cut streams all day. Only a second miss in a row means that we are blind.
    const isRoutine = (expired && !listed) || ((expired || wasCut) && this.setbacks === 0);
    if (expired || !isRoutine) this.requests.forgetPlace();
    if (isRoutine) return this.backOff(quickRetryMs);

    if ((await this.isUnserved(failure)) && !(await this.isServerStarting()) && !this.signal.aborted) {
      await this.whileAbsent();
      return this.backOff(quickRetryMs);
    }
    const mayBeNewCrd = this.options.resource.custom && failure.status === 404 && this.setbacks < CRD_SETBACKS;
    if (mayBeNewCrd) return this.backOff(quickRetryMs);

    // A restarting server says "forbidden" for a moment, which must not inherit the outage's long wait.
    if (this.problem && this.problem.kind !== failure.kind) this.setbacks = 1;
    this.report('failed', failure);
    const waitMs = this.backOff(listed || slowProblems.includes(failure.kind) ? slowRetryMs : quickRetryMs);
    return Math.max(waitMs, Math.min(failure.retryAfterMs, slowRetryMs));
  }

  /** Counts a setback. The first costs no wait; then it doubles up to `mostMs`, with jitter. */
  private backOff(mostMs: number): number {
    const earlier = this.setbacks++;
    if (earlier === 0) return 0;
    return Math.min(mostMs, this.options.timing.firstRetryMs * 2 ** (earlier - 1)) * (0.5 + Math.random() / 2);
  }

  /** RBAC says 403 even for a kind that does not exist. */
  private async isUnserved({ status }: Failure): Promise<boolean> {
    const { resource, discovery } = this.options;
    if (!resource.custom || !discovery) return false;
    return (status === 403 || status === 404) && discovery.lacks(resource);
  }

  /** Until a server has loaded its CRDs, it can deny them all, which would read as every deployment deleted. */
  private isServerStarting(): Promise<boolean> {
    return this.options.api.checkReady().then(
      () => false,
      ({ status }: Failure) => status === null || status >= 500,
    );
  }

  /** Discovery's answer is shared, so a new CRD is found within seconds at little cost to the server. */
  private async whileAbsent(): Promise<void> {
    const { sink, resource, discovery, timing } = this.options;
    sink.keepOnly(new Set());
    this.setbacks = 1;
    this.report('absent');
    while (!this.signal.aborted && (await discovery?.lacks(resource, timing.quickRetryMs))) {
      this.lastGoodAt = Date.now();
      await pause(timing.quickRetryMs / 3, this.signal);
    }
  }

  private report(coverage: Coverage, failure?: Failure): void {
    const now = Date.now();
    const isNews = coverage !== this.coverage || failure?.kind !== this.problem?.kind;
    this.problem = failure
      ? { kind: failure.kind, detail: failure.message, sinceAt: this.problem?.sinceAt ?? now }
      : null;
    if (!failure) this.lastGoodAt = now;
    this.coverage = coverage;
    if (isNews) this.options.onCoverageChange?.();
  }
}
