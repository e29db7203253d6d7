import { list } from '../format/text';
import type { WorkerDeployment } from '../observation';
import { thresholds } from '../settings/thresholds';
import type { Phase } from '../views';
import type { Routing, VersionMemory } from './memory';
import { isStatusBehind, isStatusOutdated } from './routing-order';
import type { Context, Version, VersionFacts } from './scene';

type PhaseFacts = Pick<VersionFacts, 'buildId' | 'isTarget' | 'workload' | 'reported' | 'summary'>;

/** A pruned build has a new Deployment, and the status may still list its former one. */
function awaitsStatus({ workload }: PhaseFacts, known: VersionMemory | undefined, now: number): boolean {
  if (!workload || known?.phase !== 'pending' || known.isTarget) return false;
  return known.bornAt < workload.createdAt && now - workload.createdAt < thresholds.lateStatusMs;
}

export function phaseOf(
  { routing, sees, now }: Context,
  resource: WorkerDeployment,
  version: PhaseFacts,
  known: VersionMemory | undefined,
): Phase {
  const { buildId, workload, reported, summary } = version;
  if (buildId === routing.current) return 'current';
  if (buildId === routing.ramping) return 'ramping';
  if (routing.draining.includes(buildId)) return 'draining';
  // Temporal may still hold the summary of a pruned build that has a new Deployment.
  const hasDrained = summary?.status === 'drained' && (summary.drainedAt ?? now) >= (workload?.createdAt ?? 0);
  const isReborn = known?.phase === 'pruned' && workload !== undefined;
  // A status from before Temporal's last change may name a target that has since had its turn.
  const hadItsTurn = (known ? known.phase !== 'pending' && !isReborn : hasDrained) && isStatusBehind(resource, routing);
  if (version.isTarget && !hadItsTurn) return 'pending';
  // A Deployment is found through its owner, which may have been replaced unseen.
  if (!workload) return (sees.workloads && sees.resource) || known?.phase === 'pruned' ? 'pruned' : 'deprecated';
  if (isReborn) return 'pending';
  if (known && known.phase !== 'pending') return 'deprecated';
  // The controller creates a Deployment before it writes the status that names its build.
  const isListed = reported !== undefined && !isStatusOutdated(resource, routing) && !awaitsStatus(version, known, now);
  return isListed || hasDrained ? 'deprecated' : 'pending';
}

/** The share of new workflows. */
export function trafficOf(phase: Phase, routing: Routing): number {
  if (phase === 'ramping') return routing.percentage;
  return phase === 'current' ? Math.round((100 - routing.percentage) * 100) / 100 : 0;
}

/** Its share once other deployments have taken theirs, and the queues on which it gets less than that. */
export function realShare({ traffic, queues, diversions = [] }: Version): { percentage: number; lessOn: string[] } {
  const diverted = diversions.filter(({ type }) => type === 'workflow');
  const isEvery =
    diverted.length ===
    queues.filter(({ type, retired, podQueue }) => type === 'workflow' && !retired && !podQueue).length;
  const percentage = isEvery && diverted.length > 0 ? Math.max(...diverted.map(({ share }) => share)) : traffic;
  return { percentage, lessOn: diverted.flatMap(({ name, share }) => (share < percentage ? name : [])) };
}

/** "10% of new workflows". */
export function shareOf(version: Version): string {
  const { percentage, lessOn } = realShare(version);
  const share = `${version.trafficUnknown ? 'an unknown share' : `${percentage}%`} of new workflows`;
  return lessOn.length > 0 ? `${share} except on ${list(lessOn)}` : share;
}
