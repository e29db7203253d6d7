import type { Hit, Rule } from '../findings/rule';
import { named, say } from '../format/sentence';
import { formatDuration, MINUTE } from '../format/time';
import { runUrl } from '../links/temporal-ui';
import { zerosOf } from '../scene/scaler-memory';
import { allowsRest, type ScalerState } from '../scene/scalers';
import type { Scene, Version } from '../scene/scene';
import { linkStep } from './commands';
import { build, liveVersions } from './phrases';
import { keepOneReplica } from './scaling-commands';

const SHORTEST_LIFE_MS = 15 * MINUTE;

function hitOf(scene: Scene, version: Version, scaler: ScalerState): Hit[] {
  if (!allowsRest(scaler) || scaler.paused) return [];
  // What happened under another cooldown says nothing of this one.
  const cuts = zerosOf(version, scaler).flatMap(({ at, cut, cooldownMs }) =>
    cut && cooldownMs === scaler.cooldownMs ? { at, ...cut } : [],
  );
  const [prior, last] = cuts.slice(-2);
  if (!prior || !last) return [];
  // With a long timeout, each round takes as long.
  if (scene.now - last.failedAt > Math.max(SHORTEST_LIFE_MS, 2 * (last.failedAt - prior.failedAt))) return [];
  const isKeda = scaler.kind === 'ScaledObject';
  const cooldown = scaler.cooldownMs === undefined ? 'its cooldown' : formatDuration(scaler.cooldownMs);
  const blind = isKeda
    ? `A running activity is no backlog, so KEDA scales to zero once no trigger has been active for ${cooldown}.`
    : 'The HPA scales to zero when its metric does, whatever still runs.';
  return [
    {
      version,
      instance: scaler.name,
      summary: say`${named(scaler.name)} keeps scaling ${build(version)} to zero while its activities run`,
      impact: say`They restart each time, so a long one may never finish. ${named(last.activityType)} has reached attempt ${last.attempt}.`,
      evidence: [
        ...[last, prior].map(({ at, activityType, attempt, workflowId }) => ({
          text: say`Attempt ${attempt - 1} of ${named(activityType)} in ${named(workflowId)} ended with its worker.`,
          atLabel: 'Scaled to zero',
          at,
        })),
        { text: blind },
      ],
      nextSteps: [
        keepOneReplica(scene, scaler),
        {
          text: `For later builds, set ${isKeda ? 'minReplicaCount' : 'minReplicas'} to 1 in the template. Or let a stopping worker finish: raise both its SDK's shutdown timeout and terminationGracePeriodSeconds above the longest activity`,
        },
        ...linkStep('Open the workflow in Temporal', runUrl(scene.site, last)),
      ],
    },
  ];
}

export const scaledDownMidTask: Rule = {
  id: 'ScaledDownMidTask',
  group: 'Causes',
  title: 'Scaled down mid-task',
  severity: 'warning',
  firesWhen: 'An autoscaler keeps taking a version to zero while its activities run, so that they start again.',
  meaning:
    'A task leaves the backlog when it starts, so the autoscaler sees no work and stops the worker. The retry wakes it, and so on. It fires at the second lost attempt, which Rollcall finds in the pending activities of recent workflows. It needs no worker heartbeats.',
  mend: 'Keep one replica, or let a stopping worker finish its activities. A longer cooldownPeriod helps less, since it counts from the last backlog and not from the last task.',
  explains: ['ActivitiesFailing'],
  needs: ['workloads', 'autoscalers'],
  check: (scene) =>
    liveVersions(scene).flatMap((version) => version.scalers.flatMap((scaler) => hitOf(scene, version, scaler))),
};
