import type { temporal } from '@temporalio/proto';
import { SECOND } from '@/lib/format/time';
import type { FailingRun, SampledRun, Tally } from '@/lib/observation';
import { instant, REPORTED, RUNNING, runningOn, runsOf, UNVERSIONED } from '@/lib/work/queries';
import type { Call } from './client';
import { type Description, describeRun, failureOf } from './run-reads';
import { countRuns, type ListedRun, listRuns, PAGE_SIZE, type ReportedProblems } from './visibility-reads';
import { toOpenRun, waitingTasksOf } from './waiting-tasks';
import { toMillis } from './wire';

/** A second attempt follows any restart of a worker. */
const STALLED_ATTEMPT = 3;
/** A workflow task that fails twice has timed out once, which takes 10 s by default. */
const SETTLING_MS = 15 * SECOND;

export interface Calls {
  call: Call;
  /** For a query that names `TemporalReportedProblems`. */
  reportedCall: Call;
  /** Null when failure texts are switched off. */
  historyCall: Call | null;
  reported: ReportedProblems;
}

export function toFailingRun({ execution, type }: ListedRun): FailingRun {
  const { workflowId, runId } = execution ?? {};
  return {
    workflowId: workflowId ?? '',
    runId: runId ?? '',
    workflowType: type?.name ?? '',
    activityType: null,
    failure: null,
  };
}

function toSample(deployment: string, run: Description, weight: number, withText: boolean): SampledRun[] {
  const { workflowExecutionInfo: info, pendingWorkflowTask: task, pendingActivities } = run;
  if (!info || info.closeTime) return [];
  const own = (version?: temporal.api.deployment.v1.IWorkerDeploymentVersion | null): string | null =>
    (version?.deploymentName === deployment && version.buildId) || null;
  const { deploymentVersion, versionTransition, versioningOverride } = info.versioningInfo ?? {};
  const listed = versioningOverride?.pinned?.version ?? deploymentVersion;
  const buildId = own(versionTransition?.deploymentVersion ?? listed);
  const waiting = waitingTasksOf(toOpenRun(info), run).find(({ queue }) => queue.type === 'activity');
  const startedAt = toMillis(info.startTime);
  const sample = { buildId, listedBuildId: own(listed), startedAt, weight, ...(waiting && { waiting }) };
  if ((task?.attempt ?? 0) >= STALLED_ATTEMPT)
    return [{ ...sample, stall: { ...toFailingRun(info), kind: 'workflowTasks' } }];

  // An activity on another deployment's queue fails there, not here.
  const retried = (pendingActivities ?? [])
    .filter((each) => (each.attempt ?? 0) >= STALLED_ATTEMPT && own(each.lastDeploymentVersion))
    .map((activity) => ({ activity, failure: failureOf(activity.lastFailure) }));
  const worst = retried.find(({ failure }) => !failure?.benign) ?? retried[0];
  if (!worst) return [{ ...sample, stall: null }];
  const { activity, failure } = worst;
  const stall = {
    ...toFailingRun(info),
    kind: 'activities',
    activityType: activity.activityType?.name ?? '',
    failure: failure && (withText ? failure : { ...failure, type: null, message: null, encrypted: false }),
  } as const;
  return [{ ...sample, buildId: own(activity.lastDeploymentVersion), stall }];
}

/**
 * Describes the newest running workflows of groups that do not overlap: those with no version or a reported problem,
 * those that each build has started, and older ones. A small group is thus seen whole, however large the others are.
 */
export async function sampleRunning(
  { call, reportedCall, historyCall, reported }: Calls,
  deployment: string,
  queues: string[],
  started: Tally[],
): Promise<SampledRun[]> {
  const settled = `ExecutionTime < ${instant(Date.now() - SETTLING_MS)}`;
  const sample = async (
    query: string,
    ask: Call,
    isOwn: (run: ListedRun) => boolean = () => true,
  ): Promise<SampledRun[]> => {
    const runs = await listRuns(ask, query);
    const weight = runs.length < PAGE_SIZE ? 1 : Math.max(1, (await countRuns(ask, query)) / runs.length);
    const described = await Promise.all(runs.filter(isOwn).map((run) => describeRun(call, toFailingRun(run))));
    return described.flatMap((run) => (run ? toSample(deployment, run, weight, historyCall !== null) : []));
  };
  const isUnreported = ({ searchAttributes }: ListedRun): boolean =>
    !searchAttributes?.indexedFields?.TemporalReportedProblems;
  if (queues.length === 0) return [];

  const samples = await reported.ask((isKnown) => {
    const suspects = isKnown ? `(${UNVERSIONED} OR ${REPORTED})` : UNVERSIONED;
    return sample(runningOn(deployment, queues, suspects, settled), isKnown ? reportedCall : call);
  });
  const since = instant(Math.max(...started.map(({ fromAt }) => fromAt)));
  for (const { buildId } of started.filter(({ running }) => running > 0)) {
    const query = runsOf({ deployment, buildId }, RUNNING, `StartTime >= ${since}`, settled);
    samples.push(...(await sample(query, call, isUnreported)));
  }
  const older = runsOf({ deployment, buildId: null }, RUNNING, `StartTime < ${since}`, settled);
  return [...samples, ...(await sample(older, call, isUnreported))];
}
