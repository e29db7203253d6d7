import { nearest } from '../format/nearest';
import type { Poller, QueueReading, QueueRouting, VersionRef } from '../observation';
import { isPodQueueName } from './pod-queue-names';
import { lastPollOf } from './pollers';

/** Who gets a share of a queue's tasks, in percent. A null version stands for unversioned workers. */
export interface Receiver {
  version: VersionRef | null;
  share: number;
}

export function receiversOf({ current, ramping, rampPercentage }: QueueRouting): Receiver[] {
  const rest = Math.round((100 - rampPercentage) * 100) / 100;
  return [
    { version: current, share: rest },
    { version: ramping, share: rampPercentage },
  ].filter(({ share }) => share > 0);
}

export interface PollerTimeout {
  pollerTimeoutMs: number;
  /** How far Temporal's clock is behind ours. */
  clockLagMs: number;
}

export function pollsAs({ deploymentName, buildId }: Poller, version: VersionRef | null): boolean {
  return deploymentName === (version?.deploymentName ?? null) && buildId === (version?.buildId ?? null);
}

export function livePollers({ readAt, pollers }: QueueReading, timeout: PollerTimeout): Poller[] {
  return pollers.filter((poller) => readAt - lastPollOf(poller, timeout.clockLagMs) <= timeout.pollerTimeoutMs);
}

/** Those to whom the queue is routed, and who do not poll it. None where the server does not tell its routing. */
export function absentReceivers(reading: QueueReading, timeout: PollerTimeout): Receiver[] {
  const live = livePollers(reading, timeout);
  const receivers = reading.routing ? receiversOf(reading.routing) : [];
  return receivers.filter(({ version }) => !live.some((poller) => pollsAs(poller, version)));
}

/**
 * Signs that a worker takes the queue's tasks though it shows no recent poll: one with every slot in use stops polling,
 * and the list has only one partition's pollers. `sibling` is the workflow queue of the same name.
 */
export function maybeBusy(reading: QueueReading, sibling: QueueReading | null, timeout: PollerTimeout): boolean {
  const alive = sibling ? livePollers(sibling, timeout) : [];
  return absentReceivers(reading, timeout).every(({ version }) => alive.some((poller) => pollsAs(poller, version)));
}

/** The controller names a deployment `namespace/name` in Temporal. Whoever watches that one judges its workers. */
function isManaged({ version }: Receiver): boolean {
  return version?.deploymentName.includes('/') ?? false;
}

/** Tasks wait on a queue that no WorkerDeployment answers for, and nobody to whom they are routed takes any. */
export function isUnserved(reading: QueueReading, sibling: QueueReading | null, timeout: PollerTimeout): boolean {
  const { backlog } = reading;
  if (!backlog?.count || backlog.dispatchRate > 0 || maybeBusy(reading, sibling, timeout)) return false;
  return !absentReceivers(reading, timeout).every(isManaged);
}

const LEAST_LIKENESS = 0.5;
const MOST_EXTRA_LETTERS = 2;

/** The known queue of which this name looks like a misspelling, rather than a relative such as `orders-gpu`. */
export function likelyMeant(name: string, known: string[]): string | null {
  if (isPodQueueName(name)) return null;
  const alike = known.filter((each) => each !== name && Math.abs(each.length - name.length) <= MOST_EXTRA_LETTERS);
  return nearest(name, alike, String, LEAST_LIKENESS)[0] ?? null;
}
