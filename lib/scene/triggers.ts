import type { Autoscaler, QueueRef, TemporalTrigger } from '../observation';
import type { Context } from './scene';

/** The key that points a trigger away from the version that it scales, with its value. */
export interface Misdirection {
  key: 'ignored' | 'build';
  value: string;
}

/** Why KEDA does not count the tasks that wait on one queue. */
export type BlindSpot = Misdirection | { key: 'taskQueue' | 'queueTypes'; value: string };

export function misdirectionOf(_: Context, { buildId }: Autoscaler, trigger: TemporalTrigger): Misdirection | null {
  if (trigger.buildIgnored) return { key: 'ignored', value: buildId };
  return trigger.buildId !== null && trigger.buildId !== buildId ? { key: 'build', value: trigger.buildId } : null;
}

/** KEDA compares the names of types exactly, and skips those that it does not know. */
function countsType({ queueTypes }: TemporalTrigger, { type }: QueueRef): boolean {
  return queueTypes.length === 0 || queueTypes.includes(type);
}

/** Null when a trigger counts the queue, or the autoscaler has no temporal trigger. */
export function blindSpotOf(context: Context, scaler: Autoscaler, queue: QueueRef): BlindSpot | null {
  if (scaler.triggers.length === 0) return null;
  const spots = scaler.triggers
    .filter(({ taskQueue }) => taskQueue === null || taskQueue === queue.name)
    .map((trigger): BlindSpot | null =>
      countsType(trigger, queue)
        ? misdirectionOf(context, scaler, trigger)
        : { key: 'queueTypes', value: trigger.queueTypes.join(',') },
    );
  if (spots.includes(null)) return null;
  return spots.find((spot) => spot?.key !== 'queueTypes') ?? spots[0] ?? { key: 'taskQueue', value: queue.name };
}
