import { HOUR, MINUTE, SECOND } from '../format/time';
import type { Counters, Heartbeat } from '../observation';
import type { Ledger } from './memory-schema';

/** A worker that Temporal forgets in a restart must not be counted from zero again. */
const WORKER_MEMORY_MS = 10 * MINUTE;

const none: Counters = { workflowTasks: { processed: 0, failed: 0 }, activities: { processed: 0, failed: 0 } };

function combine(a: Counters, b: Counters, sign: 1 | -1): Counters {
  const of = (kind: keyof Counters): Counters[keyof Counters] => ({
    processed: Math.max(0, a[kind].processed + sign * b[kind].processed),
    failed: Math.max(0, a[kind].failed + sign * b[kind].failed),
  });
  return { workflowTasks: of('workflowTasks'), activities: of('activities') };
}

function isEmpty({ workflowTasks, activities }: Counters): boolean {
  return workflowTasks.processed + workflowTasks.failed + activities.processed + activities.failed === 0;
}

/** Coarser with age, but never across `keepApartAt`. */
function compact(entries: Ledger['entries'], keepApartAt: number, now: number): Ledger['entries'] {
  const slots = new Map<string, Ledger['entries'][number]>();
  for (const { at, counters } of entries.toSorted((a, b) => a.at - b.at)) {
    const sizeMs = now - at < 5 * MINUTE ? 10 * SECOND : now - at < 2 * HOUR ? 10 * MINUTE : Infinity;
    const slot = `${at < keepApartAt} ${sizeMs} ${Math.floor(at / sizeMs)}`;
    const known = slots.get(slot);
    slots.set(slot, { at: known?.at ?? at, counters: known ? combine(known.counters, counters, 1) : counters });
  }
  return [...slots.values()];
}

/** Books what the heartbeats add. `activeAt` is when the build first had traffic, and `sinceAt` when a comparison began. */
export function book(ledger: Ledger, beats: Heartbeat[], activeAt: number, sinceAt: number, now: number): Ledger {
  const workers = new Map(ledger.workers.map((worker) => [worker.key, worker]));
  const added: Ledger['entries'] = [];
  for (const { identity, host, taskQueue, beatAt, counters } of beats) {
    if (!counters) continue;
    const { startedAt, total, lastInterval } = counters;
    const key = `${identity} ${host} ${taskQueue} ${startedAt}`;
    const known = workers.get(key);
    if (known && known.beatAt >= beatAt) continue;
    const news = combine(total, known?.total ?? none, -1);
    // What we missed before the last interval may be as old as the worker.
    const missed = combine(news, lastInterval, -1);
    const missedAt = Math.min(beatAt, Math.max(known?.beatAt ?? startedAt, activeAt));
    added.push({ at: missedAt, counters: missed }, { at: beatAt, counters: combine(news, missed, -1) });
    workers.set(key, { key, beatAt, total });
  }
  if (added.length === 0) return ledger;
  return {
    buildId: ledger.buildId,
    workers: [...workers.values()].filter(({ beatAt }) => now - beatAt < WORKER_MEMORY_MS),
    entries: compact([...ledger.entries, ...added.filter(({ counters }) => !isEmpty(counters))], sinceAt, now),
  };
}

export function attemptsIn(ledgers: Ledger[], fromAt: number, untilAt = Infinity): Counters {
  return ledgers
    .flatMap(({ entries }) => entries.filter(({ at }) => at >= fromAt && at < untilAt))
    .reduce((sum, { counters }) => combine(sum, counters, 1), none);
}
