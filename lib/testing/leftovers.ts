import type { LeftoverPlan } from '../assess/plan-leftovers';
import type { LeftoverFacts, QueueRef, QueueRouting, Reading, VersionRef } from '../observation';
import { queueKey } from '../observation';
import type { Temporal } from './temporal';

type Read = <T extends object>(key: string, pace: 'normal', answer: () => T) => T & Reading;

const PAGE = 15;

/** What Temporal knows beyond a deployment's own routing: who gets each queue, and the runs that old builds left. */
export class Leftovers {
  /** By queue name, laid over the routing that the deployment gives it. */
  readonly rerouted = new Map<string, Partial<QueueRouting>>();
  /** By build, the runs that are pinned to it outside its drainage. */
  readonly stranded = new Map<string, { count: number; waits?: boolean }>();
  /** The runs of the tasks in the backlog have closed. */
  runsClosed = false;

  constructor(private readonly temporal: Temporal) {}

  routingOf(queue: QueueRef): QueueRouting {
    const { routing, queuesOf, deploymentName } = this.temporal;
    const polling = (buildId: string | null): VersionRef | null =>
      buildId && queuesOf.get(buildId)?.some((each) => queueKey(each) === queueKey(queue))
        ? { deploymentName, buildId }
        : null;
    const ramping = polling(routing.ramping);
    return {
      current: polling(routing.current),
      ramping,
      rampPercentage: ramping ? routing.rampPercentage : 0,
      changedAt: this.temporal.summary(routing.current)?.lastCurrentAt ?? null,
      ...this.rerouted.get(queue.name),
    };
  }

  facts(plan: LeftoverPlan, read: Read, intervalMs: number): LeftoverFacts {
    const run = { workflowId: 'order-1', runId: 'run-1', taskQueue: 'orders' };
    const task = { run, queue: { name: 'orders', type: 'workflow' }, sinceAt: null } as const;
    const others = (): string[] => [...this.stranded.keys()].filter((build) => !plan.knownBuilds.includes(build));
    return {
      intervalMs,
      pinnedBuilds: read('pinned builds', 'normal', () => ({ builds: others() })).builds,
      stranded: plan.stranded.map(({ buildId }) =>
        read(`stranded ${buildId}`, 'normal', () => {
          const { count = 0, waits } = this.stranded.get(buildId) ?? {};
          const seen = { described: Math.min(count, PAGE), example: count > 0 ? run : null, nextBeforeAt: null };
          return { buildId, count, ...seen, waiting: waits ? task : null };
        }),
      ),
      unpinned: plan.unpinned.map((taskQueue) =>
        read(`unpinned ${taskQueue}`, 'normal', () => {
          const tasks = this.temporal.waiting.filter(({ buildId, queue }) => !buildId && queue.name === taskQueue);
          return { taskQueue, count: this.runsClosed ? 0 : tasks.reduce((sum, { count }) => sum + count, 0) };
        }),
      ),
    };
  }
}
