import type { Coverage, WatchStatus } from '@/lib/observation';

type Status = Pick<WatchStatus, 'coverage' | 'lastGoodAt' | 'problem'>;

const worstFirst: Coverage[] = ['failed', 'loading', 'absent'];

/** Several watches as one, which is only as good as the worst of them. */
export function jointStatus(watches: Status[]): Status {
  const times = watches.map(({ lastGoodAt }) => lastGoodAt ?? 0);
  return {
    coverage: worstFirst.find((coverage) => watches.some((watch) => watch.coverage === coverage)) ?? 'synced',
    lastGoodAt: (times.length > 0 && Math.min(...times)) || null,
    problem: watches.find(({ problem }) => problem)?.problem ?? null,
  };
}
