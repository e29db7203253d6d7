import { defaultPayloadConverter } from '@temporalio/client';
import type { temporal } from '@temporalio/proto';
import { HOUR } from '@/lib/format/time';
import type { FailingQueues, Tally } from '@/lib/observation';
import { FAILED, instant, oneOf, REPORTED, RUNNING, runsOf, type VersionName } from '@/lib/work/queries';
import type { Call } from './client';
import { MissingApi } from './errors';
import { toNumber } from './wire';

export type ListedRun = temporal.api.workflow.v1.IWorkflowExecutionInfo;

/** Each run comes with its memo, of up to 2 MB. */
export const PAGE_SIZE = 15;
const SURVEY_PAGES = 4;

export async function tally(call: Call, name: VersionName, fromAt: number, condition: string): Promise<Tally> {
  const query = `${runsOf(name, condition)} GROUP BY ExecutionStatus`;
  const { answer, readAt } = await call('visibility', (service, namespace) =>
    service.countWorkflowExecutions({ namespace, query }),
  );
  const counts = new Map(
    answer.groups.map(({ groupValues, count }) => [
      groupValues?.[0] && defaultPayloadConverter.fromPayload(groupValues[0]),
      toNumber(count),
    ]),
  );
  const of = (status: string): number => counts.get(status) ?? 0;
  return {
    readAt,
    buildId: name.buildId,
    fromAt,
    completed: of('Completed'),
    continued: of('ContinuedAsNew'),
    failed: of('Failed') + of('TimedOut'),
    running: of('Running'),
  };
}

export async function countRuns(call: Call, query: string): Promise<number> {
  const { answer } = await call('visibility', (service, namespace) =>
    service.countWorkflowExecutions({ namespace, query }),
  );
  return toNumber(answer.count);
}

/** The newest ones. */
export async function listRuns(call: Call, query: string, pageSize = PAGE_SIZE): Promise<ListedRun[]> {
  const { answer } = await call('visibility', (service, namespace) =>
    service.listWorkflowExecutions({ namespace, query, pageSize }),
  );
  return answer.executions.slice(0, pageSize);
}

/** Asks with `TemporalReportedProblems` where the server has it, and without where it has not. */
export class ReportedProblems {
  private missingUntil = 0;

  async ask<T>(question: (isKnown: boolean) => Promise<T>): Promise<T> {
    if (Date.now() < this.missingUntil) return question(false);
    try {
      return await question(true);
    } catch (error) {
      if (!(error instanceof MissingApi)) throw error;
      this.missingUntil = Date.now() + HOUR;
      return question(false);
    }
  }
}

/** One question for a whole namespace. A queue that has been named is left out of the next page, so that none hides another. */
export async function readFailingQueues(call: Call, sinceAt: number, withReported: boolean): Promise<FailingQueues> {
  const failed = `${FAILED} AND CloseTime >= ${instant(sinceAt)}`;
  const trouble = withReported ? `((${failed}) OR (${RUNNING} AND ${REPORTED}))` : failed;
  const names: string[] = [];
  for (let page = 0; page < SURVEY_PAGES; page++) {
    const runs = await listRuns(call, page > 0 ? `${trouble} AND TaskQueue NOT IN ${oneOf(names)}` : trouble);
    names.push(...new Set(runs.map(({ taskQueue }) => taskQueue ?? '')));
    if (runs.length < PAGE_SIZE) return { names };
  }
  return { names: null };
}
