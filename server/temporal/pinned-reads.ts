import { compareText } from '@/lib/format/text';
import { MINUTE } from '@/lib/format/time';
import { pinnedQuery } from '@/lib/links/temporal-ui';
import type { PinnedReading, RunWait } from '@/lib/observation';
import { cutLongText } from '@/lib/observation/limits';
import type { Call } from './client';
import { type Description, describeRun, failureOf, lastEvents, taskFailureIn } from './run-reads';
import { toInstant, toNumber } from './wire';

type Oldest = PinnedReading['oldest'];
type List = NonNullable<PinnedReading['list']>;

const PAGE = 200;
const MOST_PAGES = 5;
const MOST_TYPES = 10;
/** The budget plans only for the counts. Lists take the room that it leaves: a page for every four counts at most. */
const INTERVALS_PER_PAGE = 4;
/** Runs can end and begin while the count and the oldest stay the same. */
const LIST_LIFE_MS = 10 * MINUTE;
const RUNNING = 1;
const SCHEDULED = 1;

export interface PinnedCalls {
  visibility: Call;
  describe: Call;
  /** Null when failure texts are not to be read. */
  history: Call | null;
  /** Between two readings. */
  intervalMs: number;
}

/** SQL visibility cannot sort, and lists the newest first. Where the oldest is out of reach, one page shows the types. */
function pagesFor(total: number): number {
  return total > PAGE * MOST_PAGES ? 1 : MOST_PAGES;
}

async function listRuns(
  call: Call,
  query: string,
  total: number,
): Promise<Pick<List, 'count' | 'types'> & { oldest: Oldest }> {
  const counts = new Map<string, number>();
  let nextPageToken: Uint8Array | null = null;
  let oldest: Oldest = null;
  let count = 0;
  let isWhole = false;
  for (let page = 0; page < pagesFor(total); page++) {
    const { answer } = await call('visibility', (service, namespace) =>
      service.listWorkflowExecutions({ namespace, query, pageSize: PAGE, nextPageToken }),
    );
    for (const { execution, type, startTime } of answer.executions) {
      const name = type?.name ?? '';
      counts.set(name, (counts.get(name) ?? 0) + 1);
      const startedAt = toInstant(startTime);
      if (startedAt === null || (oldest && oldest.startedAt <= startedAt)) continue;
      oldest = { workflowId: execution?.workflowId ?? '', runId: execution?.runId ?? '', startedAt };
    }
    count += answer.executions.length;
    isWhole = !answer.nextPageToken?.length;
    if (isWhole) break;
    nextPageToken = answer.nextPageToken;
  }
  const types = [...counts]
    .map(([name, runs]) => ({ name, count: runs }))
    .sort((a, b) => b.count - a.count || compareText(a.name, b.name));
  return { count, types: types.slice(0, MOST_TYPES), oldest: isWhole ? oldest : null };
}

function waitOf(description: Description): RunWait {
  const { pendingWorkflowTask: task, pendingChildren, pendingNexusOperations } = description;
  const activities = description.pendingActivities ?? [];
  const wait = (kind: RunWait['kind'], name?: string | null, attempt?: number | null): RunWait => ({
    kind,
    name: name || null,
    attempt: attempt ?? 1,
    failure: null,
  });
  if ((task?.attempt ?? 0) > 1) return wait('failing-workflow-task', null, task?.attempt);
  const failing = activities.find(({ lastFailure }) => lastFailure);
  if (failing) {
    return {
      ...wait('failing-activity', failing.activityType?.name, failing.attempt),
      failure: failureOf(failing.lastFailure),
    };
  }
  if (task) return wait('workflow-task');
  const [activity] = activities;
  if (activity) {
    return wait(activity.state === SCHEDULED ? 'scheduled-activity' : 'running-activity', activity.activityType?.name);
  }
  if (pendingChildren?.[0]) return wait('child', pendingChildren[0].workflowTypeName);
  if (pendingNexusOperations?.[0]) return wait('nexus-operation', pendingNexusOperations[0].operation);
  return wait('timer-or-signal');
}

function isStillPinned({ workflowExecutionInfo: info }: Description, buildId: string): boolean {
  const override = info?.versioningInfo?.versioningOverride;
  const isMoved = override?.autoUpgrade || (override?.pinned?.version?.buildId ?? buildId) !== buildId;
  return info?.status === RUNNING && !isMoved;
}

/** Null once it has closed or moved. With no answer, it stays the oldest for all we know. */
async function inspect(calls: PinnedCalls, buildId: string, oldest: Oldest): Promise<Oldest> {
  if (!oldest) return null;
  const { wait: before, ...run } = oldest;
  const description = await describeRun(calls.describe, run).catch(() => undefined);
  if (description === undefined) return run;
  if (!description || !isStillPinned(description, buildId)) return null;
  const wait = waitOf(description);
  if (!calls.history) return { ...run, wait: { ...wait, failure: null } };
  if (wait.kind !== 'failing-workflow-task') return { ...run, wait };
  // The history records only the first failure of a task, so one reading of it is enough.
  const known = before?.kind === wait.kind && before.attempt <= wait.attempt ? before.failure : null;
  const failure = known ?? taskFailureIn(await lastEvents(calls.history, run).catch(() => []));
  return { ...run, wait: { ...wait, failure } };
}

/** A draining version gets new runs by continue-as-new and as children, so only the oldest itself can say that it is still open. */
function isListDue(list: List, { readAt, count, oldest }: PinnedReading, intervalMs: number): boolean {
  const pages = Math.min(pagesFor(list.total), Math.ceil(list.total / PAGE));
  const ageMs = readAt - list.readAt;
  if (ageMs < pages * INTERVALS_PER_PAGE * intervalMs) return false;
  const lacksOldest = !oldest && count <= PAGE * MOST_PAGES;
  return list.total !== count || list.count === 0 || lacksOldest || ageMs > LIST_LIFE_MS;
}

/** Only the count must succeed: a list or a description that fails leaves its own part out. */
export async function readPinned(
  calls: PinnedCalls,
  deploymentName: string,
  buildId: string,
  previous: PinnedReading | null,
): Promise<PinnedReading> {
  const query = pinnedQuery(deploymentName, buildId);
  const { answer, readAt } = await calls.visibility('visibility', (service, namespace) =>
    service.countWorkflowExecutions({ namespace, query }),
  );
  const count = toNumber(answer.count);
  if (count <= 0) return { readAt, buildId, count: 0, oldest: null };
  const reading = { readAt, buildId, count, oldest: await inspect(calls, buildId, previous?.oldest ?? null) };
  if (previous?.list && !isListDue(previous.list, reading, calls.intervalMs)) {
    return cutLongText({ ...reading, list: previous.list });
  }
  const nothing = { count: 0, types: [], oldest: null };
  const { oldest, ...listed } = await listRuns(calls.visibility, query, count).catch(() => nothing);
  if (oldest && oldest.runId !== reading.oldest?.runId) reading.oldest = await inspect(calls, buildId, oldest);
  return cutLongText({ ...reading, list: { readAt, total: count, ...listed } });
}
