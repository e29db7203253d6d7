import { compareText, matchesAny } from '../format/text';
import { type Backlog, type QueueReading, type QueueRef, queueKey, queueTypes } from '../observation';
import { temporalName } from '../observation/ref';
import { isRuleIgnored } from '../settings/ignored-rules';
import { thresholds } from '../settings/thresholds';
import { isRetired } from '../views/health';
import { judgeQueue, type QueueFacts, type QueueVerdict, type WorkerFacts } from './badge';
import { evidence } from './freshness';
import { signsOfLife } from './life';
import { openQueues, type PodQueue, podQueueOf, sharedQueues } from './memory';
import { activePods, mayBeGhosts } from './pods';
import { heartbeatNames, isOfVersion } from './pollers';
import { withRouting } from './queue-routing';
import { awaitsBudget, freshReading, ownPollers } from './readings';
import { allowsRest, type ScalerState, scaledWorkload } from './scalers';
import type { Context, VersionFacts } from './scene';
import { teardownSign } from './teardown';
import { blindSpotOf } from './triggers';
import { versionShare } from './uptake';

/** The reason on the badges of a retired version. */
export const NO_LONGER_NEEDED = 'no longer needed';

export function distinctQueues(queues: QueueRef[]): QueueRef[] {
  return [...new Map(queues.map(({ name, type }) => [queueKey({ name, type }), { name, type }])).values()].sort(
    (a, b) => compareText(a.name, b.name) || queueTypes.indexOf(a.type) - queueTypes.indexOf(b.type),
  );
}

/** Where to look for a version that has not registered. */
function borrowedQueues(context: Context, version: VersionFacts, current: VersionFacts | undefined): QueueRef[] {
  const fromTriggers = version.scalers
    .flatMap((scaler) => scaler.triggers)
    .flatMap(({ taskQueue, queueTypes: named }): QueueRef[] => {
      const types = queueTypes.filter((type) => (named.length > 0 ? named.includes(type) : type === 'workflow'));
      return taskQueue ? types.map((type) => ({ name: taskQueue, type })) : [];
    });
  const fromHeartbeats = (context.temporal?.heartbeats?.workers ?? [])
    .filter((heartbeat) => version.pods.some((pod) => heartbeatNames(heartbeat, pod)))
    .map((heartbeat): QueueRef => ({ name: heartbeat.taskQueue, type: 'workflow' }));
  const isComplete = context.sees.autoscalers && context.temporal?.heartbeats;
  const fromBefore = isComplete ? [] : version.memory.silences;
  return distinctQueues([
    ...(current ? sharedQueues(current.memory) : []),
    ...fromTriggers,
    ...fromHeartbeats,
    ...fromBefore,
  ]);
}

function ownBacklog(context: Context, buildId: string, reading: QueueReading | null): Backlog | null {
  const { temporal } = context;
  if (!temporal || !reading?.backlog) return null;
  if (reading.backlog.count === 0) return { ...reading.backlog, ageMs: 0 };
  const own = versionShare(context, buildId, reading)?.backlog;
  // The version's share is asked for only once the queue has a backlog, so until it comes the last zero stands.
  const wasEmpty = evidence({ readAt: reading.emptyAt ?? 0 }, temporal.queueIntervalMs, context);
  return own ?? (wasEmpty && { ...reading.backlog, count: 0, ageMs: 0 });
}

/** Without pods no ghost can be told, so only a poll that we watched for counts once no replica is ready. */
function isUnproven(context: Context, { buildId, memory }: VersionFacts, reading: QueueReading | null): boolean {
  const { unreadyAt } = memory;
  if (context.sees.pods || unreadyAt === undefined) return false;
  return !reading?.pollers.some(
    (poller) => isOfVersion(poller, context.ref, buildId) && (poller.priorReadAt ?? 0) >= unreadyAt,
  );
}

/** The autoscaler under which the queue's workers may rest. Of several worker groups, only its trigger tells which. */
function sleeperOf({ scalers, workloads }: VersionFacts, queue: QueueRef): ScalerState | undefined {
  const sleepers = scalers.filter(allowsRest);
  if (workloads.length < 2) return sleepers[0];
  const names = ({ triggers }: ScalerState): boolean => triggers.some(({ taskQueue }) => taskQueue === queue.name);
  const candidates = scalers.some(names)
    ? sleepers.filter(names)
    : sleepers.filter(({ triggers }) => triggers.length === 0);
  return candidates.find((scaler) => scaledWorkload(scaler, workloads)?.wanted === 0) ?? candidates[0];
}

/** Why the queue is not judged; null when it is. */
function retirement(context: Context, version: VersionFacts, queue: QueueRef): string | null {
  if (isRetired(version.phase)) return NO_LONGER_NEEDED;
  if (matchesAny(queue.name, context.settings.ignoreTaskQueues)) return 'ignored by a setting';
  if (!context.resource?.deletingAt || version.memory.wanted !== 0) return null;
  const isNeeded = version.pinned?.count || freshReading(context, queue)?.backlog?.count;
  return isNeeded ? null : 'being deleted';
}

/** A queue whose pod has gone is still read for a while, since a task that comes then waits in vain. */
function isAbandonedQuietly({ settings }: Context, { certain }: PodQueue, reading: QueueReading | null): boolean {
  const { count = 0, ageMs = 0 } = reading?.backlog ?? {};
  // It may be a tenant's after all, and then the next worker polls it.
  const patienceMs = thresholds.backlogStalledMs + (certain ? 0 : settings.startupGraceMs);
  return reading !== null && (count === 0 || ageMs < patienceMs);
}

function queueFacts(context: Context, version: VersionFacts, queue: QueueRef): QueueFacts {
  const retired = retirement(context, version, queue);
  const reading = retired ? null : freshReading(context, queue);
  const backlog = ownBacklog(context, version.buildId, reading);
  const pollers = ownPollers(context, version, reading);
  const ofPod = podQueueOf(version.memory, queue.name);
  const hasLeft = ofPod?.leftAt !== undefined;
  return {
    name: queue.name,
    type: queue.type,
    borrowed: version.memory.queues.length === 0,
    retired: retired ?? (hasLeft && isAbandonedQuietly(context, ofPod, reading) ? 'its worker has gone' : null),
    podQueue: ofPod ? (hasLeft ? 'abandoned' : 'owned') : null,
    reading,
    pollers,
    backlog,
    elsewhere: version.workloads.some((each) => each.keepsOldConnection) && !backlog?.count,
    unproven: isUnproven(context, version, reading),
    ...(mayBeGhosts(pollers, version.pods) && { mayBeGhosts: true }),
    ...(!retired && awaitsBudget(context, version, queue) && { awaitsBudget: true }),
    ...signsOfLife(context, version, reading, pollers),
  };
}

function workerFacts(context: Context, version: VersionFacts, queue: QueueRef, queues: QueueFacts[]): WorkerFacts {
  const { sees, resource } = context;
  const { memory, workload } = version;
  const pods = sees.pods ? activePods(version.pods) : [];
  const sleeper = sleeperOf(version, queue);
  const groups = sleeper ? [scaledWorkload(sleeper, version.workloads)] : version.workloads;
  const atZero = groups.some((group) => group?.wanted === 0);
  const couldBeAtZero = sees.workloads ? atZero : !workload || atZero || sleeper !== undefined;
  return {
    pending: version.phase === 'pending',
    pollsSomething: queues.some(({ pollers }) => pollers.some((poller) => poller.state === 'live')),
    zeroAt: sees.workloads ? (memory.zeroAt ?? (sleeper && atZero ? context.now : null)) : null,
    waker:
      sleeper && atZero && sees.autoscalers
        ? {
            ready: sleeper.wakes,
            troubleAt: memory.scalers.find(({ name }) => name === sleeper.name)?.trouble?.sinceAt ?? sleeper.createdAt,
            pollingIntervalMs: sleeper.pollingIntervalMs ?? 0,
            blind: !sleeper.otherTriggers && blindSpotOf(context, sleeper, queue) !== null,
          }
        : null,
    maybeAsleep: !sees.autoscalers && couldBeAtZero && (resource?.replicas ?? null) === null,
    hasScaler: version.scalers.length > 0,
    teardown: teardownSign(context, version),
    oldestStartAt: sees.pods ? Math.min(...pods.map((pod) => pod.workerStartedAt ?? Infinity)) : 0,
    startedRecently: context.now - version.lastStartAt < context.settings.startupGraceMs,
    someFailing: pods.some((pod) => pod.failing),
    allFailing: pods.length > 0 && pods.every((pod) => pod.failing),
    maySaturate: isRuleIgnored(context.settings.ignoreRules, 'WorkersSaturated', temporalName(context.ref)),
    routingAsOfAt: context.routing.asOfAt,
  };
}

/** One badge per queue and task type of the version. */
export function judgeQueues(
  context: Context,
  version: VersionFacts,
  current: VersionFacts | undefined,
): QueueVerdict[] {
  const { memory } = version;
  const borrows = memory.queues.length === 0 && version.phase === 'pending';
  const queues = (borrows ? borrowedQueues(context, version, current) : openQueues(memory)).map((queue) =>
    queueFacts(context, version, queue),
  );
  return queues.map((queue) => {
    const before = memory.silences.find((silence) => queueKey(silence) === queueKey(queue)) ?? null;
    const workers = workerFacts(context, version, queue, queues);
    return withRouting(context, version, judgeQueue(queue, workers, before, context.settings, context.now));
  });
}
