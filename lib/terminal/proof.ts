import { hasRecovered } from '../assess/pods';
import type { Container } from '../observation';
import { temporalName } from '../ref';
import type { PodView, PollerView, TaskQueueView, VersionView } from '../views';
import type { Look } from './look';

/** Between two crashes a pod looks well, and its status holds only the last exit. */
function isSound({ observation, settings, view }: Look, { name, failing }: PodView): boolean {
  const pod = observation.kubernetes.pods.find((each) => each.name === name);
  const mayBeLooping = (container: Container): boolean =>
    container.restarts >= 2 &&
    (container.previousExit?.code ?? 0) !== 0 &&
    !hasRecovered(container, settings.startupGraceMs, Date.parse(view.assessedAt));
  return pod !== undefined && !failing && !pod.terminating && !pod.containers.some(mayBeLooping);
}

/**
 * Temporal lists a dead worker for minutes, and a command, unlike the dashboard, never saw the pods that went before
 * it started. So a poller counts only if it is in a sound pod that exists now, or if we saw it poll again.
 */
function isProven(look: Look, version: VersionView, queue: TaskQueueView, poller: PollerView): boolean {
  const { observation } = look;
  if (poller.state !== 'live') return false;
  const pod = version.pods.find(({ name }) => name === poller.pod);
  if (pod) return isSound(look, pod);
  if (version.pods.length > 0 && !version.pods.some((each) => isSound(look, each))) return false;
  const reading = observation.temporal?.queues.find(({ name, type }) => name === queue.name && type === queue.type);
  return (reading?.pollers ?? []).some(
    ({ identity, buildId, deploymentName, priorReadAt }) =>
      identity === poller.identity &&
      buildId === version.buildId &&
      deploymentName === temporalName(observation.ref) &&
      priorReadAt !== null,
  );
}

/** Why we cannot yet say whether the version's queues are served; null when each has a verdict that we trust. */
export function unproven(look: Look, version: VersionView): string | null {
  const { buildId, taskQueues } = version;
  // Until Temporal has named them, we know only the queues that it shares with other versions.
  const isListed = look.observation.temporal?.versionQueues.some((reading) => reading.buildId === buildId);
  const isAsked = look.plan?.versions.some((planned) => planned.buildId === buildId);
  if (taskQueues.length === 0 || (isAsked && !isListed)) return `The task queues of ${buildId} are not known yet`;
  for (const queue of taskQueues) {
    const subject = `${queue.name} (${queue.type}) of ${buildId}`;
    if (queue.health === 'unknown') return `No verdict on ${subject}: ${queue.reason}`;
    if (queue.state === 'polling' && !queue.pollers.some((poller) => isProven(look, version, queue, poller))) {
      return `Temporal lists a poller on ${subject}, but no sound worker has been seen to poll`;
    }
  }
  return null;
}
