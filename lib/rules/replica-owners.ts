import type { Hit, Rule } from '../findings/rule';
import { listNames, named, say } from '../format/sentence';
import { controllerHas, isControllerDown } from '../scene/controller';
import type { Scene } from '../scene/scene';
import { sunsetOf } from '../scene/schedule';
import { kubectl, patchReplicas, scalerName } from './commands';
import { scaledVersions } from './phrases';

function revivedVersions(scene: Scene): Hit[] {
  if (isControllerDown(scene)) return [];
  return scene.versions.flatMap((version): Hit[] => {
    const sunset = sunsetOf(scene, version);
    const [scaler] = version.scalers;
    if (!sunset || scene.now < sunset.scaleDownAt || scaler?.kind !== 'ScaledObject' || scaler.paused) return [];
    if (version.workload?.wanted === 0 && scaler.min === 0) return [];
    return [
      {
        version,
        summary: say`The controller scales drained build ${named(version.buildId)} to zero, and ${named(scaler.name)} scales it back up`,
        impact: 'Its pods come and go, and it may never be deleted.',
        evidence: [
          {
            text: say`${named(scaler.name)} has a minimum of ${scaler.min}.`,
            atLabel: 'The scale-down was due',
            at: sunset.scaleDownAt,
          },
        ],
        nextSteps: [
          {
            text: 'Delete its autoscaler, as controller 1.10 does',
            command: kubectl(scene, 'delete', scalerName(scaler)),
          },
        ],
      },
    ];
  });
}

export const replicaOwnersConflict: Rule = {
  id: 'ReplicaOwnersConflict',
  group: 'Autoscaling',
  title: 'Two owners of the replica count',
  severity: 'warning',
  held: true,
  firesWhen: 'A fixed replica count and an autoscaler both apply, or a scaler revives a drained version.',
  meaning: 'The controller and the autoscaler undo each other, so pods come and go.',
  mend: "Remove replicas from the WorkerDeployment. Upgrade to controller 1.10, which deletes a drained version's autoscaler.",
  explains: ['SunsetOverdue'],
  needs: ['resource', 'autoscalers'],
  check: (scene) => {
    const fixed = scene.resource?.replicas ?? null;
    const scalers = scaledVersions(scene).flatMap((version) => version.scalers.map(({ name }) => name));
    if (fixed === null || scalers.length === 0) return revivedVersions(scene);
    const patch = patchReplicas(scene, null);
    const conflict: Hit = {
      summary: say`The ${scene.kind} fixes replicas at ${fixed} while ${listNames(scalers)} also ${scalers.length === 1 ? 'scales' : 'scale'} it`,
      impact: 'The controller undoes every scaling decision, so pods come and go.',
      explains: [],
      evidence: [{ text: `Its spec sets replicas to ${fixed}, which the controller enforces against any autoscaler.` }],
      nextSteps: [
        ...(controllerHas(scene, 'optional-replicas') === false
          ? [{ text: 'Upgrade to controller 1.5: before it, no count means 1' }]
          : []),
        { text: 'Leave the count to the autoscaler', command: kubectl(scene, ...patch) },
      ],
    };
    return [conflict, ...revivedVersions(scene)];
  },
};
