import type { Autoscaler, Backlog, QueueRef, TemporalTrigger } from '../observation';
import { temporalName } from '../observation/ref';
import type { Context } from './scene';

/** What points a trigger away from the version that it scales, with the value that it has. */
export interface Misdirection {
  key: 'ignored' | 'build' | 'deployment' | 'namespace';
  value: string;
}

/** Why KEDA does not act on the tasks that wait on one queue. */
export type BlindSpot = Misdirection | { key: 'taskQueue' | 'queueTypes' | 'activation'; value: string };

export function misdirectionOf(
  { ref, resource }: Context,
  scaler: Autoscaler,
  { buildIgnored, buildId, deploymentName, namespace }: TemporalTrigger,
): Misdirection | null {
  if (buildIgnored) return { key: 'ignored', value: scaler.buildId };
  if (namespace && resource && namespace !== resource.temporalNamespace) return { key: 'namespace', value: namespace };
  if (deploymentName && deploymentName !== temporalName(ref)) return { key: 'deployment', value: deploymentName };
  return buildId !== null && buildId !== scaler.buildId ? { key: 'build', value: buildId } : null;
}

function namesQueue({ taskQueue }: TemporalTrigger, { name }: QueueRef): boolean {
  return taskQueue === null || taskQueue === name;
}

/** KEDA compares the names of types exactly, and skips those that it does not know. */
function countsType({ queueTypes }: TemporalTrigger, { type }: QueueRef): boolean {
  return queueTypes.length === 0 || queueTypes.includes(type);
}

/**
 * Null when a trigger counts the queue, or the autoscaler has no temporal trigger. `asleep` has the queues of a version
 * at zero, since only waking takes a backlog above the activation threshold.
 */
export function blindSpotOf(
  context: Context,
  scaler: Autoscaler,
  queue: QueueRef,
  asleep: (QueueRef & { backlog: Backlog | null })[] = [],
): BlindSpot | null {
  if (scaler.triggers.length === 0) return null;
  const spotOf = (trigger: TemporalTrigger): BlindSpot | null => {
    if (!countsType(trigger, queue)) return { key: 'queueTypes', value: trigger.queueTypes.join(',') };
    const count = asleep
      .filter((each) => namesQueue(trigger, each) && countsType(trigger, each))
      .reduce((sum, { backlog }) => sum + (backlog?.count ?? 0), 0);
    const isTooFew = count > 0 && count <= (trigger.activation ?? 0);
    const misdirection = misdirectionOf(context, scaler, trigger);
    return misdirection ?? (isTooFew ? { key: 'activation', value: String(trigger.activation) } : null);
  };
  const spots = scaler.triggers.filter((trigger) => namesQueue(trigger, queue)).map(spotOf);
  if (spots.includes(null)) return null;
  return spots.find((spot) => spot?.key !== 'queueTypes') ?? spots[0] ?? { key: 'taskQueue', value: queue.name };
}
