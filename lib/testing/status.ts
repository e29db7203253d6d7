import { capitalise } from '../format/text';
import type { ReportedVersion, WorkerDeployment } from '../observation';
import { condition, cut } from './objects';
import type { World } from './world';

type Status = Pick<
  WorkerDeployment,
  'target' | 'current' | 'deprecated' | 'conditions' | 'observedGeneration' | 'conflictTokenAt'
>;

function reported({ temporal, builds }: World, buildId: string): ReportedVersion {
  const summary = temporal.summary(buildId);
  const { workload, pods = [] } = builds.get(buildId) ?? {};
  const readyAt = Math.max(workload?.createdAt ?? 0, ...pods.map(({ conditions }) => conditions[0]?.changedAt ?? 0));
  return {
    buildId,
    status: capitalise(summary?.status ?? 'notRegistered'),
    healthyAt: workload && workload.ready >= workload.wanted ? readyAt : null,
    drainedAt: summary?.drainedAt ? cut(summary.drainedAt) : null,
    eligibleForDeletion: summary?.status === 'drained' && pods.length === 0,
  };
}

function conditionsOf({ temporal }: World, { status, buildId }: ReportedVersion): Status['conditions'] {
  if (status === 'Current') {
    // Up to 1.13, any listed poller counts.
    const isPolled = temporal.queuesOf.get(buildId)?.every((queue) => temporal.pollers(queue).length > 0);
    const check = condition('Progressing', !isPolled, isPolled ? 'ActivePollers' : 'WaitingForPollers');
    return [condition('Ready', true, 'RolloutComplete'), check];
  }
  const reason = status === 'Ramping' ? status : status === 'Inactive' ? 'WaitingForPromotion' : 'WaitingForPollers';
  return [condition('Ready', false, reason), condition('Progressing', true, reason)];
}

/** The status that a pass of controller 1.12 would write now. */
export function statusOf(world: World, targetId: string): Status {
  const { routing, gates } = world.temporal;
  const target = reported(world, targetId);
  const ramps = routing.ramping === targetId;
  const runs = [...gates.values()].filter(({ workflowId }) => workflowId.includes(`:${targetId}-`));
  return {
    target: {
      ...target,
      rampPercentage: ramps ? routing.rampPercentage : null,
      rampChangedAt: ramps ? cut(routing.rampChangedAt ?? 0) : null,
      gates: (routing.current === targetId ? [] : runs).map(({ workflowId, runId, taskQueue, status }) => ({
        workflowId,
        runId,
        taskQueue,
        status,
      })),
    },
    current: routing.current === null ? null : reported(world, routing.current),
    deprecated: [...world.builds.values()]
      .filter(({ id, workload }) => workload && id !== targetId && id !== routing.current)
      .map(({ id }) => reported(world, id)),
    conditions: conditionsOf(world, target),
    conflictTokenAt: Math.max(routing.currentChangedAt ?? 0, routing.rampChangedAt ?? 0) || undefined,
    observedGeneration: world.resource.generation,
  };
}
