import type { temporal } from '@temporalio/proto';
import { clip } from '@/lib/format/text';
import type { GateReading, GateRun, GateStatus } from '@/lib/observation';
import { cutLongText } from '@/lib/observation/limits';
import type { Call } from './client';
import { nullIfMissing } from './errors';
import { type Description, failureOf, type HistoryEvent, lastEvents } from './run-reads';
import { toInstant } from './wire';

type Failure = temporal.api.failure.v1.IFailure | null | undefined;

const closedStatuses = new Map<number, GateStatus>([
  [2, 'Completed'],
  [3, 'Failed'],
  [4, 'Canceled'],
  [5, 'Terminated'],
  [7, 'TimedOut'],
]);

function innermostMessage(wire: Failure): string | null {
  const failure = failureOf(wire);
  return failure?.encrypted ? '(a codec has encrypted the message)' : failure?.message || null;
}

function failureIn(event: HistoryEvent): string | null {
  const reason = event.workflowExecutionTerminatedEventAttributes?.reason;
  const attributes =
    event.workflowExecutionFailedEventAttributes ??
    event.workflowTaskFailedEventAttributes ??
    event.activityTaskFailedEventAttributes;
  return reason ? clip(reason) : innermostMessage(attributes?.failure);
}

/** From the end of its history: a timeout's own event has no reason, and Describe has none for a workflow task. */
async function lastFailure(call: Call, run: GateRun): Promise<string | null> {
  return (await lastEvents(call, run)).map(failureIn).find(Boolean) ?? null;
}

function obstacleOf({
  pendingWorkflowTask: task,
  pendingActivities,
}: Description): Pick<GateRun, 'obstacle' | 'failure'> {
  if (task && (task.attempt ?? 0) > 1) {
    return { obstacle: { kind: 'workflow-task', attempts: task.attempt ?? 0, sinceAt: null }, failure: null };
  }
  const retrying = pendingActivities?.find(({ lastFailure }) => lastFailure);
  if (retrying) {
    const obstacle = { kind: 'activity', attempts: retrying.attempt ?? 0, sinceAt: null } as const;
    return { obstacle, failure: innermostMessage(retrying.lastFailure) };
  }
  const unclaimed =
    task && !toInstant(task.startedTime) ? task : pendingActivities?.find((each) => !toInstant(each.lastStartedTime));
  const sinceAt = toInstant(unclaimed?.scheduledTime);
  return { obstacle: unclaimed ? { kind: 'unclaimed', attempts: 1, sinceAt } : null, failure: null };
}

/** Without `historyCall`, the run has no failure text. */
export async function readGate(
  call: Call,
  gate: { buildId: string; workflowId: string; taskQueue: string },
  previous: GateReading | null,
  historyCall: Call | null,
): Promise<GateReading> {
  const { buildId, workflowId, taskQueue } = gate;
  const { answer, readAt } = await call('other', (service, namespace) =>
    service.describeWorkflowExecution({ namespace, execution: { workflowId } }).catch(nullIfMissing),
  );
  const info = answer?.workflowExecutionInfo;
  if (!answer || !info) return { readAt, buildId, workflowId, run: null };
  const status = closedStatuses.get(info.status ?? 0) ?? 'Running';
  const run: GateRun = {
    workflowId,
    runId: cutLongText(info.execution?.runId ?? ''),
    workflowType: cutLongText(info.type?.name || null),
    taskQueue,
    status,
    startedAt: toInstant(info.startTime),
    closedAt: status === 'Running' ? null : toInstant(info.closeTime),
    timesOutAt: toInstant(answer.workflowExtendedInfo?.executionExpirationTime),
    ...(status === 'Running' ? obstacleOf(answer) : { obstacle: null, failure: null }),
  };
  const known = previous?.run?.runId === run.runId && previous.run.status === status ? previous.run.failure : null;
  const isInHistory = status === 'Running' ? run.obstacle?.kind === 'workflow-task' : status !== 'Completed';
  // The outcome stands even when we may not read the history, and the next reading tries again.
  if (historyCall && isInHistory) run.failure = known ?? (await lastFailure(historyCall, run).catch(() => null));
  return { readAt, buildId, workflowId, run: historyCall ? run : { ...run, failure: null } };
}
