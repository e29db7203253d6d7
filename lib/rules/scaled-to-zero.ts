import type { Advice, Clue, Hit, Rule } from '../findings/rule';
import { named, type Phrase, say } from '../format/sentence';
import { controllerHas } from '../scene/controller';
import { allowsRest, type ScalerState } from '../scene/scalers';
import type { Scene, Version } from '../scene/scene';
import { blindSpotOf } from '../scene/triggers';
import { isServing } from '../views/health';
import { deadQueues, pinnedCount, stake } from './phrases';
import { scaleUp } from './scaling-commands';
import { cannotSee, mendTrigger } from './trigger-phrases';

interface Holder {
  why: Phrase;
  mend?: Advice;
}

/** Why an autoscaler that works leaves the version at zero. */
function oversight(scene: Scene, version: Version, scaler: ScalerState): Holder {
  const id = named(scaler.name);
  const dead = version.queues.filter(({ state }) => state === 'no-pollers');
  const waiting = dead.filter(({ backlog }) => backlog?.count);
  const [blind] = waiting.flatMap((queue) => {
    const spot = blindSpotOf(scene, scaler, queue, version.queues);
    return spot ? { why: say`${id} ${cannotSee(spot, queue)}`, mend: mendTrigger(spot, queue) } : [];
  });
  if (blind) return blind;
  if (waiting.length > 0) return { why: say`${id} does not wake it, though tasks wait` };
  const isNexus = scaler.triggers.length > 0 && dead.every(({ type }) => type === 'nexus');
  return { why: isNexus ? say`${id} scales on backlog, and Nexus calls leave none` : say`${id} does not wake it` };
}

function holder(scene: Scene, version: Version): Holder {
  const [scaler] = version.scalers;
  if (scene.resource?.replicas === 0) return { why: `the ${scene.kind} sets replicas to 0` };
  const by = version.workload?.scaledBy;
  const who = by && by !== 'unknown' ? `field manager “${by}”` : 'someone';
  if (!scaler) return { why: `${who} scaled it down, and no autoscaler wakes it` };
  const id = named(scaler.name);
  if (scaler.paused && scaler.pausedOnly !== 'in') return { why: say`${id} is paused` };
  if (scaler.kind === 'HorizontalPodAutoscaler' && (scaler.min > 0 || (scaler.ready && !scaler.wakes))) {
    return { why: say`${id} leaves it there, since an HPA wakes only what it scaled to zero itself` };
  }
  if (!scaler.wakes) return { why: say`${id} is not ready` };
  return allowsRest(scaler)
    ? oversight(scene, version, scaler)
    : { why: say`${id} has not restored its minimum of ${scaler.min}` };
}

/** What the controller does about a draining version at zero. */
function revival(scene: Scene, { phase, scalers }: Version): Clue[] {
  const replicas = scene.resource?.replicas ?? null;
  if (phase !== 'draining' || replicas === 0) return [];
  if (scalers.length > 0 && controllerHas(scene, 'rests-draining')) {
    return [{ text: 'This controller may leave a draining version at zero, for its autoscaler to wake.' }];
  }
  if (controllerHas(scene, 'revives-draining')) {
    const mayBeSet = replicas !== null && controllerHas(scene, 'draining-replicas');
    const also = mayBeSet ? ', and that the spec does not set drainingDeployment.replicas to 0' : '';
    return [{ text: `This controller should scale a draining version back up, so check that it runs${also}.` }];
  }
  const later = scalers.length > 0 ? ' From 1.16 they may leave that to its autoscaler.' : '';
  return [{ text: `Controller 1.11 and later scale a draining version back up.${later}` }];
}

export const scaledToZero: Rule = {
  id: 'ScaledToZero',
  group: 'Causes',
  title: 'Scaled to zero',
  severity: 'warning',
  firesWhen: 'A serving version has zero replicas and nothing wakes it.',
  meaning:
    'Resting at zero under an autoscaler that wakes it is normal, and is not this. If a KEDA trigger cannot see the tasks that wait, the finding names the key that hides them. A draining version at zero strands its pinned workflows.',
  mend: 'Scale it up, or release whoever holds it at zero. An autoscaler with a minimum of zero undoes a scaling by hand, so raise that first.',
  explains: ['NoActivePollers', 'BacklogStalled'],
  needs: ['workloads', 'autoscalers', 'pollers'],
  check: (scene) =>
    scene.versions.flatMap((version): Hit[] => {
      const { workload, phase, pinned } = version;
      if (!isServing(phase) || workload?.wanted !== 0 || deadQueues(version).length === 0) return [];
      const { why, mend } = holder(scene, version);
      const strands = phase === 'draining' && pinned?.count !== 0;
      return [
        {
          version,
          summary: say`It has zero replicas: ${why}`,
          impact: strands ? `This strands ${pinnedCount(version)}.` : stake(scene, version),
          evidence: [
            { text: say`${named(workload.name)} wants 0 replicas.`, at: version.memory.zeroAt, atLabel: 'First seen' },
            ...revival(scene, version),
          ],
          nextSteps: [...scaleUp(scene, version), ...(mend ? [mend] : [])],
        },
      ];
    }),
};
