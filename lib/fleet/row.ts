import type { DeploymentSummary, Rollout } from '../views';
import { compareHealth } from '../views/health';

const rolloutLabels: Record<Rollout['state'], string> = {
  none: 'None',
  complete: 'Complete',
  registering: 'Registering',
  gate: 'In its gate',
  'gate-failed': 'Gate failed',
  waiting: 'Waiting',
  ramping: 'Ramping',
};

export function rolloutLabel({ state, strategy, percentage, rolledBack }: Rollout): string {
  const isManual = strategy === 'Manual';
  if (state === 'ramping' && percentage !== null) return `${percentage}%${isManual ? ', manual' : ''}`;
  if (state === 'waiting' && isManual) return 'Manual';
  return rolledBack ? 'Rolled back' : rolloutLabels[state];
}

/** What a row says in place of its health, which for a deployment on its way out tells little unless it is bad. */
export function endLabel({
  deletedAt,
  deletingAt,
  health,
}: Pick<DeploymentSummary, 'deletedAt' | 'deletingAt' | 'health'>): string | undefined {
  if (deletedAt) return 'Deleted';
  return deletingAt && (health === 'unknown' || health === 'idle') ? 'Deleting' : undefined;
}

/** Worst first, and of equally bad ones, those where most tasks wait. */
export function queuesByImpact({ queues, findings }: DeploymentSummary): DeploymentSummary['queues'] {
  const waiting = new Map<string | undefined, number>();
  for (const { taskQueue, tasksWait = false, tasksWaiting = Number(tasksWait) } of findings) {
    waiting.set(taskQueue, Math.max(tasksWaiting, waiting.get(taskQueue) ?? 0));
  }
  return queues.toSorted(
    (a, b) => compareHealth(a.health, b.health) || (waiting.get(b.name) ?? 0) - (waiting.get(a.name) ?? 0),
  );
}
