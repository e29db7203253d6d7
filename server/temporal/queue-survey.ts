import { compareText, matchesAny } from '@/lib/format/text';
import { SECOND } from '@/lib/format/time';
import {
  type HeartbeatsReading,
  type OpenRun,
  type QueueReading,
  type QueueRef,
  queueKey,
  type UnservedQueue,
  type WaitingTask,
} from '@/lib/observation';
import { cutLongText } from '@/lib/observation/limits';
import { isUnserved, likelyMeant } from '@/lib/scene/unserved';
import type { Settings } from '@/lib/settings/settings';
import { instant, oneOf, RUNNING, UNVERSIONED, unpinnedRuns } from '@/lib/work/queries';
import type { Call } from './client';
import { describeRun } from './run-reads';
import { listRuns, PAGE_SIZE } from './visibility-reads';
import { isOpen, toOpenRun, waitingTasksOf } from './waiting-tasks';
import { toInstant } from './wire';
import { readQueue } from './worker-reads';

const MOST_PAGES = 2;
/** The names that one question leaves out. */
const MOST_PASSED = 100;
const MOST_UNSERVED = 20;
const DESCRIBED_PER_QUEUE = 3;
const KEPT_POLLERS = 10;
/** Any run is without a version until its first task is done. */
const SETTLING_MS = 5 * SECOND;

/** What the deployments that we follow in the namespace already know. */
export interface Surroundings {
  /** Their own rules judge these. */
  judged: QueueRef[];
  heartbeats: HeartbeatsReading[];
  /** Activities that their runs wait for. */
  activities: WaitingTask[];
}

type Suspect = Pick<UnservedQueue, 'run'> & { queue: QueueRef };

/**
 * Finds queues on which work waits for nobody. Each round lists a few runs that no versioned worker has touched, and
 * leaves their queues out of the next list, so that in time it passes every queue, however many runs each has.
 */
export class QueueSurvey {
  /** The visibility calls of the last round. */
  cost = 1;
  private passed: string[] = [];
  private beforeAt: number | null = null;

  constructor(private readonly settings: Pick<Settings, 'pollerTimeoutMs' | 'ignoreTaskQueues'>) {}

  async read(call: Call, around: Surroundings, previous: UnservedQueue[]): Promise<UnservedQueue[]> {
    let cost = 0;
    const counted: Call = (bucket, request) => {
      if (bucket === 'visibility') cost++;
      return call(bucket, request);
    };
    const known = await Promise.all(previous.map((each) => this.stillWaiting(counted, each)));
    const runs = await this.nextRuns(counted, previous);
    const judged = new Set(around.judged.map(queueKey));
    const isOpenCase = ({ queue }: Suspect): boolean =>
      !judged.has(queueKey(queue)) && !matchesAny(queue.name, this.settings.ignoreTaskQueues);
    const { pollerTimeoutMs } = this.settings;
    const beating = around.heartbeats.flatMap(({ readAt, workers }) =>
      workers.flatMap(({ beatAt, taskQueue }) => (readAt - beatAt <= pollerTimeoutMs ? taskQueue : [])),
    );
    const names = [...new Set([...around.judged.map(({ name }) => name), ...beating])];
    const described = await Promise.all(runs.map((run) => this.activitiesOf(call, run).catch(() => [])));
    const activities = [...described.flat(), ...around.activities];
    const own = runs.map((run): Suspect => ({ run, queue: { name: run.taskQueue, type: 'workflow' } }));
    // A worker with every activity slot in use looks like none at all, so an activity queue needs a second sign.
    const isSuspect = ({ run, queue: { name } }: Suspect): boolean =>
      !beating.includes(name) && (name === run.taskQueue || likelyMeant(name, names) !== null);
    const suspects = [...known.flat(), ...own, ...activities.filter(isSuspect)].filter(isOpenCase);

    const readings = new Map<string, QueueReading>();
    const read = async (queue: QueueRef): Promise<QueueReading> => {
      const before = previous.find((each) => queueKey(each) === queueKey(queue)) ?? null;
      const reading = readings.get(queueKey(queue)) ?? (await readQueue(call, queue, before, false));
      readings.set(queueKey(queue), reading);
      return reading;
    };
    const timeout = { pollerTimeoutMs, clockLagMs: 0 };
    const unserved = new Map<string, UnservedQueue>();
    for (const { queue, run } of suspects) {
      if (unserved.has(queueKey(queue)) || unserved.size === MOST_UNSERVED) continue;
      const reading = await read(queue);
      if (!reading.backlog?.count) continue;
      const sibling = queue.type === 'workflow' ? null : await read({ ...queue, type: 'workflow' });
      if (!isUnserved(reading, sibling, timeout)) continue;
      const pollers = reading.pollers.toSorted((a, b) => b.polledAt - a.polledAt).slice(0, KEPT_POLLERS);
      const nearest = pollers.length > 0 ? null : likelyMeant(queue.name, names);
      unserved.set(queueKey(queue), { ...reading, pollers, run, nearest });
    }
    this.cost = cost;
    return cutLongText([...unserved.values()].sort((a, b) => compareText(queueKey(a), queueKey(b))));
  }

  /** The task of a run that has closed stays in the backlog, so a queue counts only while an open run is on it. */
  private async stillWaiting(call: Call, { name, type, run }: UnservedQueue): Promise<Suspect[]> {
    const queue = { name, type };
    if (type !== 'workflow') {
      const activities = await this.activitiesOf(call, run).catch(() => [{ queue, run }]);
      return activities.filter((each) => each.queue.name === name);
    }
    if (isOpen(await describeRun(call, run).catch(() => null))) return [{ queue, run }];
    const others = await listRuns(call, unpinnedRuns(name, Date.now()), 1);
    return others.map((other) => ({ queue, run: toOpenRun(other) }));
  }

  private async activitiesOf(call: Call, run: OpenRun): Promise<WaitingTask[]> {
    const description = await describeRun(call, run);
    return isOpen(description) ? waitingTasksOf(run, description).filter(({ queue }) => queue.type === 'activity') : [];
  }

  /** A few runs of each queue that this sweep has not passed yet. Those with a start delay or a cron are not due. */
  private async nextRuns(call: Call, known: UnservedQueue[]): Promise<OpenRun[]> {
    const reported = known.flatMap(({ name, type }) => (type === 'workflow' ? name : []));
    const runs: OpenRun[] = [];
    let { passed, beforeAt } = this;
    for (let page = 0; page < MOST_PAGES; page++) {
      const others = [...passed, ...reported];
      const conditions = [
        ...[RUNNING, UNVERSIONED, `ExecutionTime < ${instant(Date.now() - SETTLING_MS)}`],
        ...(others.length > 0 ? [`TaskQueue NOT IN ${oneOf(others)}`] : []),
        ...(beforeAt === null ? [] : [`StartTime < ${instant(beforeAt)}`]),
      ];
      const listed = await listRuns(call, conditions.join(' AND '));
      const open = listed.map(toOpenRun).filter(({ taskQueue }) => taskQueue);
      const names = [...new Set(open.map(({ taskQueue }) => taskQueue))];
      runs.push(...names.flatMap((name) => open.filter((run) => run.taskQueue === name).slice(0, DESCRIBED_PER_QUEUE)));
      if (listed.length < PAGE_SIZE) {
        [passed, beforeAt] = [[], null];
        break;
      }
      passed = [...passed, ...names];
      // The newest come first, so all that started after this page's last run are on queues that we have passed.
      if (passed.length > MOST_PASSED)
        [passed, beforeAt] = [passed.slice(-MOST_PASSED), toInstant(listed.at(-1)?.startTime)];
    }
    [this.passed, this.beforeAt] = [passed, beforeAt];
    return runs;
  }
}
