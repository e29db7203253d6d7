import { type Container, type Heartbeat, queueKey } from '../observation';
import { isSessionQueue } from '../scene/life';
import { hasRecovered } from '../scene/pods';
import { heartbeatNames, isOfVersion, isOverdue, predatesStop } from '../scene/pollers';
import { RATE_LAG_MS } from '../scene/uptake';
import type { PodView, PollerView, TaskQueueView, VersionView } from '../views';
import { type DeploymentSnapshot, isSameWorker, type OwnReadings } from './snapshot';

type OwnSnapshot = DeploymentSnapshot & { own: OwnReadings };

/** Between two crashes a pod looks well, and its status holds only the last exit. */
export function isSound({ own, view }: DeploymentSnapshot, { name, failing }: PodView): boolean {
  if (!own) return !failing;
  const { observation, settings } = own;
  const pod = observation.kubernetes.pods.find((each) => each.name === name);
  const workers = own.memory.pods.find((each) => each.name === name)?.workers;
  const mayBeLooping = (container: Container): boolean =>
    workers?.includes(container.name) !== false &&
    container.restarts >= 2 &&
    (container.previousExit?.code ?? 0) !== 0 &&
    !hasRecovered(container, settings.startupGraceMs, Date.parse(view.assessedAt));
  return pod !== undefined && !failing && !pod.terminating && !pod.containers.some(mayBeLooping);
}

/**
 * Temporal lists a dead worker for minutes, and a command, unlike the dashboard, never saw the pods that went before
 * it started. So a worker counts only if it is in a healthy pod that exists now, or if we saw it act again.
 */
function isAlive(
  deployment: DeploymentSnapshot,
  version: VersionView,
  podName: string | null,
  hasAdvanced: boolean,
): boolean {
  const pod = version.pods.find(({ name }) => name === podName);
  if (pod) return isSound(deployment, pod);
  return hasAdvanced && (version.pods.length === 0 || version.pods.some((each) => isSound(deployment, each)));
}

function provesPolling(
  deployment: OwnSnapshot,
  version: VersionView,
  queue: TaskQueueView,
  poller: PollerView,
): boolean {
  const { observation } = deployment.own;
  const reading = observation.temporal?.queues.find(({ name, type }) => name === queue.name && type === queue.type);
  const hasAdvanced = (reading?.pollers ?? []).some(
    (each) =>
      each.identity === poller.identity &&
      isOfVersion(each, observation.ref, version.buildId) &&
      each.priorReadAt !== null,
  );
  return poller.state === 'live' && isAlive(deployment, version, poller.pod, hasAdvanced);
}

function provesBusy(
  deployment: OwnSnapshot,
  version: VersionView,
  queue: TaskQueueView,
  beat: Heartbeat,
  readAt: number,
): boolean {
  const { observation, memory, settings, firstBeats } = deployment.own;
  const isOwn = isOfVersion(beat, observation.ref, version.buildId);
  const isFull =
    beat.taskQueue === queue.name && beat.slots.some(({ type, free }) => type === queue.type && free === 0);
  if (!isOwn || !isFull || isOverdue(beat, readAt, settings)) return false;
  const pods = memory.pods.filter((pod) => pod.buildId === version.buildId && heartbeatNames(beat, pod));
  if (pods.some((pod) => predatesStop(beat.beatAt, pod))) return false;
  const hasAdvanced = firstBeats.some((first) => isSameWorker(first, beat) && beat.beatAt > first.beatAt);
  return isAlive(deployment, version, pods[0]?.name ?? null, hasAdvanced);
}

/** The dispatch rate outlives a worker, so it counts only beside a healthy pod that has run through the rate's window. */
function provesTaking(deployment: OwnSnapshot, version: VersionView, queue: TaskQueueView): boolean {
  const { versions, pods } = deployment.own.memory;
  const silences = versions.find(({ buildId }) => buildId === version.buildId)?.silences;
  const takenAt = silences?.find((each) => queueKey(each) === queueKey(queue))?.takenAt ?? 0;
  const hasLasted = ({ name }: PodView): boolean =>
    pods.some((pod) => pod.name === name && takenAt - (pod.startedAt ?? takenAt) >= RATE_LAG_MS);
  return version.pods.some((pod) => isSound(deployment, pod) && hasLasted(pod));
}

/** Why we cannot yet say whether the version's queues are served; null when each has a verdict that we trust. */
export function unproven(deployment: DeploymentSnapshot, version: VersionView): string | null {
  const { own } = deployment;
  const { buildId, taskQueues } = version;
  // Until Temporal has named them, we know only the queues that it shares with other versions.
  const isListed = own?.observation.temporal?.versionQueues.some((reading) => reading.buildId === buildId);
  const isAsked = own?.plan?.versions.some((planned) => planned.buildId === buildId);
  if (taskQueues.length === 0 || (isAsked && !isListed)) return `The task queues of ${buildId} are not known yet`;
  for (const queue of taskQueues) {
    const subject = `${queue.name} (${queue.type}) of ${buildId}`;
    if (queue.health === 'unknown') return `No verdict on ${subject}: ${queue.reason}`;
    if (queue.state === 'stalled') return `No task is being taken from ${subject}`;
    // A session queue is as alive as the queue that it belongs to, which has its own turn.
    if (!own || (queue.state === 'busy' && isSessionQueue(queue))) continue;
    if (
      queue.state === 'polling' &&
      !queue.pollers.some((poller) => provesPolling({ ...deployment, own }, version, queue, poller))
    ) {
      return `Temporal lists a poller on ${subject}, but no healthy worker has been seen to poll`;
    }
    const beats = own.observation.temporal?.heartbeats;
    if (
      queue.state === 'busy' &&
      !provesTaking({ ...deployment, own }, version, queue) &&
      !beats?.workers.some((beat) => provesBusy({ ...deployment, own }, version, queue, beat, beats.readAt))
    ) {
      return `Temporal lists a busy worker on ${subject}, but no healthy worker has been seen to send a heartbeat`;
    }
  }
  return null;
}
