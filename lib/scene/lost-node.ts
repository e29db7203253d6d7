import { MINUTE } from '../format/time';
import { conditionOf, type KubernetesEvent, type Pod } from '../observation';

/**
 * Since when the pod's node is not ready; null if nothing says so. The node controller turns the pod's Ready condition
 * false and records an Event. No kubelet writes the rest, so its containers go on showing as they were.
 */
export function nodeLostAt(pod: Pod, eventsNewestFirst: KubernetesEvent[]): number | null {
  const ready = conditionOf(pod.conditions, 'Ready');
  const changedAt = ready?.changedAt ?? pod.createdAt;
  if (pod.reason === 'NodeLost' || pod.phase === 'Unknown') return changedAt;
  if (!ready || ready.status === true || pod.phase !== 'Running') return null;
  // A kubelet would give a reason, such as a readiness gate. This outlasts the Event, which is kept for an hour.
  const containers = pod.containers.filter(({ init }) => !init);
  if (ready.reason === null && containers.every((each) => each.ready)) return changedAt;

  const event = eventsNewestFirst.find(({ reason }) => reason === 'NodeNotReady');
  if (!event) return null;
  const kubeletWrote = [
    ...pod.containers.flatMap(({ startedAt, exit, previousExit }) => [startedAt, (exit ?? previousExit)?.finishedAt]),
    ...eventsNewestFirst
      .filter(({ component, reason }) => component === 'kubelet' || reason === 'Unhealthy')
      .map(({ lastAt }) => lastAt),
  ];
  const isBack = changedAt > event.lastAt + MINUTE || kubeletWrote.some((at) => (at ?? 0) > event.lastAt);
  return isBack ? null : Math.min(changedAt, event.lastAt);
}
