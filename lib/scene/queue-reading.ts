import { MINUTE } from '../format/time';
import type { Poller, QueueReading } from '../observation';
import { hasUnansweredCalls } from './uptake';

/** Temporal's default. */
const POLLER_MEMORY_MS = 5 * MINUTE;

export type ListedPoller = Omit<Poller, 'firstReadAt' | 'priorReadAt'>;

/** What Temporal has just said of a queue. `partitions` is there if `pollers` has those of every partition. */
type Answer = Omit<QueueReading, 'pollers' | 'steadyAt' | 'emptyAt' | 'dispatchedAt' | 'unansweredAt'> & {
  pollers: ListedPoller[];
};

function keyOf({ deploymentName, buildId, identity }: ListedPoller): string {
  return `${deploymentName}:${buildId}:${identity}`;
}

/** Each worker's newest poll on any partition, stamped with when it was first seen. */
function trackAdvances({ pollers, partitions, readAt }: Answer, previous: QueueReading | null): Poller[] {
  const known = new Map(previous?.pollers.map((poller) => [keyOf(poller), poller]));
  // A poll that only another partition showed stands until they are read again.
  const kept = partitions
    ? []
    : [...known.values()].filter(({ offRoot, firstReadAt }) => offRoot && readAt - firstReadAt < POLLER_MEMORY_MS);
  const newest = new Map<string, ListedPoller>();
  for (const poller of [...pollers, ...kept]) {
    if (poller.polledAt > (newest.get(keyOf(poller))?.polledAt ?? -Infinity)) newest.set(keyOf(poller), poller);
  }
  return [...newest].map(([key, poller]) => {
    const before = known.get(key);
    if (before?.polledAt === poller.polledAt) return before;
    // Only a reading of the same partition proves that the poll had not happened yet.
    const lookedAt = poller.offRoot ? previous?.partitions?.readAt : previous?.readAt;
    const hasAdvanced = before !== undefined && poller.polledAt > before.polledAt;
    const priorReadAt = hasAdvanced ? Math.max(lookedAt ?? 0, before.priorReadAt ?? 0) || null : null;
    return { firstReadAt: readAt, priorReadAt, ...poller };
  });
}

/** Adds to an answer what only the readings before it can tell. */
export function nextQueueReading(answer: Answer, previous: QueueReading | null, afterFailure: boolean): QueueReading {
  const { readAt, backlog } = answer;
  const unbroken = afterFailure ? null : previous;
  const partitions = answer.partitions ?? previous?.partitions;
  const dispatchedAt = (backlog?.dispatchRate ?? 0) > 0 ? readAt : previous?.dispatchedAt;
  return {
    emptyAt: backlog?.count === 0 ? readAt : (previous?.emptyAt ?? null),
    steadyAt: unbroken?.steadyAt ?? readAt,
    ...answer,
    pollers: trackAdvances(answer, previous),
    ...(partitions && { partitions }),
    ...(dispatchedAt !== undefined && { dispatchedAt }),
    ...(hasUnansweredCalls(answer, backlog) && { unansweredAt: unbroken?.unansweredAt ?? readAt }),
  };
}
