import { list, plural } from '../format/text';
import { mayWatch } from '../observation';
import type { Release } from '../releases/releases';
import type { DeploymentSummary, Finding, Rollout } from '../views';
import { isRollingOut } from '../views/health';
import type { Site } from './stops';

export interface PlannedDeployment extends Pick<DeploymentSummary, 'cluster' | 'namespace' | 'name' | 'deletedAt'> {
  rollout: Pick<Rollout, 'state'>;
  findings: Pick<Finding, 'rule'>[];
}

function isUnmanaged({ rule }: Pick<Finding, 'rule'>): boolean {
  return rule === 'LegacyKindUnmanaged';
}

/** As little of a fleet as gives the same blockers. */
export function mayBlock(fleet: PlannedDeployment[]): PlannedDeployment[] {
  return fleet
    .filter(({ rollout, findings }) => isRollingOut(rollout) || findings.some(isUnmanaged))
    .map(({ cluster, namespace, name, deletedAt, rollout: { state }, findings }) => ({
      cluster,
      namespace,
      name,
      deletedAt,
      rollout: { state },
      findings: findings.filter(isUnmanaged).map(({ rule }) => ({ rule })),
    }));
}

function named(deployments: PlannedDeployment[]): string {
  return list(deployments.map(({ namespace, name }) => `${namespace}/${name}`).sort(), 5);
}

/** What the controller's own deployments hold against bringing in these releases. */
export function deploymentBlockers(
  { cluster, controller }: Site,
  ahead: Release[],
  fleet: PlannedDeployment[],
): string[] {
  const own = fleet.filter(
    (each) =>
      each.cluster === cluster.cluster && !each.deletedAt && mayWatch(controller.watchNamespaces, each.namespace),
  );
  const rebuild = ahead.find(({ stops }) => stops?.includes('rebuild'));
  const rolling = own.filter(({ rollout }) => isRollingOut(rollout));
  const unmigrated = own.filter(({ findings }) => findings.some(isUnmanaged));
  return [
    ...(rebuild && rolling.length > 0
      ? [
          `A rollout is in progress in ${named(rolling)}. Let it finish or undo it: ${rebuild.version} changes each generated build ID, so it would start again.`,
        ]
      : []),
    ...(unmigrated.length > 0
      ? [
          `Nothing manages ${plural(unmigrated.length, 'TemporalWorkerDeployment')}: ${named(unmigrated)}. Give each its WorkerDeployment twin first.`,
        ]
      : []),
  ];
}
