import { conditionOf } from '../observation';
import { isControllerDown, pollerCheck, saysPolled } from '../scene/controller';
import type { Scene, Version } from '../scene/scene';
import type { Phase, VersionView } from '../views';

const phasesOfStatus = new Map<string, Phase[]>([
  ['Current', ['current']],
  ['Ramping', ['ramping']],
  ['Draining', ['draining']],
  ['Drained', ['deprecated', 'pending']],
]);

function aboutPhase(scene: Scene, { phase }: Version, status: string): string[] {
  if ((phasesOfStatus.get(status) ?? ['pending', 'deprecated']).includes(phase)) return [];
  const why = isControllerDown(scene)
    ? 'The controller has no ready pod, so its status is frozen'
    : 'The status follows at its next pass';
  return [`The controller says ${status}, but by Temporal's routing it is ${phase}. ${why}.`];
}

function aboutPollers(scene: Scene, version: Version): string[] {
  const says = version === scene.current ? pollerCheck(scene)?.reason : undefined;
  const isDead = version.queues.some(({ state }) => state === 'no-pollers');
  const ready = conditionOf(scene.resource?.conditions ?? [], 'Ready');
  if (isDead && saysPolled(says)) {
    return [
      `The controller says ${says}. It counts pollers that Temporal still lists after they died, and up to its release 1.13 those of other builds too.`,
    ];
  }
  if (isDead && version === scene.current && ready?.status) {
    return ['The controller says Ready. That means only that the rollout is complete, not that workers poll.'];
  }
  if (isDead && version.reported?.healthyAt) {
    return [
      "The controller counts it as healthy. That comes from the Deployment's Available condition, not from polling.",
    ];
  }
  if (!says || saysPolled(says) || isDead || version.queues.some(({ health }) => health === 'unknown')) return [];
  if (version.queues.some(({ state }) => state === 'idle'))
    return [`The controller says ${says}. It does not know that resting at zero is intended.`];
  if (version.queues.some(({ state }) => state === 'busy'))
    return [`The controller says ${says}. A worker with no free slot stops polling.`];
  return [`The controller says ${says}, from its last pass or for a queue that Rollcall ignores. We see live pollers.`];
}

function aboutReturn(scene: Scene, version: Version, status: string): string[] {
  const ready = conditionOf(scene.resource?.conditions ?? [], 'Ready');
  const isBack =
    version === scene.candidate && ['Draining', 'Drained'].includes(status) && ready?.reason === 'WaitingForPollers';
  return isBack
    ? ['The controller says that it is not yet registered. It says so of every old build that comes back.']
    : [];
}

/** The controller's word for a version, and where it differs from ours. */
export function controllerView(scene: Scene, version: Version): VersionView['controller'] {
  const status = version.reported?.status;
  if (!status) return null;
  const differences = [
    aboutPhase(scene, version, status),
    aboutPollers(scene, version),
    aboutReturn(scene, version, status),
  ];
  return { status, differences: differences.flat() };
}
