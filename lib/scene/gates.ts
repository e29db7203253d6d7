import { compareText } from '../format/text';
import { type GateReading, type GateRun, gateStatuses, type ReportedTarget } from '../observation';
import { type DeploymentRef, temporalName } from '../observation/ref';
import { fresh } from './freshness';
import type { Context } from './scene';

const MOST_RUNS = 200;

export function gateWorkflowId(ref: DeploymentRef, buildId: string, taskQueue: string): string {
  return `test-${temporalName(ref)}:${buildId}-${taskQueue}`;
}

/** Follows a gate's name in a sentence. */
export const gateOutcome: Record<GateRun['status'], string> = {
  Running: 'is running',
  Completed: 'passed',
  Failed: 'failed',
  Canceled: 'was canceled',
  Terminated: 'was terminated',
  TimedOut: 'timed out',
};

export function hasFailed(run: GateRun): boolean {
  return run.status !== 'Running' && run.status !== 'Completed';
}

/** Whether Temporal has lately told us of this gate: the runs that we hold may be from memory. */
export function isFreshRun({ temporal, now }: Context, { workflowId }: GateRun): boolean {
  return (
    temporal?.gates.some((gate) => gate.workflowId === workflowId && fresh(gate, temporal.queueIntervalMs, now)) ??
    false
  );
}

function fromStatus({ workflowId, runId, taskQueue, status }: ReportedTarget['gates'][number]): GateRun {
  return {
    workflowId,
    runId,
    taskQueue,
    status: gateStatuses.find((known) => known === status) ?? 'Running',
    workflowType: null,
    startedAt: null,
    closedAt: null,
    timesOutAt: null,
    failure: null,
    obstacle: null,
  };
}

/** Adds what the status and Temporal say now to the runs we know: both forget them. */
export function mergeGateRuns(known: GateRun[], reported: ReportedTarget['gates'], readings: GateReading[]): GateRun[] {
  const keyOf = (run: GateRun): string => `${run.workflowId}\n${run.runId}`;
  const byWorkflow = (a: GateRun, b: GateRun): number => compareText(a.workflowId, b.workflowId);
  const runs = new Map(known.map((run) => [keyOf(run), run]));
  for (const run of reported.map(fromStatus).sort(byWorkflow)) {
    const before = runs.get(keyOf(run));
    if (!before) runs.set(keyOf(run), run);
    else if (before.status === 'Running' && run.status !== 'Running') {
      runs.set(keyOf(run), { ...before, status: run.status, failure: null, obstacle: null });
    }
  }
  for (const run of readings.flatMap((reading) => reading.run ?? []).sort(byWorkflow)) {
    const before = runs.get(keyOf(run));
    if (!before || before.status === 'Running') runs.set(keyOf(run), run);
    // A closed run does not change, and its history, which has the reason, may be unreadable this time.
    else if (run.status !== 'Running') runs.set(keyOf(run), { ...run, failure: run.failure ?? before.failure });
  }
  const all = [...runs.values()];
  const latest = latestGateRuns(all);
  // A run that was continued as new, or deleted while it ran, never gets an outcome of its own.
  return all.filter((run) => run.status !== 'Running' || latest.includes(run)).slice(-MOST_RUNS);
}

/** The run that counts for each gate. */
export function latestGateRuns(runs: GateRun[]): GateRun[] {
  return [...new Map(runs.map((run) => [run.workflowId, run])).values()];
}
