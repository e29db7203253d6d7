import type { Pace, ReadPlan } from '../assess/plan';
import type { WorkPlan } from '../assess/plan-work';
import { DAY } from '../format/time';
import {
  type Problem,
  type QueueReading,
  queueKey,
  type Reading,
  type TemporalFacts,
  type WorkFacts,
} from '../observation';
import { nextQueueReading } from '../scene/queue-reading';
import { thresholds } from '../settings/thresholds';
import type { Temporal } from './temporal';

/** Reads only what the last plan asks for, at its pace, so a fact that the plan forgets is missing in tests too. */
export class Reader {
  private readonly readings = new Map<string, Reading>();
  private trigger: string | null = null;
  private failed = false;
  facts: TemporalFacts;

  constructor(
    private readonly temporal: Temporal,
    private readonly intervalMs: number,
  ) {
    this.facts = {
      address: 'temporal.example:7233',
      namespace: 'default',
      uiUrl: 'https://temporal.example',
      problem: null,
      queueIntervalMs: intervalMs,
      routingIntervalMs: intervalMs,
      visibilityIntervalMs: 2 * intervalMs,
      routing: null,
      versionQueues: [],
      queues: [],
      backlogs: [],
      heartbeats: null,
      pinned: [],
      gates: [],
      work: { intervalMs, problem: null, reading: null },
      neighbours: { total: 0, silent: 0 },
    };
  }

  /** Says whether there is news. */
  fail(problem: Problem): boolean {
    const isNews = this.facts.problem === null;
    if (isNews) this.facts = { ...this.facts, problem };
    this.failed = true;
    return isNews;
  }

  /** Says whether there is news. */
  follow(plan: ReadPlan, readAt: number): boolean {
    const { temporal, failed, intervalMs } = this;
    const { traffic } = temporal;
    const hurried = failed || plan.trigger !== this.trigger;
    const every = { urgent: thresholds.unsettledReadMs, normal: intervalMs, rare: 8 * intervalMs };
    const known = new Map(this.readings);
    let isNews = false;
    const read = <T extends object>(key: string, pace: Pace, answer: (before?: T & Reading) => T): T & Reading => {
      const before = known.get(key) as (T & Reading) | undefined;
      const isDue =
        !before || readAt - before.readAt >= every[pace] - 100 || (hurried && /^(routing|queue|gate)/.test(key));
      const reading = isDue ? { ...JSON.parse(JSON.stringify(answer(before))), readAt } : before;
      isNews ||= isDue;
      this.readings.set(key, reading);
      return reading;
    };
    const readWork = (work: WorkPlan): WorkFacts => {
      const facts = { intervalMs: Math.max(intervalMs, every[work.pace]), problem: null, reading: null };
      const key = `work ${JSON.stringify([work.stretch?.sinceAt, work.stretch?.promotedAt, work.builds])}`;
      if (!traffic.denied || traffic.denied === 'describe')
        return { ...facts, reading: read(key, work.pace, () => traffic.read(work)) };
      const problem: Problem =
        traffic.denied === 'in time'
          ? { kind: 'timeout', detail: 'Deadline exceeded.', sinceAt: 0 }
          : { kind: 'forbidden', detail: 'Request unauthorized.', sinceAt: 0 };
      return { ...facts, problem, reading: this.facts.work?.reading ?? null };
    };
    this.readings.clear();
    this.trigger = plan.trigger;
    this.failed = false;
    this.facts = {
      ...this.facts,
      problem: null,
      routing: read('routing', plan.routing === 'urgent' ? 'urgent' : 'normal', () => ({
        ...temporal.routing,
        exists: temporal.queuesOf.size > 0,
      })),
      queues: [...new Map(plan.queues.map((queue) => [queueKey(queue), queue]))].map(([key, { name, type }]) => {
        const wants = plan.queues.filter((queue) => queueKey(queue) === key);
        const pace = wants.some((queue) => queue.pace === 'urgent') ? 'urgent' : 'normal';
        const isWide = temporal.tellsPartitions && wants.some(({ inDoubt }) => inDoubt);
        return read<Omit<QueueReading, 'readAt'>>(`queue ${key}`, pace, (before) => {
          const answer = {
            name,
            type,
            readAt,
            pollers: temporal.pollers({ name, type }).filter(({ offRoot }) => isWide || !offRoot),
            backlog: temporal.backlog({ name, type }),
            routing: temporal.leftovers.routingOf({ name, type }),
            rateLimit: temporal.rateLimit,
            ...(isWide && { partitions: { count: 4, complete: true, readAt } }),
          };
          return nextQueueReading(answer, before ?? null, failed);
        });
      }),
      versionQueues: plan.versions.map(({ buildId, pace }) =>
        read(`version ${buildId}`, pace, () => ({ buildId, queues: temporal.queuesOf.get(buildId) ?? [] })),
      ),
      backlogs: plan.backlogs.map((buildId) =>
        read(`backlog ${buildId}`, 'normal', () => ({
          buildId,
          queues: (temporal.queuesOf.get(buildId) ?? []).map((queue) => ({
            ...queue,
            backlog: temporal.backlog(queue, buildId),
          })),
        })),
      ),
      heartbeats: read('heartbeats', 'normal', () => ({
        workers: [...temporal.heartbeats.values()].map((beat) => traffic.withCounters(beat)),
      })),
      pinned: plan.pinned.map((buildId) =>
        read(`pinned ${buildId}`, 'normal', () => {
          const count = temporal.pinned.get(buildId) ?? 0;
          const startedAt = (temporal.summary(buildId)?.lastDeactivatedAt ?? readAt) - DAY;
          if (count === 0) return { buildId, count, oldest: null };
          const failure = { type: null, message: 'card expired', encrypted: false, benign: false };
          const wait = { kind: 'failing-activity', name: 'charge', attempt: 40, failure } as const;
          const list = { readAt: startedAt + DAY, total: count, count, types: [{ name: 'order', count }] };
          return { buildId, count, oldest: { workflowId: 'order-1', runId: 'run-1', startedAt, wait }, list };
        }),
      ),
      ...(plan.queues.some(({ serving }) => serving) && {
        failingQueues: read('failing queues', 'normal', () =>
          traffic.failingQueues(plan.queues.map(({ name }) => name)),
        ),
      }),
      leftovers: plan.leftovers && temporal.leftovers.facts(plan.leftovers, read, intervalMs),
      work: plan.work ? readWork(plan.work) : { intervalMs, problem: null, reading: null },
      retries: plan.retries?.map(({ buildId, wokeAt }) =>
        read(`retries ${buildId} ${wokeAt}`, 'normal', () => ({
          buildId,
          activities: temporal.retried.get(buildId) ?? [],
        })),
      ),
      gates: plan.gates.map(({ buildId, workflowId, pace }) =>
        read(`gate ${workflowId}`, pace, () => ({ buildId, workflowId, run: temporal.gates.get(workflowId) ?? null })),
      ),
    };
    return isNews;
  }
}
