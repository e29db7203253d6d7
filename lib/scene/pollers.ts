import { SECOND } from '../format/time';
import type { Heartbeat, Poller, QueueReading } from '../observation';
import { type DeploymentRef, temporalName } from '../observation/ref';
import type { Settings } from '../settings/settings';
import type { PodMemory } from './memory';
import type { Context } from './scene';

export interface JudgedPoller extends Poller {
  state: 'live' | 'stale' | 'ghost';
  pod: string | null;
  lastPollAt: number;
}

interface Host {
  name: string;
  hostname: string | null;
}

/** Whether a poller or a heartbeat carries this deployment's name and this build ID. */
export function isOfVersion(
  worker: Pick<Poller, 'deploymentName' | 'buildId'>,
  ref: DeploymentRef,
  buildId: string,
): boolean {
  return worker.buildId === buildId && worker.deploymentName === temporalName(ref);
}

/** SDKs default to `pid@host`; a custom identity often embeds the pod's name. */
export function identityNames(identity: string, pod: Host): boolean {
  const { hostname } = pod;
  const mayBeHost = hostname !== null && identity.includes(hostname);
  if (mayBeHost && identity.split('@').some((part) => part.split('.')[0] === hostname)) return true;
  const start = identity.indexOf(pod.name);
  const before = identity.charAt(start - 1);
  return start >= 0 && !/[a-z0-9]/.test(before + identity.charAt(start + pod.name.length));
}

export function heartbeatNames(heartbeat: Heartbeat, pod: Host): boolean {
  return (pod.hostname !== null && heartbeat.host === pod.hostname) || identityNames(heartbeat.identity, pod);
}

/** Whether the next heartbeat should have come by the time that this one was read. */
export function isOverdue({ beatAt, readAt }: Heartbeat, listedAt: number, { pollerTimeoutMs }: Settings): boolean {
  return (readAt ?? listedAt) - beatAt > pollerTimeoutMs;
}

/** Temporal's timestamp, held between the two readings that bracket the poll, because its clock may differ from ours. */
export function lastPollOf({ polledAt, firstReadAt, priorReadAt }: Poller, lagMs: number): number {
  return Math.min(Math.max(polledAt + lagMs, priorReadAt ?? 0), firstReadAt);
}

/**
 * How far Temporal's clock is known to be behind ours. Each poll that we bracketed bounds it, and it is remembered,
 * because after a restart of either side no poller has been seen to advance.
 */
export function trackClockLag(queues: QueueReading[], knownMs: number): number {
  const bounds = queues
    .flatMap(({ pollers }) => pollers)
    .flatMap(({ polledAt, firstReadAt, priorReadAt }) =>
      priorReadAt === null ? [] : [{ least: priorReadAt - polledAt, most: firstReadAt - polledAt }],
    );
  const least = bounds.reduce((lagMs, bound) => Math.max(lagMs, bound.least), knownMs);
  return Math.max(
    0,
    bounds.reduce((lagMs, bound) => Math.min(lagMs, bound.most), least),
  );
}

/** Whether something that happened at `at` came from a worker container that has since stopped. */
export function predatesStop(at: number, { stop, startedAt }: PodMemory): boolean {
  if (!stop) return false;
  // Kubernetes cuts times to the second, so the stop may be up to a second later than it says.
  return startedAt === null || at < Math.max(startedAt, stop.at + SECOND);
}

function isGhostOf({ polledAt, firstReadAt, priorReadAt }: Poller, pod: PodMemory): boolean {
  if (!pod.stop || (priorReadAt ?? 0) > pod.stop.seenAt) return false;
  // A poll that we watched for is no later than the reading that showed it, however far ahead Temporal's clock is.
  const wasWatched = priorReadAt !== null || firstReadAt <= pod.stop.seenAt;
  return predatesStop(wasWatched ? Math.min(polledAt, firstReadAt) : polledAt, pod);
}

/** A ghost is a poller that Temporal still lists, though the container that it names has stopped since its poll. */
export function judgePoller(
  poller: Poller,
  pods: PodMemory[],
  readAt: number,
  { settings, clockLagMs }: Context,
): JudgedPoller {
  const named = pods.filter((pod) => identityNames(poller.identity, pod));
  const lastPollAt = lastPollOf(poller, clockLagMs);
  const byAge = readAt - lastPollAt <= settings.pollerTimeoutMs ? 'live' : 'stale';
  return {
    state: named.length > 0 && named.every((pod) => isGhostOf(poller, pod)) ? 'ghost' : byAge,
    pod: named[0]?.name ?? null,
    lastPollAt,
    ...poller,
  };
}

/** How far Temporal's clock is ahead of ours, at least, by the polls that this reading is the first to show. */
export function clockOffset(pollers: Poller[], readAt: number, answeredAt: number): number | null {
  const advanced = pollers.find((poller) => poller.firstReadAt === readAt && poller.priorReadAt !== null);
  if (!advanced) return null;
  return advanced.polledAt - Math.min(Math.max(advanced.polledAt, advanced.priorReadAt ?? 0), answeredAt);
}
