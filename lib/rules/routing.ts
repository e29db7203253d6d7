import type { Advice, Hit, Rule } from '../findings/rule';
import { named, type Phrase, say } from '../format/sentence';
import type { Controller, RoutingReading } from '../observation';
import { isControllerDown } from '../scene/controller';
import { lagsBehind } from '../scene/queue-routing';
import { isRoutingSettled, reportedRoutes } from '../scene/routing';
import type { Scene } from '../scene/scene';
import { thresholds } from '../settings/thresholds';
import { controllerLogs, describeResource, describeRouting, listPollers, routingStep } from './commands';
import { stillServes } from './phrases';
import { reconcileBlocked } from './reconcile-blocked';
import { takeRouting } from './remedies';

/** `release/namespace`, and from 1.7 that namespace's UID. The controller claims the older form back by itself. */
function holds({ release, namespace, namespaceUid }: Controller, identity: string): boolean {
  const [name, place, uid] = identity.split('/');
  return (
    (release === null || name === release) && place === namespace && (!uid || !namespaceUid || uid === namespaceUid)
  );
}

function isForeign({ kubernetes, resource }: Scene, identity: string): boolean {
  const refusal = `ManagerIdentity '${identity}' is set and does not match`;
  if (resource?.conditions.some(({ message }) => message?.includes(refusal))) return true;
  // Without sight of the controller, only an identity that no controller could have is known to be foreign.
  if (kubernetes.controllers.length === 0) return !/^[^/]+\/[^/]+(\/[^/]+)?$/.test(identity);
  return !kubernetes.controllers.some((controller) => holds(controller, identity));
}

const routingLocked: Rule = {
  id: 'RoutingLocked',
  group: 'Rollout',
  title: 'Routing locked',
  aliases: ['ManagerIdentity', 'VersionPromotionFailed'],
  severity: 'info',
  severityNote: 'info at rest; warning with a rollout waiting',
  held: true,
  firesWhen: "Temporal's manager identity for the deployment is not this controller's.",
  meaning:
    "Another tool or person holds the routing, or an earlier install whose namespace had another UID. The controller's next routing change will be refused.",
  mend: 'Once the holder is done, unset the manager identity. The controller claims it again.',
  explains: ['RolloutStalled', 'ReconcileBlocked', 'RoutingDisagrees'],
  needs: ['resource', 'routing'],
  check: (scene) => {
    const reading = scene.temporal?.routing;
    const identity = reading?.managerIdentity;
    if (!identity || !isForeign(scene, identity)) return [];
    const waiting = scene.resource?.strategy === 'Manual' ? undefined : scene.candidate;
    const earlier = scene.kubernetes.controllers.some((each) => holds({ ...each, namespaceUid: null }, identity));
    return [
      {
        needs: scene.kubernetes.controllers.length > 0 ? ['controllers'] : [],
        severity: waiting ? 'warning' : 'info',
        summary: say`Routing is held by ${named(identity)}, ${earlier ? 'an earlier install of the controller' : 'not by the controller'}`,
        sharedCause: identity,
        impact: waiting
          ? say`${named(waiting.buildId)} cannot be rolled out. ${stillServes(scene)}`
          : 'The next rollout will be refused.',
        evidence: [
          { text: say`Temporal's manager identity is ${named(identity)}.`, at: reading.readAt, atLabel: 'Last read' },
        ],
        nextSteps: [
          ...routingStep(scene, 'Unset the manager identity, once its holder is done', 'manager-identity', 'unset'),
          ...describeRouting(scene),
        ],
      },
    ];
  },
};

function routesText(current: string | null, ramping: string | null, percentage: number | null): Phrase {
  const ramp = ramping ? say`, ${named(ramping)} ramping${percentage === null ? '' : ` at ${percentage}%`}` : '';
  return say`${current ? say`${named(current)} current` : 'no current version'}${ramp}`;
}

/** The controller leaves such a ramp under Manual, and with a gate unless it takes the change for a rollback. */
function removeRamp(scene: Scene, buildId: string): Advice[] {
  const text = say`Remove the ramp of ${named(buildId)}, so that it drains. Runs that are pinned to it stay on it`;
  // Given a build ID, --delete only sets its ramp to 0%, and the version never drains.
  return [...takeRouting(scene), ...routingStep(scene, text, 'set-ramping-version', '--unversioned', '--delete')];
}

/** On a slow server the flag can stick for good, so the queues themselves say whether the change has arrived. */
function propagationHits(scene: Scene, reading: RoutingReading, inTemporal: Phrase): Hit[] {
  const queues = scene.current?.queues.filter(({ retired }) => !retired) ?? [];
  const settledAt = (scene.current?.summary?.lastCurrentAt ?? 0) + thresholds.controllerPassMs;
  const told = queues.flatMap(({ reading: queue }) =>
    queue?.routing && queue.readAt > settledAt ? [{ ...queue, routing: queue.routing }] : [],
  );
  // A queue that changed after we read the deployment is ahead of us.
  const behind = told.find(
    ({ routing }) => (routing.changedAt ?? 0) <= reading.readAt && lagsBehind(routing, scene.ref, reading.current),
  );
  const flag = say`Temporal's ${named('routingConfigUpdateState')} still says that a routing change is in progress`;
  const deployment = { text: say`The deployment's routing: ${inTemporal}.`, at: reading.readAt, atLabel: 'Last read' };
  if (behind) {
    const goesTo = behind.routing.current ? named(behind.routing.current.buildId) : 'unversioned workers';
    return [
      {
        summary: say`${named(behind.name)} is still routed to ${goesTo}, though Temporal has ${inTemporal}`,
        impact: "A queue's tasks follow its own routing, whatever the deployment's says.",
        evidence: [
          deployment,
          {
            text: say`The queue's routing for ${behind.type} tasks: ${goesTo}.`,
            at: behind.readAt,
            atLabel: 'Last read',
          },
          ...(reading.propagating ? [{ text: say`${flag}.` }] : []),
        ],
        nextSteps: [...describeRouting(scene), ...listPollers(scene, behind)],
      },
    ];
  }
  if (!reading.propagating) return [];
  return [
    {
      severity: 'info',
      title: 'Routing change marked in progress',
      summary: flag,
      impact:
        told.length > 0 && told.length === queues.length
          ? 'Every task queue has heard which build is current. The flag can outlast a finished change.'
          : 'A task queue may still follow the old routing, but the flag can also outlast a finished change.',
      evidence: [deployment],
      nextSteps: describeRouting(scene),
    },
  ];
}

const routingDisagrees: Rule = {
  id: 'RoutingDisagrees',
  group: 'Rollout',
  title: 'Routing disagrees',
  severity: 'warning',
  severityNote: 'warning; info if the change is called in progress and no task queue lags',
  held: true,
  firesWhen:
    "Temporal's routing and the resource's status differ, a build that is not the target ramps, a queue of the current build goes to an earlier build or to unversioned workers, or Temporal still calls a routing change in progress.",
  meaning: 'Temporal decides where workflows go. The status is frozen, or someone else changes the routing.',
  mend: 'Check that the controller runs, and who last changed the routing.',
  needs: ['resource', 'routing'],
  check: (scene) => {
    const { resource } = scene;
    const reading = scene.temporal?.routing;
    if (!resource?.target || resource.deletingAt || !reading) return [];
    const reported = reportedRoutes(resource);
    const ramping = reading.ramping === reading.current ? null : reading.ramping;
    const differs =
      reported.current !== reading.current ||
      reported.ramping !== ramping ||
      Math.abs((reported.percentage ?? reading.rampPercentage) - reading.rampPercentage) > 0.01;
    // Every change takes some seconds to reach the queues and the status, and our reading may be older than it.
    const isSettled = isRoutingSettled(scene);
    // A superseded ramp stands until the new target takes its first step, so that one gets its startup grace.
    const strayRamp = ramping !== null && ramping !== resource.target.buildId && !scene.candidate?.inGrace;
    const inTemporal = routesText(reading.current, ramping, reading.rampPercentage);
    const inStatus = routesText(reported.current, reported.ramping, reported.percentage);
    let summary: Phrase | null = null;
    if (strayRamp)
      summary = say`${named(ramping)} gets ${reading.rampPercentage}% of new workflows, but the target is ${named(resource.target.buildId)}`;
    if (differs && isSettled) summary = say`Temporal has ${inTemporal}, but the status says ${inStatus}`;
    if (!summary) return isSettled ? propagationHits(scene, reading, inTemporal) : [];
    return [
      {
        summary,
        controllerDown: differs && isControllerDown(scene),
        impact: "Workflows follow Temporal's routing, whatever the status says.",
        evidence: [
          { text: say`Temporal: ${inTemporal}.`, at: reading.readAt, atLabel: 'Last read' },
          { text: differs ? say`Status: ${inStatus}.` : say`The spec's build is ${named(resource.target.buildId)}.` },
        ],
        nextSteps: [
          ...describeRouting(scene),
          ...(strayRamp ? removeRamp(scene, ramping) : []),
          describeResource(scene),
          ...controllerLogs(scene),
        ],
      },
    ];
  },
};

export const routingRules: Rule[] = [routingLocked, routingDisagrees, reconcileBlocked];
