import type { PlatformReading } from '@/lib/observation';
import type { Api } from '../api';
import { servedPlurals } from '../discovery';
import { type Failure, toFailure } from '../failure';
import { resourceName, resources } from '../resources';
import { pause, type Timing } from '../timing';

/** Which `temporal.io` resources the cluster serves. Every account may ask, but it cannot be watched. */
export class ServedKinds {
  reading: PlatformReading<string> = { coverage: 'loading', lastGoodAt: null, problem: null, items: [] };
  /** An answer counts only if there was no doubt while it was on its way. */
  private doubts = 0;
  private wake = new AbortController();

  constructor(
    private readonly api: Api,
    private readonly intervalMs: number,
    private readonly timing: Timing,
  ) {}

  async run(): Promise<void> {
    const { signal } = this.api;
    signal.addEventListener('abort', () => this.wake.abort());
    while (!signal.aborted) {
      this.wake = new AbortController();
      await this.read();
      await pause(this.intervalMs, this.wake.signal);
    }
  }

  /** Withholds the last answer until there is a newer one. */
  doubt(): void {
    this.doubts++;
    if (this.reading.coverage === 'synced') this.reading = { ...this.reading, coverage: 'loading' };
    this.wake.abort();
  }

  private async read(): Promise<void> {
    const { doubts, reading } = this;
    try {
      let items = await this.list();
      const isLoss = reading.lastGoodAt === null || reading.items.some((name) => !items.includes(name));
      if (isLoss) items = await this.confirm();
      if (doubts === this.doubts) this.reading = { coverage: 'synced', lastGoodAt: Date.now(), problem: null, items };
    } catch (error) {
      const { kind, message } = toFailure(error);
      const problem = { kind, detail: message, sinceAt: reading.problem?.sinceAt ?? Date.now() };
      this.reading = { ...reading, coverage: 'failed', problem };
    }
  }

  /** A server that is starting denies its CRDs, and lists them a moment after it turns ready. */
  private async confirm(): Promise<string[]> {
    await this.api.checkReady().catch((failure: Failure) => {
      if (failure.status !== 403) throw failure;
    });
    await pause(4 * this.timing.firstRetryMs, this.api.signal);
    return this.list();
  }

  private async list(): Promise<string[]> {
    const { workerDeployments: sibling } = resources;
    const plurals = (await servedPlurals(this.api, sibling)) ?? [];
    return plurals.map((plural) => resourceName({ ...sibling, plural })).sort();
  }
}
