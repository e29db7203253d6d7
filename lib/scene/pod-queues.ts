import { thresholds } from '../settings/thresholds';
import type { PodQueue } from './memory';
import { hasUuid, namesHost, namesSomePod } from './pod-queue-names';
import { activePods, type PodState } from './pods';
import { type JudgedPoller, judgePoller } from './pollers';
import { freshHeartbeats, freshReading, ownPollers } from './readings';
import type { Context, VersionFacts } from './scene';
import { hasSurvivor } from './uptake';

/** Go's queue for the activities of one process's sessions. */
const SESSION_QUEUE = /^[\da-f-]{36}@/i;

/** A node with a plain word for a name is too likely to share it with a queue. */
function namesPod(queue: string, { name, node }: PodState): boolean {
  return namesHost(queue, name) || (node !== null && /[\d.]/.test(node) && namesHost(queue, node));
}

function isNamedAfterHost({ pods, podMemories, workloads }: VersionFacts, queue: string): boolean {
  const deployments = workloads.map(({ name }) => name);
  return (
    SESSION_QUEUE.test(queue) ||
    namesSomePod(queue, deployments) ||
    pods.some((pod) => namesPod(queue, pod)) ||
    podMemories.some(({ name }) => namesHost(queue, name))
  );
}

function hostOf({ pod, identity }: JudgedPoller): string {
  return pod ?? identity;
}

/** A name with a UUID may as well be a tenant's. Then it outlives a process, or several workers poll it. */
function isShared(version: VersionFacts, known: PodQueue, listed: JudgedPoller[], all: VersionFacts[]): boolean {
  const { name, owner, startedAt } = known;
  const pod = version.pods.find((each) => each.name === owner);
  const hasOutlived = pod?.workerStartedAt !== startedAt && listed.some((each) => each.pod && each.state === 'live');
  return (
    new Set([...listed.map(hostOf), ...(owner ? [owner] : [])]).size > 1 ||
    (startedAt !== undefined && hasOutlived) ||
    all.some((other) => other !== version && other.memory.queues.some((queue) => queue.name === name))
  );
}

/** Whether the next worker has had its chance to poll the queue too. */
function hasSuccessor(context: Context, version: VersionFacts): boolean {
  return (
    context.now - version.lastStartAt >= context.settings.startupGraceMs &&
    version.memory.queues.some((queue) =>
      ownPollers(context, version, freshReading(context, queue)).some(({ state }) => state === 'live'),
    )
  );
}

function follow(context: Context, version: VersionFacts, known: PodQueue, all: VersionFacts[]): PodQueue {
  const { name, certain } = known;
  const { now, sees } = context;
  const readings = version.memory.queues
    .filter((each) => each.name === name)
    .map((each) => freshReading(context, each));
  const listed = readings.flatMap((reading) =>
    (reading?.pollers ?? []).map((poller) => judgePoller(poller, version.podMemories, reading?.readAt ?? 0, context)),
  );
  if (known.shared || (!certain && isShared(version, known, listed, all))) return { name, certain, shared: true };

  // A pod that went before we first looked leaves a poller that we cannot know for a ghost.
  const isLeftover = ({ pod, priorReadAt, identity }: JudgedPoller): boolean =>
    sees.pods && pod === null && priorReadAt === null && namesSomePod(identity);
  // A worker that is too busy to poll is still there while its container runs, or its tasks are taken.
  const stillRuns = ({ state, pod }: JudgedPoller): boolean =>
    state === 'stale' && activePods(version.pods).some((each) => each.name === pod);
  const takesTasks =
    readings.some((reading) => reading?.backlog?.dispatchRate) &&
    listed.some((poller) => poller.state === 'stale' && poller.pod === null && !isLeftover(poller)) &&
    hasSurvivor(context, version);
  const live = listed.find((poller) => (poller.state === 'live' && !isLeftover(poller)) || stillRuns(poller));
  const owner = known.owner ?? (live && hostOf(live));
  const pod = sees.pods
    ? activePods(version.pods).find((each) => each.name === owner || namesPod(name, each))
    : undefined;
  const startedAt = known.startedAt ?? (live ? (pod?.workerStartedAt ?? undefined) : undefined);
  const base = { name, certain, owner, startedAt };
  const isOwnerThere = pod !== undefined && (!hasUuid(name) || pod.workerStartedAt === startedAt);
  const beats = freshHeartbeats(context, version).some(({ taskQueue }) => taskQueue === name);
  if (live || isOwnerThere || takesTasks || beats) return base;
  if (known.closed || readings.includes(null)) return known;

  const leftAt = known.leftAt ?? now;
  const isOver =
    now - leftAt >= thresholds.gonePodMemoryMs &&
    readings.every((reading) => !reading?.backlog?.count) &&
    (certain || hasSuccessor(context, version));
  return isOver ? { name, certain, leftAt, closed: true } : { ...base, leftAt };
}

/** Follows the queues that belong to one pod: whether it is still there, and whether tasks may still come. */
export function withPodQueues(context: Context, version: VersionFacts, all: VersionFacts[]): VersionFacts {
  const { memory } = version;
  const names = [...new Set(memory.queues.map(({ name }) => name))];
  const before = new Map(memory.podQueues?.map((queue) => [queue.name, queue]));
  const podQueues = names.flatMap((name) => {
    const known = before.get(name);
    const certain = known?.certain || isNamedAfterHost(version, name);
    return certain || hasUuid(name) ? [follow(context, version, { ...known, name, certain }, all)] : [];
  });
  if (podQueues.length === 0 && !memory.podQueues) return version;
  // With no other queue to show that the workers are missing, the last one to go stands for them.
  if (podQueues.filter(({ leftAt }) => leftAt !== undefined).length === names.length) {
    const last = podQueues.reduce((a, b) => ((b.leftAt ?? 0) >= (a.leftAt ?? 0) ? b : a), podQueues[0] as PodQueue);
    if (last) podQueues[podQueues.indexOf(last)] = { ...last, leftAt: undefined, closed: undefined };
  }
  return { ...version, memory: { ...memory, podQueues } };
}
