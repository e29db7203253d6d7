import type { Heartbeat, Poller } from '../observation';
import { SECOND } from '../time';
import type { PodMemory } from './memory';

export interface JudgedPoller {
  identity: string;
  state: 'live' | 'stale' | 'ghost';
  pod: string | null;
  lastPollAt: number;
}

interface Host {
  name: string;
  hostname: string | null;
}

/** SDKs default to `pid@host`; a custom identity often embeds the pod's name. */
export function identityNames(identity: string, pod: Host): boolean {
  if (identity.split('@').some((part) => part.split('.')[0] === pod.hostname)) return true;
  const start = identity.indexOf(pod.name);
  const before = identity.charAt(start - 1);
  return start >= 0 && !/[a-z0-9]/.test(before + identity.charAt(start + pod.name.length));
}

export function heartbeatNames(heartbeat: Heartbeat, pod: Host): boolean {
  return (pod.hostname !== null && heartbeat.host === pod.hostname) || identityNames(heartbeat.identity, pod);
}

/** Temporal's timestamp, held between the two readings that bracket the poll, because its clock may differ from ours. */
export function lastPollOf({ polledAt, firstReadAt, priorReadAt }: Poller): number {
  return Math.min(Math.max(polledAt, priorReadAt ?? polledAt), firstReadAt);
}

/** Whether something that happened at `at` came from a worker container that has since stopped. */
export function predatesStop(at: number, { stop, startedAt }: PodMemory): boolean {
  if (!stop) return false;
  // Kubernetes cuts times to the second, so the stop may be up to a second later than it says.
  return startedAt === null || at < Math.max(startedAt, stop.at + SECOND);
}

function isGhostOf(poller: Poller, pod: PodMemory): boolean {
  const advancedSinceStop = pod.stop !== null && poller.priorReadAt !== null && poller.priorReadAt > pod.stop.seenAt;
  return predatesStop(poller.polledAt, pod) && !advancedSinceStop;
}

export function judgePoller(poller: Poller, pods: PodMemory[], readAt: number, timeoutMs: number): JudgedPoller {
  const named = pods.filter((pod) => identityNames(poller.identity, pod));
  const lastPollAt = lastPollOf(poller);
  const byAge = readAt - lastPollAt <= timeoutMs ? 'live' : 'stale';
  return {
    identity: poller.identity,
    state: named.length > 0 && named.every((pod) => isGhostOf(poller, pod)) ? 'ghost' : byAge,
    pod: named[0]?.name ?? null,
    lastPollAt,
  };
}

type ListedPoller = Omit<Poller, 'firstReadAt' | 'priorReadAt'>;

/** Stamps a fresh list of pollers with when each timestamp was first seen. */
export function trackAdvances(
  listed: ListedPoller[],
  readAt: number,
  previous: { readAt: number; pollers: Poller[] } | null,
): Poller[] {
  const keyOf = (poller: ListedPoller): string => `${poller.deploymentName}:${poller.buildId}:${poller.identity}`;
  const known = new Map(previous?.pollers.map((poller) => [keyOf(poller), poller]));
  return listed.map((poller) => {
    const before = known.get(keyOf(poller));
    if (before?.polledAt === poller.polledAt) return before;
    const advanced = previous && before && poller.polledAt > before.polledAt;
    return { ...poller, firstReadAt: readAt, priorReadAt: advanced ? previous.readAt : null };
  });
}

/** How far Temporal's clock is ahead of ours, at least, by the polls that this reading is the first to show. */
export function clockOffset(pollers: Poller[], readAt: number, answeredAt: number): number | null {
  const advanced = pollers.find((poller) => poller.firstReadAt === readAt && poller.priorReadAt !== null);
  if (!advanced) return null;
  return advanced.polledAt - Math.min(Math.max(advanced.polledAt, advanced.priorReadAt ?? 0), answeredAt);
}
