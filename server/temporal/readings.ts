import { isDeepStrictEqual } from 'node:util';
import type { ReadPlan } from '@/lib/assess/plan';
import {
  type GateReading,
  type Heartbeat,
  type HeartbeatsReading,
  type PinnedReading,
  type QueueReading,
  queueKey,
  type RoutingReading,
  type VersionBacklogReading,
  type VersionQueuesReading,
  type VersionRef,
} from '@/lib/observation';
import type { RetriesReading } from '@/lib/observation/retries';
import type { Bucket, Share } from './budget';
import type { Call } from './client';
import { readRouting, readVersion } from './deployment-reads';
import type { Feature } from './features';
import { readGate } from './gate-reads';
import { HeartbeatReads } from './heartbeat-reads';
import { PartitionReads } from './partition-reads';
import { readPinned } from './pinned-reads';
import { RARE_INTERVALS, type Want } from './refresher';
import { type OnResult, type ReadingKind, RefresherSet } from './refresher-set';
import { repeatsHeartbeats, repeatsQueue, repeatsReading } from './repeats';
import { retryReadings } from './retry-readings';
import { readQueue } from './worker-reads';

/**
 * The change that hurries us also starts a pass of the controller. While Temporal is busy with a deployment it takes one
 * read of it and refuses a second, and a controller that is refused waits for 30 s.
 */
const GIVE_WAY_MS = 1000;

const HEARTBEAT_INTERVALS = 2;

interface ReadingsOptions {
  call(want: Want, feature: Feature): Call;
  /** This many poll intervals, or longer when the budget is short. */
  intervalMs(bucket: Bucket, intervals?: number): number;
  gateFailureText: boolean;
  failureText: boolean;
  /** Sees each reading of a queue before the deployments hear of it. */
  onQueueRead(reading: QueueReading): void;
  onResult: OnResult;
}

/** One reading holds the workers of a whole namespace. */
export function ownHeartbeats({ workers }: HeartbeatsReading, plan: ReadPlan, name: string): Heartbeat[] {
  const hosts = new Set(plan.hosts);
  return workers.filter(
    ({ deploymentName, host, identity }) =>
      deploymentName === name || hosts.has(host ?? '') || hosts.has(identity.split('@')[1] ?? ''),
  );
}

/** Every kind of reading that a plan can ask for, and which call gets it. */
export class Readings {
  readonly routing: RefresherSet<RoutingReading>;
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

  constructor({ call, intervalMs, gateFailureText, failureText, onQueueRead, onResult }: ReadingsOptions) {
    const add = <T>(kind: ReadingKind<T>): RefresherSet<T> => {
      const set = new RefresherSet(kind, onResult);
      this.all.push(set);
      return set;
    };

    this.routing = add<RoutingReading>({
      what: 'routing',
      intervalMs: () => intervalMs('deployment'),
      wanted: ({ routing: pace }, name) => [
        { key: name, pace, serving: true, read: ({ want }) => readRouting(call(want, 'worker deployments'), name) },
      ],
      repeats: repeatsReading,
    });

    this.versions = add<VersionQueuesReading>({
      what: "a version's queues",
      intervalMs: () => intervalMs('deployment'),
      wanted: (plan, name) =>
        plan.versions.map(({ buildId, pace }) => ({
          key: `${name}:${buildId}`,
          pace,
          serving: true,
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
      wanted: (plan) =>
        plan.queues.map(({ pace, serving, inDoubt, ...queue }) => ({
          key: queueKey(queue),
          pace,
          serving,
          inDoubt,
          read: async ({ want, previous, afterFailure }) => {
            const others = want.inDoubt
              ? this.partitionReads.read(call(want, 'task queue partitions'), queue, previous?.partitions)
              : undefined;
            const reading = await readQueue(call(want, 'task queues'), queue, previous, afterFailure, others);
            onQueueRead(reading);
            if (previous) this.confirmRouting(previous, reading);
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
      intervalMs: () => intervalMs('visibility', HEARTBEAT_INTERVALS),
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
  follow(name: string, plan: ReadPlan | null): void {
    const inDoubt = plan?.queues.flatMap((queue) => (queue.inDoubt ? [queue.name] : []));
    if (inDoubt) this.doubts.set(name, inDoubt);
    else this.doubts.delete(name);
    for (const set of this.all) set.follow(name, plan);
  }

  /** Reads soon what a change of pods, replicas, routing or gates may have altered. */
  hurry(name: string): void {
    const openGates = this.gates.of(name).filter(({ value }) => !value?.run?.closedAt);
    for (const refresher of [...this.queues.of(name), ...openGates]) refresher.hurry();
    for (const refresher of this.routing.of(name)) refresher.hurry(GIVE_WAY_MS);
  }

  /** A queue shows a change of routing at no cost, and the rationed read of its deployment need only confirm it. */
  private confirmRouting(before: QueueReading, after: QueueReading): void {
    if (!before.routing || !after.routing || isDeepStrictEqual(before.routing, after.routing)) return;
    const { current, ramping, rampPercentage } = after.routing;
    const versions = [before.routing.current, before.routing.ramping, current, ramping];
    for (const name of new Set(versions.flatMap((version) => version?.deploymentName ?? []))) {
      const own = (version: VersionRef | null): string | null =>
        version?.deploymentName === name ? version.buildId : null;
      for (const refresher of this.routing.of(name)) {
        const known = refresher.value;
        const agrees = known?.current === own(current) && known.ramping === own(ramping);
        if (!agrees || (ramping && known.rampPercentage !== rampPercentage)) refresher.hurry(GIVE_WAY_MS);
      }
    }
  }

  /** The calls that one round of these readings makes. */
  demand(share: Share): number {
    const calls: Partial<Record<Share, number>> = {
      deployment: this.routing.size + this.backlogs.size + this.versions.size / RARE_INTERVALS,
      visibility: this.heartbeats.size * this.heartbeatReads.calls + this.pinned.size,
      other: this.queues.size,
    };
    return calls[share] ?? 0;
  }
}
