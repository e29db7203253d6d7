import { conditionOf } from '../observation';
import { thresholds } from '../settings/thresholds';
import type { Context, VersionFacts } from './scene';

/**
 * Kubernetes deletes a namespace's pods first, and the rest up to half their termination grace later. Until then, all
 * that shows is pods that are neither replaced nor refused.
 */
function isBeingEmptied({ sees }: Context, { pods, podMemories, workloads }: VersionFacts): boolean {
  return (
    sees.pods &&
    podMemories.length > 0 &&
    pods.every((pod) => pod.terminating) &&
    workloads.some(({ wanted }) => wanted > 0) &&
    !workloads.some(({ conditions }) => conditionOf(conditions, 'ReplicaFailure')?.status)
  );
}

/** The controller and the garbage collector remove workers before any status or reading says that they may. */
function awaitsRetirement({ temporal }: Context, { phase, workload, memory }: VersionFacts): boolean {
  if (memory.zeroAt === null || phase === 'pending' || (workload && phase !== 'draining')) return false;
  return (temporal?.routing?.readAt ?? 0) - memory.zeroAt < thresholds.confirmSilenceMs;
}

/** Why the loss of a version's workers may be a normal teardown; null when it cannot be. */
export function teardownSign(context: Context, version: VersionFacts): string | null {
  if (isBeingEmptied(context, version)) return 'its pods were deleted, and none replaces them';
  return awaitsRetirement(context, version) ? 'its workers were removed; checking whether it is still needed' : null;
}
