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
    case 'deployment':
      return say`its trigger's workerDeploymentName is ${named(value)}`;
    case 'namespace':
      return say`its trigger reads Temporal namespace ${named(value)}`;
  }
}

/** Follows the autoscaler's name. */
export function cannotSee(spot: BlindSpot, { type }: QueueRef): Phrase {
  switch (spot.key) {
    case 'taskQueue':
      return say`has no trigger whose taskQueue is ${named(spot.value)}`;
    case 'queueTypes':
      return say`counts no ${type} tasks, because queueTypes is ${named(spot.value)}`;
    case 'activation':
      return `waits for a larger backlog, because activationTargetQueueSize is ${spot.value}`;
    default:
      return say`does not see its tasks, because ${misdirected(spot)}`;
  }
}

const injectNames = 'In the template, set workerDeploymentName and workerDeploymentBuildId to ""';

export const redirections: Record<Misdirection['key'], string> = {
  ignored: 'Upgrade KEDA to 2.20 or later',
  build: injectNames,
  deployment: injectNames,
  namespace: `In the template, set the trigger's namespace to "", so that the controller fills it in`,
};

export function mendTrigger({ key }: BlindSpot, { name, type }: QueueRef): Advice {
  const texts: Record<BlindSpot['key'], Phrase> = {
    ...redirections,
    activation: 'In the template, set activationTargetQueueSize to "0", so that one task wakes it',
    taskQueue: say`In the template, add a trigger for ${named(name)}`,
    queueTypes: `In the template, add ${type} to the trigger's queueTypes, or remove that key`,
  };
  return { text: texts[key] };
}
