import {
  type GateReading,
  type HeartbeatsReading,
  type PinnedReading,
  type QueueReading,
  queueKey,
  type VersionBacklogReading,
  type VersionQueuesReading,
} from '@/lib/observation';
import type { RetriesReading } from '@/lib/observation/retries';
import type { Demand, Share } from './budget';
import type { Call } from './client';
import { readVersion } from './deployment-reads';
import type { Feature } from './features';
import { readGate } from './gate-reads';
import { HeartbeatReads } from './heartbeat-reads';
import { ownHeartbeats } from './own-heartbeats';
import type { PacedPlan } from './paced-plan';
import { PartitionReads } from './partition-reads';
import { readPinned } from './pinned-reads';
import { RARE_INTERVALS, type Want } from './refresher';
import { type OnResult, type ReadingKind, RefresherSet } from './refresher-set';
import { repeatsHeartbeats, repeatsQueue, repeatsReading } from './repeats';
import { retryReadings } from './retry-readings';
import { readQueue } from './worker-reads';

export const HEARTBEAT_INTERVALS = 2;

interface ReadingsOptions {
  call(want: Want, feature: Feature): Call;
  /** This many poll intervals, or longer when the budget is short. */
  intervalMs(share: Share, intervals?: number): number;
  /** The same for a question to the whole namespace. */
  surveyMs(intervals: number): number;
  idleRoundMs(): number;
  isCrowded(): boolean;
  gateFailureText: boolean;
  failureText: boolean;
  /** Sees each reading of a queue before the deployments hear of it. */
  onQueueRead(reading: QueueReading, previous: QueueReading | null): void;
  onResult: OnResult;
}

/** The readings of versions, queues, gates and workers that a plan can ask for, and which call gets each. */
export class Readings {
  readonly versions: RefresherSet<VersionQueuesReading>;
  readonly backlogs: RefresherSet<VersionBacklogReading>;
  readonly pinned: RefresherSet<PinnedReading>;
  readonly queues: RefresherSet<QueueReading>;
  readonly gates: RefresherSet<GateReading>;
  readonly heartbeats: RefresherSet<HeartbeatsReading>;
  readonly retries: RefresherSet<RetriesReading>;
  private readonly partitionReads = new PartitionReads();
  private readonly heartbeatReads = new HeartbeatReads();
  private readonly doubts = new Map<string, string[]>();
  private readonly all: Pick<RefresherSet<unknown>, 'follow'>[] = [];

  constructor(private readonly options: ReadingsOptions) {
    const { call, intervalMs, surveyMs, isCrowded, gateFailureText, failureText, onQueueRead, onResult } = options;
    const add = <T>(kind: ReadingKind<T>): RefresherSet<T> => {
      const set = new RefresherSet(kind, onResult);
      this.all.push(set);
      return set;
    };

    this.versions = add<VersionQueuesReading>({
      what: "a version's queues",
      intervalMs: () => intervalMs(isCrowded() ? 'newVersions' : 'deployment'),
      endsUrgency: ({ queues }) => queues.length > 0,
      restMs: () => (isCrowded() ? intervalMs('restingVersions', RARE_INTERVALS) : null),
      wanted: (plan, name) =>
        plan.versions.map(({ buildId, pace, serving = true, unlisted = [] }) => ({
          key: `${name}:${buildId}`,
          pace,
          serving,
          trigger: unlisted.join(),
          read: async ({ want }) =>
            (await readVersion(call(want, 'worker deployment versions'), name, buildId, false)).names,
        })),
      repeats: repeatsReading,
    });

    this.backlogs = add<VersionBacklogReading>({
      what: "a version's backlog",
      intervalMs: () => intervalMs('deployment'),
      wanted: (plan, name) =>
        plan.backlogs.map((buildId) => ({
          key: `${name}:${buildId}`,
          pace: 'normal',
          serving: true,
          read: async ({ want }) =>
            (await readVersion(call(want, 'worker deployment versions'), name, buildId, true)).backlogs,
        })),
      repeats: () => false,
    });

    this.pinned = add<PinnedReading>({
      what: 'pinned workflows',
      intervalMs: () => intervalMs('visibility'),
      wanted: (plan, name) =>
        plan.pinned.map((buildId) => ({
          key: `${name}:${buildId}`,
          pace: 'normal',
          serving: true,
          read: ({ want, previous }) => {
            const calls = {
              visibility: call(want, 'pinned workflows'),
              describe: call(want, 'open runs'),
              history: failureText ? call(want, 'workflow failures') : null,
              intervalMs: intervalMs('visibility'),
            };
            return readPinned(calls, name, buildId, previous);
          },
        })),
      repeats: repeatsReading,
    });

    this.queues = add<QueueReading>({
      what: 'a task queue',
      intervalMs: () => intervalMs('other'),
      idleRoundMs: options.idleRoundMs,
      wanted: (plan) =>
        plan.queues.map(({ pace, serving, inDoubt, ...queue }) => ({
          key: queueKey(queue),
          pace: plan.isIdle ? 'idle' : pace,
          serving,
          inDoubt,
          read: async ({ want, previous, afterFailure }) => {
            const others = want.inDoubt
              ? this.partitionReads.read(call(want, 'task queue partitions'), queue, previous?.partitions)
              : undefined;
            const reading = await readQueue(call(want, 'task queues'), queue, previous, afterFailure, others);
            onQueueRead(reading, previous);
            return reading;
          },
        })),
      repeats: (before, after, plan) => repeatsQueue(before, after, plan.calmPollAgeMs ?? 0),
    });

    this.gates = add<GateReading>({
      what: 'a gate',
      intervalMs: () => intervalMs('other'),
      wanted: (plan) =>
        plan.gates.map(({ pace, ...gate }) => ({
          key: gate.workflowId,
          pace,
          serving: false,
          read: ({ want, previous }) =>
            readGate(call(want, 'gate runs'), gate, previous, gateFailureText ? call(want, 'gate failures') : null),
        })),
      repeats: repeatsReading,
    });

    this.retries = add(retryReadings(call, () => intervalMs('visibility', HEARTBEAT_INTERVALS)));

    this.heartbeats = add<HeartbeatsReading>({
      what: 'worker heartbeats',
      intervalMs: () => surveyMs(HEARTBEAT_INTERVALS),
      wanted: (plan) => [
        {
          key: 'namespace',
          pace: plan.queues.some(({ pace }) => pace === 'urgent') ? 'urgent' : 'normal',
          serving: true,
          read: ({ want }) => this.heartbeatReads.read(call(want, 'worker heartbeats'), this.doubts),
        },
      ],
      repeats: (before, after, plan, name) =>
        repeatsHeartbeats(ownHeartbeats(before, plan, name), ownHeartbeats(after, plan, name)),
    });
  }

  /** With no plan, nothing more is read for this deployment. */
  follow(name: string, plan: PacedPlan | null): void {
    const inDoubt = plan?.queues.flatMap((queue) => (queue.inDoubt ? [queue.name] : []));
    if (inDoubt) this.doubts.set(name, inDoubt);
    else this.doubts.delete(name);
    for (const set of this.all) set.follow(name, plan);
  }

  /** Reads soon what a change of pods, replicas or gates may have altered. */
  hurry(name: string): void {
    const openGates = this.gates.of(name).filter(({ value }) => !value?.run?.closedAt);
    for (const refresher of [...this.queues.of(name), ...openGates]) refresher.hurry();
  }

  /** The calls that one round of these readings makes. */
  demand(): Demand {
    const { versions, queues, backlogs, pinned, heartbeats } = this;
    const surveys = heartbeats.size * this.heartbeatReads.calls;
    const isCrowded = this.options.isCrowded();
    return {
      deployment: backlogs.size + (isCrowded ? 0 : versions.size / RARE_INTERVALS),
      newVersions: versions.size - versions.paces.rare,
      restingVersions: versions.paces.rare,
      visibility: surveys + pinned.size,
      surveys,
      other: queues.size - queues.paces.idle,
      idleQueues: queues.paces.idle,
    };
  }
}
