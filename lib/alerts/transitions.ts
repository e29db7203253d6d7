import type { Assessment } from '../assess';
import { MINUTE } from '../format/time';
import { gateOutcome } from '../scene/gates';
import type { TrackedFinding } from '../scene/tracked-findings';
import type { DeploymentView } from '../views';
import { isRetired } from '../views/health';

/** Well under the hour for which Kubernetes keeps an Event, so that one which has expired is not written again. */
export const RECENT_MS = 10 * MINUTE;

export interface Transition {
  /** The same in every process that reads the same history. */
  key: string;
  type: 'Warning' | 'Normal';
  reason: 'NoActivePollers' | 'GateFailed' | 'PollersHealthy';
  /** The version whose page tells more. */
  buildId: string;
  at: number;
  text: string;
}

function isSeenNow({ finding, closedAt }: TrackedFinding): boolean {
  return finding !== null && !finding.stale && closedAt === null;
}

function losses(outages: TrackedFinding[]): Transition[] {
  // By `seenAt`, because a finding that returns keeps its ID, and its recovery has been announced meanwhile.
  return outages.filter(isSeenNow).map(({ key, seenAt, buildId, finding }) => ({
    key: `${key}@${seenAt}`,
    type: 'Warning',
    reason: 'NoActivePollers',
    buildId: buildId ?? '',
    at: seenAt,
    text: `${finding?.summary}.`,
  }));
}

function recoveries(outages: TrackedFinding[], { versions, workersHealthy, rollout }: DeploymentView): Transition[] {
  return versions.flatMap(({ buildId, phase, taskQueues }): Transition[] => {
    const own = outages.filter((outage) => outage.buildId === buildId);
    if (own.length === 0 || own.some(({ closedAt }) => closedAt === null)) return [];
    const at = Math.max(...own.map(({ closedAt }) => closedAt ?? 0));
    const recovery = { key: `PollersHealthy:${buildId}@${at}`, type: 'Normal', reason: 'PollersHealthy', at } as const;
    if (isRetired(phase)) {
      // A rollback ends an outage too, and the last word on the deployment must not stay a warning.
      const text = `Build ${buildId} no longer needs pollers. ${workersHealthy.message}.`;
      return workersHealthy.status === 'True' ? [{ ...recovery, buildId: rollout.current ?? buildId, text }] : [];
    }
    const isWell = taskQueues.length > 0 && taskQueues.every(({ health }) => health === 'healthy' || health === 'idle');
    const text = `Every task queue of build ${buildId} is polled, busy or at rest again.`;
    return isWell ? [{ ...recovery, buildId, text }] : [];
  });
}

function gateFailures(failures: TrackedFinding[], { versions }: DeploymentView): Transition[] {
  return failures.filter(isSeenNow).flatMap(({ buildId, queue, seenAt }): Transition[] => {
    const version = versions.find((each) => each.buildId === buildId);
    const run = version?.gates.find(({ taskQueue }) => taskQueue === queue);
    if (!version || !run) return [];
    return [
      {
        key: `GateFailed:${run.workflowId}@${run.runId}`,
        type: 'Warning',
        reason: 'GateFailed',
        buildId: version.buildId,
        at: Math.max(seenAt, run.closedAt ? Date.parse(run.closedAt) : 0),
        // Without the failure's own text: more people and systems read Events than can sign in here.
        text: `Build ${version.buildId} will not be promoted: gate workflow ${run.workflowId} ${gateOutcome[run.status]}.`,
      },
    ];
  });
}

/**
 * The recent transitions that still hold, oldest first. They come from the stored memory alone, so each verdict
 * repeats them under the same keys, before and after a restart.
 */
export function recentTransitions({ view, memory }: Pick<Assessment, 'view' | 'memory'>): Transition[] {
  if (view.deletedAt) return [];
  // These rules are notes only under --ignore-rule.
  const findingsOf = (rule: string): TrackedFinding[] =>
    memory.findings.filter((each) => each.rule === rule && each.finding?.severity !== 'info');
  const outages = findingsOf('NoActivePollers');
  return [...recoveries(outages, view), ...losses(outages), ...gateFailures(findingsOf('GateFailed'), view)]
    .filter(({ at }) => Date.parse(view.assessedAt) - at < RECENT_MS)
    .sort((a, b) => a.at - b.at);
}
