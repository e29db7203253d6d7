import { expect, onTestFinished, vi } from 'vitest';
import type { Coverage } from '@/lib/observation';
import type { UserEntry } from '../kubeconfig-file';
import type { Timing } from '../timing';
import { WatchedCluster } from '../watched-cluster';
import { FakeApi, type Manifest } from './fake-api';

const quick: Timing = {
  watchMs: 600_000,
  eventWatchMs: 600_000,
  answerMs: 20_000,
  readMs: 20_000,
  firstRetryMs: 20,
  quickRetryMs: 100,
  slowRetryMs: 200,
};

export interface Watching {
  source: WatchedCluster;
  /** The name in each call of `onChange`. */
  changed: string[];
  /** Every coverage of WorkerDeployments that a listener saw. */
  coverages: Set<Coverage>;
}

interface Options {
  namespaces?: string[];
  /** The context's namespace. */
  home?: string;
  timing?: Partial<Timing>;
  user?: UserEntry;
}

export async function until(check: () => unknown): Promise<void> {
  await vi.waitFor(check, { timeout: 30_000, interval: 10 });
}

/** Deadlines then pass when the test says so, however slow the machine. Retries still wait in real time. */
export function controlDeadlines(): void {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => void vi.useRealTimers());
}

/** With `controlDeadlines`: long enough for every open request to be overdue, though a stall extends it. */
export function passDeadlines(): void {
  vi.advanceTimersByTime(2 * (quick.watchMs + quick.answerMs));
}

export async function startApi(...objects: Manifest[]): Promise<FakeApi> {
  const api = new FakeApi();
  api.put(...objects);
  await api.start();
  onTestFinished(() => api.stop());
  return api;
}

/** Resolves once no watch is loading and the first changes have been told. */
export async function watch(
  api: FakeApi,
  { namespaces = [], home, timing, user = {} }: Options = {},
): Promise<Watching> {
  const target = { name: 'test', context: 'test', namespace: home ?? null, server: api.url, cluster: {}, user };
  const source = new WatchedCluster(target, namespaces, ['team'], { ...quick, ...timing });
  const watching: Watching = { source, changed: [], coverages: new Set() };
  onTestFinished(() => source.stop());
  source.start((namespace, name) => {
    watching.changed.push(name);
    watching.coverages.add(source.facts(namespace, name).coverage.workerDeployments);
  });
  await until(() => expect(source.watches().map(({ coverage }) => coverage)).not.toContain('loading'));
  await new Promise((resolve) => setImmediate(resolve));
  watching.changed.length = 0;
  watching.coverages.clear();
  return watching;
}
