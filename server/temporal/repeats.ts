import { isDeepStrictEqual } from 'node:util';
import type { Heartbeat, Poller, QueueReading, Reading, RoutingReading } from '@/lib/observation';

export function repeatsReading<T extends Reading>(before: T, after: T): boolean {
  return isDeepStrictEqual({ ...before, readAt: 0 }, { ...after, readAt: 0 });
}

export function repeatsRouting(before: RoutingReading, after: RoutingReading): boolean {
  return repeatsReading({ ...before, confirmedAt: 0 }, { ...after, confirmedAt: 0 });
}

function haveSameMembers(before: string[], after: string[]): boolean {
  const known = new Set(before);
  return before.length === after.length && after.every((each) => known.has(each));
}

function pollerKey({ deploymentName, buildId, identity }: Poller): string {
  return `${deploymentName}:${buildId}:${identity}`;
}

/** The same routing and pollers, all of which have polled within `recentMs`, and no task waits. */
export function repeatsQueue(before: QueueReading, after: QueueReading, recentMs: number): boolean {
  const isCalm = ({ readAt, backlog, pollers, unansweredAt }: QueueReading): boolean =>
    backlog?.count === 0 &&
    unansweredAt === undefined &&
    pollers.every(({ polledAt, firstReadAt, priorReadAt }) => {
      const earliestAt = Math.min(Math.max(polledAt, priorReadAt ?? 0), firstReadAt);
      return readAt - earliestAt <= recentMs;
    });
  const keys = ({ pollers }: QueueReading): string[] => pollers.map(pollerKey);
  const isRoutedAlike = isDeepStrictEqual(before.routing, after.routing);
  return isRoutedAlike && isCalm(before) && isCalm(after) && haveSameMembers(keys(before), keys(after));
}

/** The same workers, and each has a free slot of every type. */
export function repeatsHeartbeats(before: Heartbeat[], after: Heartbeat[]): boolean {
  const keys = (beats: Heartbeat[]): string[] =>
    beats.map(({ buildId, taskQueue, identity }) => `${buildId}:${taskQueue}:${identity}`);
  const haveRoom = [...before, ...after].every(({ slots }) => slots.every(({ free }) => free > 0));
  return haveRoom && haveSameMembers(keys(before), keys(after));
}
