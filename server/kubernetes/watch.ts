import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import type { Coverage, Problem, ProblemKind } from '@/lib/observation';
import { SECOND } from '@/lib/time';
import { type Api, decode, type Query } from './api';
import { Discovery } from './discovery';
import { type Failure, statusFailure, toFailure } from './failure';
import { collectionPath, type Resource } from './resources';

export interface Timing {
  /** The longest that we ask the server to keep a watch open. */
  watchMs: number;
  /** For a watch to be accepted, and for its end to arrive once due. */
  answerMs: number;
  /** For the answer to a list or a single read. */
  readMs: number;
  firstRetryMs: number;
  /** The longest wait while the server is away. */
  quickRetryMs: number;
  /** The longest wait for what takes a person to mend, or costs the server a list. */
  slowRetryMs: number;
}

export const defaultTiming: Timing = {
  watchMs: 40 * SECOND,
  answerMs: 10 * SECOND,
  readMs: 20 * SECOND,
  firstRetryMs: 250,
  quickRetryMs: 3 * SECOND,
  slowRetryMs: 30 * SECOND,
};

/** Where a watch puts what it sees. `put` returns the object's key, or null if it has no identity. */
export interface Sink {
  put(object: unknown): string | null;
  remove(object: unknown): void;
  /** Drops all that this watch has put, but for these keys. */
  keepOnly(keys: Set<string>): void;
  /** Also when it fails in a new way. */
  coverageChanged(): void;
}

const PAGE_SIZE = 250;
const slowProblems: ProblemKind[] = ['credentials', 'forbidden', 'not-found', 'rate-limited'];

const page = z.object({
  metadata: z.object({ resourceVersion: z.string(), continue: z.string().nullish() }),
  items: z.array(z.unknown()).nullable(),
});
const watchEvent = z.object({ type: z.string(), object: z.unknown() });
const versioned = z.object({ metadata: z.object({ resourceVersion: z.string() }) });
const status = z.object({ code: z.number(), message: z.string().optional() }).catch({ code: 500 });

/** Lists, then watches, until it or the API is stopped. */
export class Watch {
  coverage: Coverage = 'loading';
  lastGoodAt: number | null = null;
  problem: Problem | null = null;
  /** Where to resume. Null when we must list. */
  private resourceVersion: string | null = null;
  /** Rounds in a row that ended early or badly. */
  private setbacks = 0;
  private readonly path: string;
  private readonly selectors: Query;
  private readonly stopper = new AbortController();
  private readonly signal: AbortSignal;

  constructor(
    private readonly api: Api,
    private readonly resource: Resource,
    scope: { namespace: string | null; fieldSelector: string | undefined },
    private readonly sink: Sink,
    private readonly timing: Timing,
    private readonly discovery = new Discovery(api),
  ) {
    this.signal = AbortSignal.any([api.signal, this.stopper.signal]);
    this.path = collectionPath(resource, scope.namespace);
    this.selectors = { labelSelector: resource.labelSelector, fieldSelector: scope.fieldSelector };
  }

  async run(): Promise<void> {
    while (!this.signal.aborted) {
      const waitMs = await this.round();
      if (waitMs > 0) await this.pause(waitMs);
    }
  }

  /** What it has put stays. */
  stop(): void {
    this.stopper.abort();
  }

  /** One list if needed, and one watch request. Returns how long to wait before the next. */
  private async round(): Promise<number> {
    const { quickRetryMs, slowRetryMs } = this.timing;
    let listed = false;
    let acceptedAt: number | null = null;
    let failure: Failure | null = null;
    try {
      if (this.resourceVersion === null) {
        await this.list();
        listed = true;
      }
      await this.follow(() => {
        acceptedAt = performance.now();
        this.report('synced');
      });
    } catch (error) {
      failure = toFailure(error);
    }
    if (this.signal.aborted) return 0;
    if (acceptedAt !== null && performance.now() - acceptedAt > 4 * this.timing.firstRetryMs) this.setbacks = 0;
    if (!failure) return this.backOff(quickRetryMs);

    // Servers expire versions and proxies cut streams all day. Only a second miss in a row means that we are blind.
    const expired = failure.status === 410;
    // A stream whose end is overdue has left us blind already, and the next may be accepted and stay silent too.
    const wasCut = acceptedAt !== null && !(failure.kind === 'timeout' && failure.status === null);
    const routine = (expired && !listed) || ((expired || wasCut) && this.setbacks === 0);
    if (expired || !routine) this.resourceVersion = null;
    if (routine) return this.backOff(quickRetryMs);

    if ((await this.isUnserved(failure)) && !(await this.isServerStarting()) && !this.signal.aborted) {
      this.sink.keepOnly(new Set());
      this.setbacks = 1;
      this.report('absent');
      await this.untilServed();
      return this.backOff(quickRetryMs);
    }
    // Discovery and the list disagree for a moment when a CRD comes or goes.
    if (this.resource.custom && failure.status === 404 && this.setbacks < 4) return this.backOff(quickRetryMs);
    // A restarting server says "forbidden" for a moment, which must not inherit the outage's long wait.
    if (this.problem && this.problem.kind !== failure.kind) this.setbacks = 1;
    this.report('failed', failure);
    const waitMs = this.backOff(listed || slowProblems.includes(failure.kind) ? slowRetryMs : quickRetryMs);
    return Math.max(waitMs, Math.min(failure.retryAfterMs, slowRetryMs));
  }

  private backOff(mostMs: number): number {
    const earlier = this.setbacks++;
    if (earlier === 0) return 0;
    return Math.min(mostMs, this.timing.firstRetryMs * 2 ** (earlier - 1)) * (0.5 + Math.random() / 2);
  }

  private async list(): Promise<void> {
    const seen = new Set<string>();
    let next: string | undefined;
    let resourceVersion: string;
    do {
      const query = { ...this.selectors, limit: String(PAGE_SIZE), continue: next };
      const { metadata, items } = await this.api.get(page, this.path, query);
      this.signal.throwIfAborted();
      for (const item of items ?? []) seen.add(this.sink.put(item) ?? '');
      next = metadata.continue ?? undefined;
      resourceVersion = metadata.resourceVersion;
    } while (next);
    this.sink.keepOnly(seen);
    this.resourceVersion = resourceVersion;
    this.lastGoodAt = Date.now();
  }

  private follow(onAccepted: () => void): Promise<void> {
    const { watchMs, answerMs } = this.timing;
    // A quiet watch and a dead connection look alike, so we ask for an end and expect it on time.
    const seconds = Math.ceil((watchMs * (0.7 + 0.3 * Math.random())) / SECOND);
    const query = {
      ...this.selectors,
      watch: 'true',
      allowWatchBookmarks: 'true',
      resourceVersion: this.resourceVersion ?? undefined,
      timeoutSeconds: String(seconds),
    };
    return this.api.read(this.path, query, { answerMs, totalMs: seconds * SECOND + answerMs }, async (response) => {
      this.signal.throwIfAborted();
      onAccepted();
      let rest = '';
      for await (const chunk of response.setEncoding('utf8')) {
        this.signal.throwIfAborted();
        const lines = `${rest}${chunk}`.split('\n');
        rest = lines.pop() ?? '';
        for (const line of lines) if (line.trim()) this.apply(decode(watchEvent, line));
      }
    });
  }

  private apply({ type, object }: z.infer<typeof watchEvent>): void {
    if (type === 'ERROR') {
      const { code, message } = status.parse(object);
      throw statusFailure(code, message);
    }
    if (type === 'ADDED' || type === 'MODIFIED') this.sink.put(object);
    if (type === 'DELETED') this.sink.remove(object);
    this.resourceVersion = versioned.safeParse(object).data?.metadata.resourceVersion ?? this.resourceVersion;
    this.lastGoodAt = Date.now();
  }

  /** RBAC says 403 even for a kind that does not exist. */
  private async isUnserved({ status }: Failure): Promise<boolean> {
    return this.resource.custom === true && (status === 403 || status === 404) && this.discovery.lacks(this.resource);
  }

  /** Discovery's answer is shared, so a new CRD is found within seconds at little cost to the server. */
  private async untilServed(): Promise<void> {
    const { quickRetryMs } = this.timing;
    while (!this.signal.aborted && (await this.discovery.lacks(this.resource, quickRetryMs))) {
      this.lastGoodAt = Date.now();
      await this.pause(quickRetryMs / 3);
    }
  }

  private pause(ms: number): Promise<void> {
    return sleep(ms, undefined, { signal: this.signal }).catch(() => {});
  }

  /** Until a server has loaded its CRDs, it can deny them all, which would read as every deployment deleted. */
  private isServerStarting(): Promise<boolean> {
    const deadlines = { answerMs: this.timing.readMs, totalMs: this.timing.readMs };
    return this.api
      .read('/readyz', {}, deadlines, async () => false)
      .catch(({ status }: Failure) => status === null || status >= 500);
  }

  private report(coverage: Coverage, failure?: Failure): void {
    const now = Date.now();
    const isNews = coverage !== this.coverage || failure?.kind !== this.problem?.kind;
    this.problem = failure
      ? { kind: failure.kind, detail: failure.message, sinceAt: this.problem?.sinceAt ?? now }
      : null;
    if (!failure) this.lastGoodAt = now;
    this.coverage = coverage;
    if (isNews) this.sink.coverageChanged();
  }
}
