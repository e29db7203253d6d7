import type { Advice } from '../findings/rule';
import { named, type Phrase, say } from '../format/sentence';
import type { QueueRef } from '../observation';
import type { BlindSpot, Misdirection } from '../scene/triggers';

export function misdirected({ key, value }: Misdirection): Phrase {
  switch (key) {
    case 'ignored':
      return 'this KEDA ignores workerDeploymentBuildId, as releases before 2.20 do';
    case 'build':
      return say`its trigger names build ${named(value)}`;
  }
}

/** Follows the autoscaler's name. */
export function cannotSee(spot: BlindSpot, { type }: QueueRef): Phrase {
  switch (spot.key) {
    case 'taskQueue':
      return say`has no trigger whose taskQueue is ${named(spot.value)}`;
    case 'queueTypes':
      return say`counts no ${type} tasks, because queueTypes is ${named(spot.value)}`;
    default:
      return say`does not see its tasks, because ${misdirected(spot)}`;
  }
}

export function mendTrigger({ key }: BlindSpot, { name, type }: QueueRef): Advice {
  const texts: Record<BlindSpot['key'], Phrase> = {
    ignored: 'Upgrade KEDA to 2.20 or later',
    build: 'In the template, set workerDeploymentName and workerDeploymentBuildId to ""',
    taskQueue: say`In the template, add a trigger for ${named(name)}`,
    queueTypes: `In the template, add ${type} to the trigger's queueTypes, or remove that key`,
  };
  return { text: texts[key] };
}
