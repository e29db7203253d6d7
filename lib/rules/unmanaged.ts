import type { Hit, Rule } from '../findings/rule';
import { named, type Phrase, say } from '../format/sentence';
import { conditionOf, hasStatus } from '../observation';
import { controllerHas, controllersOf, controllerVersionOf, isControllerDown } from '../scene/controller';
import type { Scene } from '../scene/scene';
import { thresholds } from '../settings/thresholds';
import { controllerLogs, describeResource, kubectl, resourceName } from './commands';
import { conditionClue } from './phrases';

/** What else goes wrong while no controller acts on a deployment. */
const neglect = ['ReconcileBlocked', 'RolloutStalled', 'RoutingDisagrees', 'SunsetOverdue', 'VersionNotRegistered'];

/** Only a controller from 1.7 on gives a legacy object these, so they tell of one that we cannot see. */
const stubReasons = ['Deprecated', 'DeletingPendingMigration', 'WorkerDeploymentExists', 'MigratedToWorkerDeployment'];

function isLegacyDropped(scene: Scene): boolean {
  // Without the new kind's CRD no such controller can start, and the pods of the old one go on working.
  if (scene.kubernetes.coverage.workerDeployments === 'absent') return false;
  const reason = conditionOf(scene.resource?.conditions ?? [], 'Ready')?.reason ?? '';
  return (
    scene.resource?.legacy !== undefined && (controllerHas(scene, 'renamed-kinds') ?? stubReasons.includes(reason))
  );
}

const legacyKindUnmanaged: Rule = {
  id: 'LegacyKindUnmanaged',
  group: 'Platform',
  title: 'Legacy kind is unmanaged',
  aliases: ['TemporalWorkerDeployment', 'DeletingPendingMigration'],
  severity: 'warning',
  held: true,
  firesWhen: 'A TemporalWorkerDeployment has no WorkerDeployment twin under controller 1.7 or later.',
  meaning:
    'Controller 1.7 renamed the kind and no longer acts on the old one. Its workers keep running, but edits do nothing, and its status is frozen.',
  mend: 'Create a WorkerDeployment and a Connection with the same names and specs. The controller hands the running Deployments over.',
  explains: neglect,
  needs: ['resource'],
  check: (scene): Hit[] => {
    const { resource, kubernetes, ref } = scene;
    if (!resource || resource.legacy?.hasTwin || !isLegacyDropped(scene)) return [];
    if (kubernetes.coverage.workerDeployments !== 'synced') return [];
    const version = controllerVersionOf(scene);
    const ready = conditionOf(resource.conditions, 'Ready');
    const connection = `temporalconnections.temporal.io/${resource.connectionName}`;
    return [
      {
        needs: controllerHas(scene, 'renamed-kinds') ? ['controllers'] : [],
        summary: `${version ? `Controller ${version}` : 'The controller'} no longer manages this TemporalWorkerDeployment`,
        impact: `Edits to it do nothing, and ${resource.deletingAt ? 'its deletion waits for the migration' : 'rollouts and sunsets have stopped'}. Running workers are unaffected.`,
        evidence: [
          { text: say`No WorkerDeployment is named ${named(ref.name)} in ${ref.namespace}.` },
          ...(ready && stubReasons.includes(ready.reason ?? '') ? [conditionClue('It', ready)] : []),
        ],
        nextSteps: [
          {
            text: 'Copy these to a WorkerDeployment and a Connection with the same names and specs',
            command: kubectl(scene, 'get', resourceName(scene), connection, '-o', 'yaml'),
          },
        ],
      },
    ];
  },
};

function whyUnreconciled(scene: Scene): { why: Phrase; mend?: Phrase } & Pick<Hit, 'sharedCause' | 'controllerDown'> {
  const { kubernetes, ref, sees, resource } = scene;
  if (!sees.controllers) return { why: 'Rollcall cannot see the controller, or which namespaces it watches' };
  if (kubernetes.controllers.length === 0) {
    return { why: 'no controller was found', mend: 'Install the controller', sharedCause: 'none' };
  }
  const controllers = controllersOf(scene);
  if (controllers.length === 0) {
    // The namespaces that it does watch can be other teams'. The Platform page lists them.
    return {
      why: say`the controller does not watch ${named(ref.namespace)}`,
      mend: say`Add ${named(ref.namespace)} to the controller's WATCH_NAMESPACES`,
      sharedCause: `namespace:${ref.namespace}`,
    };
  }
  if (isControllerDown(scene)) return { why: 'the controller has no ready pod', controllerDown: true };
  if (!resource?.legacy && controllerHas(scene, 'renamed-kinds') === false) {
    const mend = 'Upgrade the controller to 1.7 or later';
    return { why: 'controllers before 1.7 do not know this kind', mend, sharedCause: 'version' };
  }
  return controllers.some(({ watchNamespaces }) => watchNamespaces)
    ? { why: say`the controller does watch ${named(ref.namespace)}, so its log should say why` }
    : { why: say`${named(ref.namespace)} may be outside the controller's watch list` };
}

const notReconciled: Rule = {
  id: 'NotReconciled',
  group: 'Platform',
  title: 'Not reconciled',
  aliases: ['WATCH_NAMESPACES'],
  severity: 'warning',
  held: true,
  firesWhen: 'A WorkerDeployment has no status.',
  meaning:
    "No controller has acted on it. Its namespace may be outside the controller's watch list, or the controller is down, absent or too old for the kind. A twin that waits for the upgrade to 1.7 is normal.",
  mend: "Add the namespace to the controller's watch list, or read its log.",
  explains: neglect,
  needs: ['resource'],
  check: (scene): Hit[] => {
    const { resource } = scene;
    if (!resource || resource.deletingAt || scene.now - resource.createdAt < thresholds.controllerPassMs) return [];
    // A legacy object is shown only while its twin has no status.
    const isOfTwin = isLegacyDropped(scene);
    if (isOfTwin ? !resource.legacy?.hasTwin : hasStatus(resource)) return [];
    const { why, mend, ...cause } = whyUnreconciled(scene);
    return [
      {
        summary: say`${isOfTwin ? 'Its WorkerDeployment twin' : `The ${scene.kind}`} has no status: ${why}`,
        ...cause,
        namespaces: [scene.ref.namespace],
        impact: 'Nothing rolls it out, and edits to it do nothing.',
        evidence: [
          {
            text: 'No controller has written a status.',
            ...(!isOfTwin && { at: resource.createdAt, atLabel: 'Created' }),
          },
        ],
        nextSteps: [...(mend ? [{ text: mend }] : []), describeResource(scene), ...controllerLogs(scene)],
      },
    ];
  },
};

export const unmanagedRules: Rule[] = [legacyKindUnmanaged, notReconciled];
