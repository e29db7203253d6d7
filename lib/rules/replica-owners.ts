import type { Advice, Clue, Hit, Rule } from '../findings/rule';
import { listNames, named, say } from '../format/sentence';
import { MINUTE } from '../format/time';
import { controllerHas, isControllerDown } from '../scene/controller';
import { zerosOf } from '../scene/scaler-memory';
import type { Zero } from '../scene/scaler-memory-schema';
import { allowsRest, revives, type ScalerState } from '../scene/scalers';
import type { Scene, Version } from '../scene/scene';
import { sunsetOf } from '../scene/schedule';
import { kubectl, patchReplicas, scalerName } from './commands';
import { build, scaledVersions } from './phrases';
import { keepOneReplica } from './scaling-commands';

const RECENT_MS = 10 * MINUTE;

/** The recent stretches at zero that someone has ended. */
function undoneZeros({ now }: Scene, version: Version, scaler: ScalerState, sinceAt = 0): Zero[] {
  return zerosOf(version, scaler).filter(({ untilAt }) => (untilAt ?? 0) > Math.max(sinceAt, now - RECENT_MS));
}

function lastRise(zeros: Zero[]): Clue[] {
  const at = zeros.at(-1)?.untilAt;
  return at ? [{ text: 'It keeps going to zero and back.', atLabel: 'Last scaled up', at }] : [];
}

/** From when the controller holds a version at zero; null while it does not. */
function heldAtZeroAt(scene: Scene, version: Version): number | null {
  const sunset = sunsetOf(scene, version);
  if (sunset) return scene.now < sunset.scaleDownAt ? null : sunset.scaleDownAt;
  // A build that never got traffic does not drain, and gets no delay.
  const isSuperseded = version.phase === 'deprecated' && version.reported?.status === 'Inactive';
  return isSuperseded ? (version.memory.steps.at(-1)?.at ?? 0) : null;
}

function revivedHit(scene: Scene, version: Version, scaler: ScalerState): Hit[] {
  const sinceAt = heldAtZeroAt(scene, version);
  if (sinceAt === null || (scaler.paused && scaler.pausedOnly !== 'in')) return [];
  const isDrained = sunsetOf(scene, version) !== null;
  const undone = undoneZeros(scene, version, scaler, sinceAt);
  // The controller answers a rise within moments, so most readings show neither a rise nor a replica.
  const mustRise = revives(scaler) && scaler.min > 0 && (isDrained || zerosOf(version, scaler).length > 0);
  if (!mustRise && undone.length < 2) return [];
  const id = named(scaler.name);
  const which = isDrained ? 'drained' : 'superseded';
  const tasks: Advice[] = allowsRest(scaler)
    ? [{ text: 'Its autoscaler sees work for it, so first move or end any workflow that is pinned to it' }]
    : [];
  return [
    {
      version,
      summary: say`The controller scales ${which} build ${named(version.buildId)} to zero, and ${revives(scaler) ? id : say`${id} or another tool`} scales it back up`,
      impact: 'Its pods come and go, and it may never be deleted.',
      evidence: [
        { text: say`${id} has a minimum of ${scaler.min}.`, atLabel: 'The scale-down was due', at: sinceAt },
        ...lastRise(undone),
      ],
      nextSteps: [
        ...tasks,
        {
          text: `Delete its autoscaler${isDrained ? ', as controller 1.10 does' : ''}`,
          command: kubectl(scene, 'delete', scalerName(scaler)),
        },
      ],
    },
  ];
}

/** The controller lifts a target or a draining version from zero, though its autoscaler sees no work. */
function liftedHit(scene: Scene, version: Version, scaler: ScalerState): Hit[] {
  const isTarget = version === scene.candidate;
  const isLifted = isTarget || (version.phase === 'draining' && controllerHas(scene, 'revives-draining') !== false);
  if (!isLifted || !allowsRest(scaler) || scaler.paused) return [];
  const unasked = undoneZeros(scene, version, scaler).slice(-3);
  if (unasked.length < 3 || unasked.some(({ asked }) => asked)) return [];
  const upgrade = !isTarget && controllerHas(scene, 'rests-draining') === false;
  return [
    {
      version,
      summary: say`${named(scaler.name)} scales ${build(version)} to zero, and the controller scales it back up`,
      impact: `Its pods come and go${isTarget ? ', which can hold up its rollout' : ''}.`,
      evidence: [
        { text: `The controller keeps a replica of ${isTarget ? 'its target' : 'a draining version'}.` },
        ...lastRise(unasked),
      ],
      nextSteps: [
        keepOneReplica(scene, scaler),
        ...(upgrade ? [{ text: 'Controller 1.16 leaves some autoscaled draining versions at zero' }] : []),
      ],
    },
  ];
}

function fights(scene: Scene): Hit[] {
  if (isControllerDown(scene) || scene.resource?.deletingAt) return [];
  return scene.versions.flatMap((version) =>
    version.scalers
      .flatMap((scaler) => [...revivedHit(scene, version, scaler), ...liftedHit(scene, version, scaler)])
      .slice(0, 1),
  );
}

export const replicaOwnersConflict: Rule = {
  id: 'ReplicaOwnersConflict',
  group: 'Autoscaling',
  title: 'Two owners of the replica count',
  severity: 'warning',
  held: true,
  firesWhen:
    'A fixed replica count and an autoscaler both apply, an autoscaler revives a drained or superseded version, or it keeps taking a target or a draining version to zero against the controller.',
  meaning: 'The controller and the autoscaler undo each other, so pods come and go.',
  mend: 'Remove replicas from the WorkerDeployment. Delete the autoscaler of an old version, as controller 1.10 does for a drained one. Give that of a target or a draining version a minimum of 1.',
  explains: ['SunsetOverdue'],
  needs: ['resource', 'autoscalers'],
  check: (scene) => {
    const fixed = scene.resource?.replicas ?? null;
    const scalers = scaledVersions(scene).flatMap((version) => version.scalers.map(({ name }) => name));
    if (fixed === null || scalers.length === 0) return fights(scene);
    const patch = patchReplicas(scene, null);
    const conflict: Hit = {
      summary: say`The ${scene.kind} fixes replicas at ${fixed} while ${listNames(scalers)} also ${scalers.length === 1 ? 'scales' : 'scale'} it`,
      impact: 'The controller undoes every scaling decision, so pods come and go.',
      explains: [],
      evidence: [{ text: `Its spec sets replicas to ${fixed}, which the controller enforces against any autoscaler.` }],
      nextSteps: [
        ...(controllerHas(scene, 'optional-replicas') === false
          ? [{ text: 'Upgrade to controller 1.5: before it, replicas defaults to 1' }]
          : []),
        { text: 'Leave the count to the autoscaler', command: kubectl(scene, ...patch) },
      ],
    };
    return [conflict, ...fights(scene)];
  },
};
