import type { Advice } from '../findings/rule';
import { named, say } from '../format/sentence';
import type { Scene, Version } from '../scene/scene';
import type { Progress } from '../scene/schedule';
import { canTakeWork, handBack, isWorse, makeCurrent, setRamp, stopBuild, takeRouting } from './remedies';

/** For a spec with no steps. */
const FIRST_RAMP_PERCENTAGE = 10;

function rampFurther(scene: Scene, version: Version): Advice[] {
  const planned = scene.resource?.steps.map(({ percentage }) => percentage) ?? [];
  const next = (planned.length > 0 ? planned : [FIRST_RAMP_PERCENTAGE]).find((each) => each > version.traffic);
  if (!scene.current || next === undefined) return [];
  const text = say`To try it first, send ${next}% of new workflows to ${named(version.buildId)}. Those that it pins stay on it`;
  return setRamp(scene, version, next, text);
}

/** What a person can do with a Manual rollout. Temporal would promote past a gate, so nothing is offered until it has passed. */
export function manualSteps(scene: Scene, progress: Progress | null): Advice[] {
  const { resource, target } = scene;
  if (resource?.strategy !== 'Manual' || resource.deletingAt || !target) return [];
  // Its finding ends with its traffic, which is halfway through the way back.
  if (isWorse(target)) return progress ? stopBuild(scene, target, scene.current ?? undefined) : [];
  if (!progress) return resource.steps.length > 0 ? handBack(scene, 'If Manual was temporary') : [];
  if (!['none', 'passed'].includes(progress.gate) || !canTakeWork(target)) return [];
  const text = say`Make ${named(target.buildId)} current. It gets all new workflows and the auto-upgrading runs. You can go back, but what it has done by then cannot be undone`;
  return [
    ...takeRouting(scene),
    ...rampFurther(scene, target),
    ...makeCurrent(scene, target, text),
    ...handBack(scene, 'To leave this and later rollouts to the controller'),
  ];
}
