import type { temporal } from '@temporalio/proto';
import { clip } from '@/lib/format/text';
import type { Failure } from '@/lib/observation';
import type { Call } from './client';
import { nullIfMissing } from './errors';

type WireFailure = temporal.api.failure.v1.IFailure | null | undefined;
export type Description = temporal.api.workflowservice.v1.IDescribeWorkflowExecutionResponse;
export type HistoryEvent = temporal.api.history.v1.IHistoryEvent;

export interface RunId {
  workflowId: string;
  runId: string;
}

const BENIGN = 1;

/** The innermost cause, since the top one is often only "Activity task failed". Details and stack traces are never read. */
export function failureOf(wire: WireFailure): Failure | null {
  if (!wire) return null;
  const failure: Failure = { type: null, message: null, encrypted: false, benign: false };
  for (let cause: WireFailure = wire; cause; cause = cause.cause) {
    const info = cause.applicationFailureInfo;
    failure.benign ||= info?.category === BENIGN;
    if (!cause.message && !cause.encodedAttributes) continue;
    failure.type = clip(info?.type ?? '', 100) || null;
    failure.encrypted = Boolean(cause.encodedAttributes);
    failure.message = failure.encrypted ? null : clip(cause.message ?? '');
  }
  return failure;
}

/** Null when Temporal no longer has the run. */
export async function describeRun(call: Call, { workflowId, runId }: RunId): Promise<Description | null> {
  const { answer } = await call('other', (service, namespace) =>
    service.describeWorkflowExecution({ namespace, execution: { workflowId, runId } }).catch(nullIfMissing),
  );
  return answer;
}

/** Newest first. Only here does Temporal tell why a workflow or its task failed. */
export async function lastEvents(call: Call, { workflowId, runId }: RunId): Promise<HistoryEvent[]> {
  const { answer } = await call('other', (service, namespace) =>
    service.getWorkflowExecutionHistoryReverse({ namespace, execution: { workflowId, runId }, maximumPageSize: 5 }),
  );
  return answer.history?.events ?? [];
}

function timeout(message: string): Failure {
  return { type: 'Timeout', message, encrypted: false, benign: false };
}

/** Why the last workflow task did not complete. */
export function taskFailureIn(events: HistoryEvent[]): Failure | null {
  const event = events.find(
    (each) => each.workflowTaskFailedEventAttributes ?? each.workflowTaskTimedOutEventAttributes,
  );
  if (event?.workflowTaskTimedOutEventAttributes) return timeout('The workflow task timed out');
  return failureOf(event?.workflowTaskFailedEventAttributes?.failure);
}

/** Why the run closed as Failed or TimedOut. */
export function closingFailureIn([last]: HistoryEvent[]): Failure | null {
  if (last?.workflowExecutionTimedOutEventAttributes) return timeout('The workflow timed out');
  return failureOf(last?.workflowExecutionFailedEventAttributes?.failure);
}
