import { conditionOf, type KubernetesEvent, type Pod } from '../observation';
import type { Eviction } from './memory';

/** By the reason of a pod's status, its DisruptionTarget condition or an Event. */
const kinds = new Map<string | null | undefined, Eviction['kind']>([
  ['Evicted', 'evicted'],
  ['Preempted', 'preempted'],
  ['Preempting', 'preempted'],
  ['PreemptionByScheduler', 'preempted'],
  ['PreemptionByKubeScheduler', 'preempted'],
  ['EvictionByEvictionAPI', 'drained'],
  ['DeletionByTaintManager', 'drained'],
  ['DeletionByPodGC', 'drained'],
  // A graceful shutdown of the node.
  ['Terminated', 'drained'],
  ['NodeShutdown', 'drained'],
]);

/** The kubelet itself gives every eviction this reason. Node autoscalers use it too, for a drain. */
function isDrain({ message, component }: KubernetesEvent): boolean {
  return component === 'karpenter' || message.startsWith('Evicted pod');
}

export function evictionIn(event: KubernetesEvent): Eviction | undefined {
  const kind = event.objectKind === 'Pod' ? kinds.get(event.reason) : undefined;
  return kind && { kind: isDrain(event) ? 'drained' : kind, at: event.lastAt, message: event.message || null };
}

export function evictionOf(pod: Pod): Eviction | undefined {
  const target = conditionOf(pod.conditions, 'DisruptionTarget');
  const disruption = target?.status ? target : undefined;
  const kind = kinds.get(pod.reason) ?? kinds.get(disruption?.reason);
  if (!kind) return undefined;
  const ends = [...pod.containers.map(({ exit }) => exit?.finishedAt), ...pod.conditions.map((each) => each.changedAt)];
  const at = disruption?.changedAt ?? Math.max(pod.createdAt, ...ends.map((end) => end ?? 0));
  return { kind, at, message: pod.message ?? disruption?.message ?? null };
}
