import { defaultPayloadConverter } from '@temporalio/client';
import type { StrandedReading, WaitingTask } from '@/lib/observation';
import { cutLongText } from '@/lib/observation/limits';
import { instant, isGate, oneOf, PINNED, RUNNING, strandedRuns, type VersionName } from '@/lib/work/queries';
import type { Call } from './client';
import { describeRun } from './run-reads';
import { countRuns, type ListedRun, listRuns, PAGE_SIZE } from './visibility-reads';
import { isOpen, toOpenRun, waitingTasksOf } from './waiting-tasks';
import { toInstant } from './wire';

/** Temporal's default limit for a namespace, so that one question usually covers them all. */
export const DEPLOYMENTS_PER_QUESTION = 100;
const MOST_PAGES = 3;

/** Deployment names hold no colon, and build IDs may. */
function versionOf({ searchAttributes }: ListedRun): { deployment: string; buildId: string } {
  const payload = searchAttributes?.indexedFields?.TemporalWorkerDeploymentVersion;
  const [deployment = '', ...build] = String(payload ? defaultPayloadConverter.fromPayload(payload) : '').split(':');
  return { deployment, buildId: build.join(':') };
}

/**
 * By deployment, the builds other than the given ones that have pinned runs. Asking for what is not known finds builds
 * that were pruned before we first looked, and the question does not grow with a deployment's past.
 */
export async function readPinnedBuilds(call: Call, known: Map<string, string[]>): Promise<Map<string, string[]>> {
  const found = new Map([...known.keys()].map((deployment) => [deployment, new Set<string>()]));
  const deployments = [...known.keys()];
  for (let from = 0; from < deployments.length; from += DEPLOYMENTS_PER_QUESTION) {
    const some = deployments.slice(from, from + DEPLOYMENTS_PER_QUESTION);
    const passed = new Set(some.flatMap((name) => known.get(name)?.map((build) => `${name}:${build}`) ?? []));
    for (let page = 0; page < MOST_PAGES; page++) {
      const others = passed.size > 0 ? [`TemporalWorkerDeploymentVersion NOT IN ${oneOf([...passed])}`] : [];
      const query = [`TemporalWorkerDeployment IN ${oneOf(some)}`, PINNED, RUNNING, ...others].join(' AND ');
      const runs = await listRuns(call, query);
      for (const run of runs) {
        const { deployment, buildId } = versionOf(run);
        passed.add(`${deployment}:${buildId}`);
        if (buildId && !isGate(deployment, toOpenRun(run).workflowId)) found.get(deployment)?.add(buildId);
      }
      if (runs.length < PAGE_SIZE) break;
    }
  }
  return new Map([...found].map(([deployment, builds]) => [deployment, cutLongText([...builds].sort())]));
}

/**
 * A version that Temporal has deleted has no backlog to read, so only its runs can tell that a task waits. Each reading
 * describes a page of them, and the next goes on from there. `queues` are those that the build is known to have polled.
 */
export async function readStranded(
  calls: { visibility: Call; describe: Call },
  version: VersionName & { buildId: string },
  queues: string[],
  previous: StrandedReading | null,
): Promise<StrandedReading> {
  const query = strandedRuns(version);
  const beforeAt = previous?.nextBeforeAt;
  const listed = await listRuns(calls.visibility, beforeAt ? `${query} AND StartTime < ${instant(beforeAt)}` : query);
  const isFull = listed.length === PAGE_SIZE;
  const count = isFull || beforeAt ? await countRuns(calls.visibility, query) : listed.length;
  // Not before the list, which may have waited long for the budget.
  const readAt = Date.now();
  const runs = listed.map(toOpenRun);
  const waited = count > 0 ? previous?.waiting?.run : undefined;
  const asked = waited ? [waited, ...runs.filter(({ runId }) => runId !== waited.runId)] : runs;
  // The count stands even when we may not describe runs.
  const descriptions = await Promise.all(asked.map((run) => describeRun(calls.describe, run).catch(() => null)));
  const tasks = asked.flatMap((run, index): WaitingTask[] => {
    const description = descriptions[index] ?? null;
    if (!isOpen(description)) return [];
    const { versioningOverride: moved, deploymentVersion } = description.workflowExecutionInfo?.versioningInfo ?? {};
    const pinnedTo = moved?.pinned?.version ?? deploymentVersion;
    if (moved?.autoUpgrade || pinnedTo?.buildId !== version.buildId) return [];
    // An activity on a queue that the build never polled goes to that queue's own workers.
    return waitingTasksOf(run, description).filter(({ queue }) => [run.taskQueue, ...queues].includes(queue.name));
  });
  return cutLongText({
    readAt,
    buildId: version.buildId,
    count,
    described: descriptions.filter(Boolean).length,
    example: count > 0 ? (tasks[0]?.run ?? runs[0] ?? previous?.example ?? null) : null,
    waiting: tasks[0] ?? null,
    nextBeforeAt: isFull && count > PAGE_SIZE ? toInstant(listed.at(-1)?.startTime) : null,
  });
}
