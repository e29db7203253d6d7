import type { Advice } from '../findings/rule';
import { listNames, named, type Phrase, say } from '../format/sentence';
import { pinnedQuery } from '../links/temporal-ui';
import { temporalName } from '../observation/ref';
import { controllerHas, mayBeRollback } from '../scene/controller';
import type { Scene, Version } from '../scene/scene';
import { skipsSteps } from '../scene/schedule';
import { isRetired } from '../views/health';
import { kubectl, resourceName, routingStep, temporalStep } from './commands';

const gitOps = 'GitOps will undo this patch';

function patchRollout(scene: Scene, rollout: object): string {
  return kubectl(scene, 'patch', resourceName(scene), '--type=merge', '-p', JSON.stringify({ spec: { rollout } }));
}

/** The steps stay in the spec, where Manual ignores them, so that the way back is still known afterwards. */
function hold(scene: Scene, text: Phrase): Advice[] {
  if (!scene.resource || scene.resource.strategy === 'Manual') return [];
  return [
    { text: say`${text}: set the strategy to Manual. ${gitOps}`, command: patchRollout(scene, { strategy: 'Manual' }) },
  ];
}

export function handBack(scene: Scene, when: Phrase): Advice[] {
  const { resource } = scene;
  if (!resource) return [];
  const shares = resource.steps.map(({ percentage }) => `${percentage}%`).join(', ');
  const held = shares ? 'Progressive' : 'AllAtOnce';
  const strategy = resource.strategy === 'Manual' ? held : resource.strategy;
  const yields =
    controllerHas(scene, 'manager-identity') === false
      ? '. After a change by hand, this controller also needs the version metadata temporal.io/ignore-last-modifier=true'
      : '';
  return [
    {
      text: say`${when}, set the strategy to ${strategy}${strategy === 'Progressive' ? ` (${shares})` : ''}. The controller then takes the routing back and rolls out whatever the spec names. ${gitOps} unless Git says the same${yields}`,
      command: patchRollout(scene, { strategy }),
    },
  ];
}

/** Undoes a hold, before or after it is made. A Manual spec with no steps may always have been so, or was AllAtOnce. */
function liftHold(scene: Scene, bad: Version): Advice[] {
  const { resource } = scene;
  if (resource?.strategy !== 'Manual' || resource.steps.length > 0) {
    return handBack(scene, 'Once the spec names a good build');
  }
  return bad.phase === 'ramping'
    ? []
    : handBack(scene, 'If it was not Manual before, then once the spec names a good build');
}

/** A controller that still acts claims the routing again with its next change, so it may be held by the time this is pasted. */
export function takeRouting(scene: Scene): Advice[] {
  const mayClaim = scene.resource?.strategy !== 'Manual' && controllerHas(scene, 'manager-identity') !== false;
  const manager = scene.temporal?.routing?.managerIdentity;
  if (manager === null && !mayClaim) return [];
  const text = say`Release the routing from ${manager ? named(manager) : 'its manager'}, or Temporal refuses changes by hand. This moves no traffic`;
  return routingStep(scene, text, 'manager-identity', 'unset');
}

export function makeCurrent(scene: Scene, { buildId }: Version, text: Phrase): Advice[] {
  return routingStep(scene, text, 'set-current-version', '--build-id', buildId);
}

export function setRamp(scene: Scene, { buildId }: Version, percentage: number, text: Phrase): Advice[] {
  return routingStep(scene, text, 'set-ramping-version', '--build-id', buildId, '--percentage', String(percentage));
}

/** Pins them to `to`: auto-upgrade would expose them to every later build as well. */
export function repin(scene: Scene, query: string, to: Version, lead: Phrase): Advice[] {
  const name = temporalName(scene.ref);
  return temporalStep(
    scene,
    say`${lead} to ${named(to.buildId)}, but only if that build can replay their histories, or they get stuck. They stay pinned to it, and what they do there cannot be undone`,
    ...['workflow', 'update-options', '--query', query],
    ...['--versioning-override-behavior', 'pinned'],
    ...['--versioning-override-deployment-name', name, '--versioning-override-build-id', to.buildId],
  );
}

export function moveRuns(scene: Scene, from: Version, to: Version, lead: Phrase): Advice[] {
  return repin(scene, pinnedQuery(temporalName(scene.ref), from.buildId), to, lead);
}

function hasWorkers({ workloads, queues }: Version): boolean {
  const isReady = workloads.length > 0 && workloads.every(({ ready }) => ready > 0);
  return isReady && queues.every(({ state }) => state !== 'no-pollers');
}

export function isWorse({ memory }: Version): boolean {
  return memory.comparison?.verdict === 'worse';
}

/** Nothing that we know speaks against sending it work. Asleep is fine: work wakes it. */
export function canTakeWork(version: Version): boolean {
  const { queues } = version;
  const isUp = queues.every(({ state }) => state !== 'no-pollers' && state !== 'starting');
  const isThere = isRetired(version.phase) ? hasWorkers(version) : version.registered;
  return isThere && isUp && !isWorse(version);
}

/** The JSON patch that puts `good`'s images back, and the names of what else differs. Null where we cannot tell. */
function wayBack({ resource }: Scene, bad: Version, good: Version): { patch: object[]; others: string[] } | null {
  const { changes } = bad.memory;
  // The spec orders worker groups in a way that their Deployments do not tell.
  if (!resource || changes?.from !== good.buildId || bad.workloads.some(({ group }) => group)) return null;
  const template = resource.nestsReplicas ? '/spec/deployment/template' : '/spec/template';
  const replace = (path: string, value: string): object => ({ op: 'replace', path, value });
  const items = changes.items.filter(({ drift }) => !drift);
  const images = (bad.workload?.containers ?? []).flatMap(({ name }, index) => {
    const image = items.find(({ area, container }) => area === 'image' && container === name)?.from;
    return image ? replace(`${template}/spec/containers/${index}/image`, image) : [];
  });
  const others = items.flatMap(({ area, container, name }) => {
    if (area !== 'image') return area === 'queues' ? [] : name;
    return bad.workload?.initContainers?.some((each) => each.name === container) ? `${container}` : [];
  });
  if (!resource.customBuildId) return { patch: images, others };
  // Under its old ID, the controller would roll the rest of the bad template onto the good build's own pods.
  const buildId = replace('/spec/workerOptions/unsafeCustomBuildID', good.buildId);
  return { patch: others.length > 0 ? [] : [...images, buildId], others };
}

function goBack(scene: Scene, bad: Version, good: Version, then: Phrase = ''): Advice {
  const { patch = [], others = [] } = wayBack(scene, bad, good) ?? {};
  const id = named(good.buildId);
  const differs = others.length > 0 ? say`${listNames([...new Set(others)])} changed` : null;
  if (patch.length === 0) {
    const image = good.memory.image ? say`, with image ${named(good.memory.image)}` : '';
    return {
      text: say`Go back: apply the manifest of ${id} again${image}${differs ? say`. In the pod template, ${differs}` : ''}. Only the same pod template gives the same build${then}`,
    };
  }
  const caveat = differs
    ? say`. But ${differs} too, so this alone makes a new build: to get ${id} itself, apply its whole manifest`
    : say`. If nothing else in the pod template changed, that is the same build again${then}`;
  return {
    text: say`Go back to the image of ${id}${caveat}. ${gitOps}, so revert it in Git too`,
    command: kubectl(scene, 'patch', resourceName(scene), '--type=json', '-p', JSON.stringify(patch)),
  };
}

function leaveBehind(scene: Scene, bad: Version, good: Version): Advice[] {
  const stay = say`Runs that are pinned to ${named(bad.buildId)} stay on it`;
  return canTakeWork(good) ? moveRuns(scene, bad, good, say`${stay}. Move them`) : [{ text: stay }];
}

function stopRamp(scene: Scene, bad: Version, good: Version | undefined): Advice[] {
  const text = say`Send no new workflows to ${named(bad.buildId)}. Auto-upgrading runs leave it too, and runs that have failed stay failed`;
  const hasTraffic = bad.traffic > 0 || bad.trafficUnknown;
  return [
    ...(bad.isTarget ? hold(scene, 'Hold the ramp') : []),
    ...(hasTraffic ? [...takeRouting(scene), ...setRamp(scene, bad, 0, text)] : []),
    ...(bad.isTarget ? [good ? goBack(scene, bad, good) : { text: 'Ship a build that mends it' }] : []),
    ...(bad.isTarget ? liftHold(scene, bad) : []),
    ...(good ? leaveBehind(scene, bad, good) : []),
  ];
}

/** What the controller does with a build that comes back while another is current. */
function comeback(scene: Scene, good: Version): string {
  if (scene.resource?.strategy === 'Manual') return ', which you then promote by hand';
  if (mayBeRollback(scene, good)) {
    return ', which the controller makes current at once if its rollback window still covers that build, and otherwise rolls out like a new one';
  }
  return skipsSteps(scene, good)
    ? ', which the controller makes current as soon as its pods are ready'
    : ', which the controller rolls out like a new one';
}

function stopCurrent(scene: Scene, bad: Version, good: Version | undefined): Advice[] {
  if (!good || isWorse(good)) return [{ text: 'Ship a build that mends it: no good one is known to go back to' }];
  const id = named(good.buildId);
  if (!hasWorkers(good)) {
    const back = bad.isTarget ? [goBack(scene, bad, good, comeback(scene, good))] : [];
    return [...back, ...leaveBehind(scene, bad, good)];
  }
  const text = say`Make ${id} current again. It gets the new workflows and the auto-upgrading runs, which get stuck if it cannot replay them. Runs that have failed stay failed`;
  return [
    // Otherwise the controller makes its target current again within seconds.
    ...(bad.isTarget ? hold(scene, say`To go back to ${id}, first pause rollouts`) : []),
    ...takeRouting(scene),
    ...makeCurrent(scene, good, text),
    ...(bad.isTarget ? [goBack(scene, bad, good), ...liftHold(scene, bad)] : []),
    ...leaveBehind(scene, bad, good),
  ];
}

/** The steps, in order, that take work away from `bad` and give it to `good`. Those already taken are left out. */
export function stopBuild(scene: Scene, bad: Version, good: Version | undefined): Advice[] {
  if (bad.phase === 'ramping') return stopRamp(scene, bad, good);
  if (bad.phase === 'current') return stopCurrent(scene, bad, good);
  const { current } = scene;
  if (!current) return [];
  return [
    ...(bad.isTarget ? [goBack(scene, bad, current), ...liftHold(scene, bad)] : []),
    ...leaveBehind(scene, bad, current),
  ];
}
