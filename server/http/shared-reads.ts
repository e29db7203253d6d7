import { LRUCache } from 'lru-cache';
import type { Dashboard } from '@/lib/api/dashboard';
import { iso, SECOND } from '@/lib/format/time';
import { type DeploymentRef, refKey } from '@/lib/observation/ref';

const SHARED_MS = 2 * SECOND;

/**
 * Viewers of one link read a deployment's history once between them, for its pages, charts and reports. That history
 * changes with its verdict, so a new verdict ends the sharing. This goes below `restrictDashboard`.
 */
export function shareReads(whole: Dashboard): Dashboard {
  const reads = new LRUCache<string, Promise<unknown>>({ max: 20, ttl: SHARED_MS, ttlAutopurge: true });

  function shared<Result>(ref: DeploymentRef, what: string, read: () => Promise<Result>): Promise<Result> {
    const verdict = whole.verdict(ref);
    const key = JSON.stringify([refKey(ref), what, verdict?.assessedAt, whole.status().historyProblem]);
    const known = reads.get(key) as Promise<Result> | undefined;
    if (known) return known;
    const reading = read();
    reads.set(key, reading);
    reading.catch(() => reads.delete(key));
    return reading;
  }

  return {
    ...whole,
    timeline: (ref) => shared(ref, 'timeline', () => whole.timeline(ref)),
    deploymentAt: (ref, at) => shared(ref, `at ${at}`, () => whole.deploymentAt(ref, at)),
    async samples(ref, from, to) {
      // Nothing has been measured since the verdict, so all later ends give the same samples.
      const end = Math.min(to, Math.max(from, Date.parse(whole.verdict(ref)?.assessedAt ?? '') || to));
      const samples = await shared(ref, `samples ${from} ${end}`, () => whole.samples(ref, from, to));
      return samples && { ...samples, to: iso(to) };
    },
  };
}
