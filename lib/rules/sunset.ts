import type { Hit, Rule } from '../findings/rule';
import { listNames, named, say } from '../format/sentence';
import { plural } from '../format/text';
import { formatDuration } from '../format/time';
import { pinnedQuery, searchUrl } from '../links/temporal-ui';
import { temporalName } from '../observation/ref';
import { controllerHas, isControllerDown } from '../scene/controller';
import { revives } from '../scene/scalers';
import type { Scene, Version } from '../scene/scene';
import { type Sunset, sunsetOf } from '../scene/schedule';
import { thresholds } from '../settings/thresholds';
import { controllerLogs, describeResource, describeRouting, kubectl, linkStep, temporalStep } from './commands';
import { pinnedCount } from './phrases';
import { freeVersion, pinnedClues } from './pinned';
import { stopWorkers } from './scaling-commands';

const drainingLong: Rule = {
  id: 'DrainingLong',
  group: 'Sunset',
  title: 'Draining for long',
  severity: 'info',
  firesWhen: `A version has been draining for ${formatDuration(thresholds.drainingLongMs)}.`,
  meaning: 'Workflows pinned to it are still open, so its pods stay. That is normal for long workflows.',
  mend: 'Let them finish, or move them to the current version if it can replay their histories.',
  needs: ['routing'],
  check: (scene) =>
    scene.versions.flatMap((version): Hit[] => {
      const sinceAt = version.summary?.lastDeactivatedAt ?? version.memory.steps.at(-1)?.at ?? scene.now;
      if (version.phase !== 'draining' || scene.now - sinceAt < thresholds.drainingLongMs) return [];
      const query = pinnedQuery(temporalName(scene.ref), version.buildId);
      return [
        {
          version,
          summary: say`${named(version.buildId)} has been draining for over ${formatDuration(thresholds.drainingLongMs)}, ${version.pinned?.count === 0 ? 'with' : 'held by'} ${pinnedCount(version)}`,
          impact: 'Its pods stay until the last pinned workflow closes.',
          evidence: [{ text: 'Draining since:', at: sinceAt }, ...pinnedClues(version)],
          nextSteps: [
            ...linkStep('Open the pinned workflows in Temporal', searchUrl(scene.site, query)),
            ...freeVersion(scene, version),
          ],
        },
      ];
    }),
};

function likelyReason(scene: Scene, version: Version, { step }: Sunset): string {
  if (isControllerDown(scene)) return 'The controller has no ready pod.';
  if (step === 'scale-down') {
    return version.scalers.some(revives)
      ? 'Its autoscaler scales it back up. From 1.10 the controller deletes the autoscalers that it rendered.'
      : 'The controller is not acting on it.';
  }
  if (version.pods.length > 0) return 'Its pods have not gone, and the controller waits for that.';
  return scene.resource?.legacy || controllerHas(scene, 'deletes-version-first') === false
    ? 'The controller is not acting on it.'
    : 'From 1.10 the controller first deletes the version in Temporal, which refuses while any worker still polls as this build. Only its log says so.';
}

const sunsetOverdue: Rule = {
  id: 'SunsetOverdue',
  group: 'Sunset',
  title: 'Sunset overdue',
  severity: 'warning',
  firesWhen: `The scale-down or deletion of a drained version is ${formatDuration(thresholds.sunsetOverdueMs)} past due.`,
  meaning:
    'Deletion is due after scaledownDelay plus deleteDelay: the two add. Versions that stay count towards the version limits.',
  mend: "Follow the likely reason that the finding gives. A failed deletion shows only in the controller's log.",
  needs: ['resource', 'workloads'],
  check: (scene) =>
    scene.versions.flatMap((version): Hit[] => {
      const sunset = sunsetOf(scene, version);
      if (!sunset || scene.resource?.deletingAt) return [];
      // An old build that was the target in between could not be retired until it was abandoned.
      const retiredAt = version.memory.steps.findLast(({ phase }) => phase === 'deprecated')?.at ?? scene.now;
      if (scene.now - Math.max(sunset.dueAt, retiredAt) < thresholds.sunsetOverdueMs) return [];
      const workload = version.workload?.name ?? '';
      return [
        {
          version,
          summary: say`The ${sunset.step} of drained build ${named(version.buildId)} is overdue`,
          controllerDown: isControllerDown(scene),
          impact: sunset.step === 'deletion' ? 'It counts towards the version limits.' : 'Its pods run for nothing.',
          evidence: [{ text: 'It was due:', at: sunset.dueAt }, { text: likelyReason(scene, version, sunset) }],
          nextSteps: [
            ...controllerLogs(scene),
            { text: 'Describe its Deployment', command: kubectl(scene, 'describe', 'deployment', workload) },
          ],
        },
      ];
    }),
};

const versionLimitNear: Rule = {
  id: 'VersionLimitNear',
  group: 'Sunset',
  title: 'Version limit near',
  severity: 'warning',
  firesWhen: `A deployment has ${thresholds.versionLimitShare * 100}% of Temporal's ${thresholds.temporalVersionLimit} versions, or of the ${thresholds.controllerVersionLimit} undeletable ones that the controller allows.`,
  meaning: 'At either default limit a new build silently fails to appear, and looks like WaitingForPollers.',
  mend: 'Delete the version records that have no Deployment, and end the workflows that keep old versions draining.',
  needs: ['resource', 'workloads', 'routing'],
  check: (scene) => {
    const { temporalVersionLimit, controllerVersionLimit, versionLimitShare } = thresholds;
    const records = scene.versions.filter(({ summary }) => summary);
    const undeletable =
      scene.resource?.deprecated.filter(({ eligibleForDeletion }) => !eligibleForDeletion).length ?? 0;
    const nearTemporal = records.length >= temporalVersionLimit * versionLimitShare;
    if (!nearTemporal && undeletable < controllerVersionLimit * versionLimitShare) return [];
    const orphans = records
      .filter(({ phase }) => phase === 'pruned')
      .map(({ buildId }) => buildId)
      .reverse();
    // Temporal refuses the deletion under any identity but the manager's.
    const manager = scene.temporal?.routing?.managerIdentity;
    const words = [
      'worker',
      'deployment',
      'delete-version',
      '--deployment-name',
      temporalName(scene.ref),
      ...(manager ? ['--identity', manager] : []),
      '--build-id',
    ];
    return [
      {
        summary: nearTemporal
          ? `Temporal holds ${records.length} of at most ${temporalVersionLimit} versions`
          : `${undeletable} old versions cannot be deleted yet, and the limit is ${controllerVersionLimit}`,
        impact: 'At the limit, new builds silently fail to appear.',
        evidence: [
          {
            text:
              orphans.length > 0
                ? say`${plural(orphans.length, 'record')} with no Deployment: ${listNames(orphans)}.`
                : 'Every record has a Deployment.',
            at: scene.temporal?.routing?.readAt,
            atLabel: 'Last read',
          },
        ],
        nextSteps: [
          ...describeRouting(scene),
          ...orphans
            .slice(0, 1)
            .flatMap((oldest) =>
              temporalStep(
                scene,
                `Delete the oldest record with no Deployment${manager ? ", in the manager's name" : ''}, if no workflow is pinned to it`,
                ...words,
                oldest,
              ),
            ),
        ],
      },
    ];
  },
};

const deletionStuck: Rule = {
  id: 'DeletionStuck',
  group: 'Sunset',
  title: 'Deletion stuck',
  severity: 'warning',
  firesWhen: `A WorkerDeployment has been terminating for ${formatDuration(thresholds.deletionStuckMs)}.`,
  meaning:
    "The controller's finalizer deletes every version in Temporal first, and Temporal refuses while workers poll.",
  mend: 'Pause its autoscalers, scale its Deployments to zero, and stop any other worker that polls as one of its builds.',
  needs: ['resource'],
  check: (scene) => {
    const { resource, temporal } = scene;
    if (!resource?.deletingAt || scene.now - resource.deletingAt < thresholds.deletionStuckMs) return [];
    // Its finalizer waits for the migration, not for pollers: that is LegacyKindUnmanaged's news.
    if (resource.finalizers.includes('temporal.io/migration-guard')) return [];
    const pollers = (temporal?.queues ?? []).flatMap((queue) => queue.pollers);
    const holders = [
      ...new Set(
        pollers.filter((each) => each.deploymentName === temporalName(scene.ref)).map((each) => each.identity),
      ),
    ].sort();
    return [
      {
        summary: say`Its deletion is held by ${resource.finalizers.length > 0 ? listNames(resource.finalizers) : 'something other than a finalizer'}`,
        impact: `The ${scene.kind} stays, its status is frozen, and its namespace cannot be deleted.`,
        evidence: [
          { text: 'Terminating since:', at: resource.deletingAt },
          ...(holders.length > 0
            ? [{ text: say`Temporal still lists ${plural(holders.length, 'poller')}: ${listNames(holders)}.` }]
            : []),
        ],
        nextSteps: [...stopWorkers(scene), describeResource(scene), ...controllerLogs(scene)],
      },
    ];
  },
};

export const sunsetRules: Rule[] = [drainingLong, sunsetOverdue, versionLimitNear, deletionStuck];
