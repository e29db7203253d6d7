import { iso } from '../format/time';

/** As the Worker Deployment API and visibility name one. */
export interface VersionName {
  deployment: string;
  /** Null for all of them. */
  buildId: string | null;
}

export function quoted(text: string): string {
  return `'${text.replace(/['\\]/g, '\\$&')}'`;
}

export function oneOf(texts: string[]): string {
  return `(${texts.map(quoted).join(', ')})`;
}

export function instant(at: number): string {
  return quoted(iso(at));
}

export const RUNNING = "ExecutionStatus='Running'";
export const FAILED = "ExecutionStatus IN ('Failed', 'TimedOut')";
/** Temporal sets it after five failures of a workflow task in a row, from server 1.30. */
export const REPORTED = 'TemporalReportedProblems IS NOT NULL';
/** A run whose first workflow task has not completed. */
export const UNVERSIONED = 'TemporalWorkerDeploymentVersion IS NULL';

export const PINNED = "TemporalWorkflowVersioningBehavior='Pinned'";

function gatePrefix(deployment: string): string {
  return `test-${deployment}:`;
}

export function isGate(deployment: string, workflowId: string): boolean {
  return workflowId.startsWith(gatePrefix(deployment));
}

function notGates(deployment: string): string {
  return `WorkflowId NOT STARTS_WITH ${quoted(gatePrefix(deployment))}`;
}

export function runsOf({ deployment, buildId }: VersionName, ...conditions: string[]): string {
  const owner =
    buildId === null
      ? `TemporalWorkerDeployment=${quoted(deployment)}`
      : `TemporalWorkerDeploymentVersion=${quoted(`${deployment}:${buildId}`)}`;
  return [owner, ...conditions, notGates(deployment)].join(' AND ');
}

/** By queue, since a run that hangs on a build does not carry that build's name. */
export function runningOn(deployment: string, queues: string[], ...conditions: string[]): string {
  return [`TaskQueue IN ${oneOf(queues)}`, RUNNING, ...conditions, notGates(deployment)].join(' AND ');
}

export function strandedRuns(version: VersionName): string {
  return runsOf(version, PINNED, RUNNING);
}

/** Those that go where the queue is routed. `dueAt` leaves out the ones whose start delay or cron has yet to end. */
export function unpinnedRuns(queue: string, dueAt?: number): string {
  const unpinned = "(TemporalWorkflowVersioningBehavior IS NULL OR TemporalWorkflowVersioningBehavior!='Pinned')";
  const due = dueAt === undefined ? [] : [`ExecutionTime < ${instant(dueAt)}`];
  return [`TaskQueue=${quoted(queue)}`, RUNNING, unpinned, ...due].join(' AND ');
}
