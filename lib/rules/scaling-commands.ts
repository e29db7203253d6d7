import type { Advice } from '../findings/rule';
import { named, say } from '../format/sentence';
import type { ScalerState } from '../scene/scalers';
import type { Scene, Version } from '../scene/scene';
import { kubectl, patchReplicas, resumeScaler, scalerName } from './commands';

/** The controller applies a template again only when its content changes, so a patch of one copy lasts. */
export function keepOneReplica(scene: Scene, scaler: ScalerState): Advice {
  const minReplicaCount = scaler.activeMin ?? 1;
  const spec = scaler.kind === 'ScaledObject' ? { minReplicaCount, idleReplicaCount: null } : { minReplicas: 1 };
  return {
    text: say`Keep ${named(scaler.name)} from scaling it to zero. This lasts for this build, until its template or manifest is applied again`,
    command: kubectl(scene, 'patch', scalerName(scaler), '--type=merge', '-p', JSON.stringify({ spec })),
  };
}

/** Brings a version back from zero in a way that whoever owns its replica count does not undo. */
export function scaleUp(scene: Scene, { scalers, workloads }: Version): Advice[] {
  if (scene.resource?.replicas === 0) {
    return [{ text: 'Scale it up', command: kubectl(scene, ...patchReplicas(scene, 1)) }];
  }
  // KEDA puts a paused version back at its paused count.
  const paused = scalers.filter(({ paused, pausedOnly }) => paused && pausedOnly !== 'in');
  if (paused.length > 0) return paused.map(({ name }) => resumeScaler(scene, name));
  const names = workloads.map(({ name }) => name);
  return [
    ...scalers.filter(({ min }) => min === 0).map((scaler) => keepOneReplica(scene, scaler)),
    { text: 'Scale it up', command: kubectl(scene, 'scale', 'deployment', ...names, '--replicas=1') },
  ];
}

/** Stops every worker for good. KEDA undoes a scaling by hand, and so may an HPA whose minimum is zero. */
export function stopWorkers(scene: Scene): Advice[] {
  const scalers = scene.versions.flatMap((version) => version.scalers);
  const scaledObjects = scalers
    .filter(({ pausedReplicas }) => pausedReplicas !== 0)
    .flatMap(({ kind, name, ownedBy }) => (kind === 'ScaledObject' ? name : (ownedBy ?? [])))
    .map((name) => `scaledobjects.keda.sh/${name}`);
  const hpas = scalers.filter(({ kind, min }) => kind !== 'ScaledObject' && min === 0).map(scalerName);
  const running = scene.versions.flatMap(({ workloads }) =>
    workloads.flatMap(({ name, wanted }) => (wanted ? name : [])),
  );
  const step = (text: string, verb: string[], names: string[], ...rest: string[]): Advice[] =>
    names.length > 0 ? [{ text, command: kubectl(scene, ...verb, ...names, ...rest) }] : [];
  const unseen = scene.sees.autoscalers ? '' : '. Rollcall cannot read every autoscaler, so first pause any other';
  const pause = ['autoscaling.keda.sh/paused-replicas=0', '--overwrite'];
  return [
    ...step('Pause KEDA at zero, or it starts the workers again', ['annotate'], scaledObjects, ...pause),
    ...step('Delete each HPA that can scale from zero', ['delete'], hpas),
    ...step(`Stop its workers${unseen}`, ['scale', 'deployment'], running, '--replicas=0'),
  ];
}
