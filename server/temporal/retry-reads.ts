import type { temporal } from '@temporalio/proto';
import type { RetriesPlan } from '@/lib/assess/plan-retries';
import { cutLongText } from '@/lib/observation/limits';
import type { RetriedActivity, RetriesReading } from '@/lib/observation/retries';
import { thresholds } from '@/lib/settings/thresholds';
import { instant, oneOf, RUNNING } from '@/lib/work/queries';
import type { Call } from './client';
import { describeRun, failureOf, type RunId } from './run-reads';
import { toFailingRun } from './running-reads';
import { listRuns } from './visibility-reads';
import { toInstant, toMillis } from './wire';

type PendingActivity = temporal.api.workflow.v1.IPendingActivityInfo;

const START_TO_CLOSE = 1;
const HEARTBEAT = 4;
const MOST_ACTIVITIES = 10;

/** How long the last attempt had been silent when it failed. */
function silenceMs({ lastFailure, activityOptions: options }: PendingActivity): number {
  const type: number | null | undefined = lastFailure?.timeoutFailureInfo?.timeoutType;
  if (type === HEARTBEAT) return toMillis(options?.heartbeatTimeout);
  return type === START_TO_CLOSE ? toMillis(options?.startToCloseTimeout) : 0;
}

/** Temporal notes the time of a failure only if a worker reports it. That of a timeout precedes the retry by its backoff. */
function failureTime(activity: PendingActivity): number | null {
  if (!activity.lastFailure?.timeoutFailureInfo) return toInstant(activity.lastAttemptCompleteTime);
  const { initialInterval, backoffCoefficient, maximumInterval } = activity.activityOptions?.retryPolicy ?? {};
  const grownMs = toMillis(initialInterval) * (backoffCoefficient || 1) ** ((activity.attempt ?? 2) - 2);
  const at = toMillis(activity.scheduledTime) - Math.round(Math.min(grownMs, toMillis(maximumInterval) || Infinity));
  return at > 0 ? at : null;
}

function toRetried(run: RunId, activity: PendingActivity): RetriedActivity[] {
  const failedAt = failureTime(activity);
  if (failedAt === null || !activity.lastFailure || failureOf(activity.lastFailure)?.benign) return [];
  const { workflowId, runId } = run;
  const activityType = activity.activityType?.name ?? '';
  const aliveAt = failedAt - silenceMs(activity);
  return [{ workflowId, runId, activityType, attempt: activity.attempt ?? 0, failedAt, aliveAt }];
}

/** The build's own runs first, then those of other queues, for which it may run activities. */
function queriesOf({ queues, zeroAt }: RetriesPlan): string[] {
  const older = `${RUNNING} AND StartTime <= ${instant(zeroAt + thresholds.clockSkewMs)}`;
  return queues.length > 0 ? ['IN', 'NOT IN'].map((is) => `${older} AND TaskQueue ${is} ${oneOf(queues)}`) : [older];
}

/**
 * Visibility cannot search pending activities, so this describes the newest runs that were open at the scale-down.
 * It stops at the first group of runs in which an attempt of this build has failed since then.
 */
export async function readRetries(
  calls: { list: Call; describe: Call },
  deploymentName: string,
  plan: RetriesPlan,
): Promise<RetriesReading> {
  const readAt = Date.now();
  const described = new Set<string>();
  const activities: RetriedActivity[] = [];
  async function describe(runs: RunId[]): Promise<void> {
    for (const run of runs) {
      if (described.has(run.runId)) continue;
      described.add(run.runId);
      const pending = (await describeRun(calls.describe, run))?.pendingActivities ?? [];
      const own = pending.filter(
        ({ lastDeploymentVersion: last }) => last?.deploymentName === deploymentName && last.buildId === plan.buildId,
      );
      activities.push(...own.flatMap((activity) => toRetried(run, activity)));
    }
  }

  await describe(plan.runs);
  for (const query of queriesOf(plan)) {
    if (activities.some(({ failedAt }) => failedAt >= plan.zeroAt)) break;
    await describe((await listRuns(calls.list, query)).map(toFailingRun));
  }
  // Those that were last alive nearest to the scale-down are the likeliest to have been cut by it.
  const distance = ({ aliveAt }: RetriedActivity): number => Math.abs(aliveAt - plan.zeroAt);
  const nearest = activities.sort((a, b) => distance(a) - distance(b)).slice(0, MOST_ACTIVITIES);
  return cutLongText({ readAt, buildId: plan.buildId, activities: nearest });
}
