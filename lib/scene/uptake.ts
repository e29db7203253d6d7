import { SECOND } from '../format/time';
import { type Backlog, type QueueReading, type QueueRef, queueKey } from '../observation';
import { thresholds } from '../settings/thresholds';
import { evidence } from './freshness';
import { activePods } from './pods';
import { isOfVersion, type JudgedPoller } from './pollers';
import type { Context, VersionFacts } from './scene';

/** Temporal averages a rate over up to 35 s, and caches it for up to 10 more. */
export const RATE_LAG_MS = 45 * SECOND;
/** A frozen worker's open polls still take the first tasks. */
const OPEN_POLLS_MS = 10 * SECOND;
/** A rate limit is divided among the partitions, so one poll may wait for several tasks' worth of time. */
const RATE_LIMIT_GAP = 8;

/** Whether one version takes the tasks of one queue, by the evidence other than the age of its polls. */
export interface Uptake {
  /** When a reading showed that tasks had just been dispatched to it. */
  takenAt: number | null;
  /** Tasks have waited and it has taken none: it has stopped polling, or its polls come back empty. */
  untaken: 'silent' | 'polling' | null;
  /** Its last poll seems to have got a task. */
  tookLast: boolean;
  /** Nexus calls have been arriving for it, and none is answered. */
  unanswered: boolean;
}

export const noUptake: Uptake = { takenAt: null, untaken: null, tookLast: false, unanswered: false };

export function lastPollOn(pollers: JudgedPoller[]): number | null {
  const polls = pollers.filter(({ state }) => state !== 'ghost').map(({ lastPollAt }) => lastPollAt);
  return polls.length > 0 ? Math.max(...polls) : null;
}

/** A Nexus call is never queued, so the rates are all that tells of one. */
export function hasUnansweredCalls({ type }: QueueRef, backlog: Backlog | null): boolean {
  return type === 'nexus' && (backlog?.addRate ?? 0) > 0 && backlog?.dispatchRate === 0;
}

/** Whether this very reading has the pollers of every partition. */
export function seesAllPolls({ partitions, readAt }: QueueReading): boolean {
  return partitions?.complete === true && partitions.readAt > readAt - SECOND;
}

/** The version's own share of the queue's figures, which is read only while tasks wait. */
export function versionShare(
  context: Context,
  buildId: string,
  queue: QueueRef,
): { backlog: Backlog; readAt: number } | null {
  const { temporal } = context;
  const found = temporal?.backlogs.find((each) => each.buildId === buildId);
  const reading = temporal && evidence(found, temporal.routingIntervalMs, context);
  const share = reading?.queues.find((each) => queueKey(each) === queueKey(queue));
  return reading && share ? { backlog: share.backlog, readAt: reading.readAt } : null;
}

/** A rate outlives the worker that earned it, so it counts only if a worker that could have earned it still runs. */
export function hasSurvivor({ sees, now }: Context, { pods, podMemories, memory }: VersionFacts): boolean {
  if (memory.zeroAt !== null) return false;
  if (!sees.pods) return memory.unreadyAt === undefined;
  const starts = activePods(pods).flatMap((pod) => (pod.failing ? [] : (pod.workerStartedAt ?? [])));
  const hasJustStopped = podMemories.some(({ stop }) => stop && now - stop.seenAt < RATE_LAG_MS);
  return starts.some((startedAt) => !hasJustStopped || now - startedAt >= RATE_LAG_MS);
}

function patienceOf({ rateLimit }: QueueReading): number {
  return Math.max(thresholds.backlogStalledMs, rateLimit ? (RATE_LIMIT_GAP / rateLimit) * SECOND : 0);
}

/** `pollers` are the version's own. */
export function uptakeOf(
  context: Context,
  version: VersionFacts,
  reading: QueueReading,
  pollers: JudgedPoller[],
): Uptake {
  const { readAt, backlog: whole, dispatchedAt = 0, steadyAt } = reading;
  if (!whole) return noUptake;
  const share = versionShare(context, version.buildId, reading);
  const isAlone = reading.pollers.every((poller) => isOfVersion(poller, context.ref, version.buildId));
  const rates = isAlone && pollers.length > 0 ? { backlog: whole, readAt } : share;
  const isTaking = whole.dispatchRate > 0 && (rates?.backlog.dispatchRate ?? 0) > 0;
  // Where every partition was read, the polls tell more exactly. But a slow worker's are far apart.
  const seesAll = seesAllPolls(reading);
  const counts = isTaking && (reading.type === 'activity' || !seesAll) && hasSurvivor(context, version);

  const lastPollAt = lastPollOn(pollers);
  const waits = whole.count > 0 && share !== null && share.backlog.count > 0;
  const queuedAt = waits ? Math.max(share.readAt - share.backlog.ageMs, readAt - whole.ageMs) : Infinity;
  const polledSince = (lastPollAt ?? 0) > queuedAt + OPEN_POLLS_MS;
  const wasWatched = steadyAt < (lastPollAt ?? 0) + thresholds.rateWindowMs;
  const tookLast = lastPollAt !== null && (dispatchedAt > lastPollAt || (polledSince && !wasWatched));

  const sharesBacklog = version.traffic > 0 && version.traffic < 100;
  const isOwnUnanswered = hasUnansweredCalls(reading, share?.backlog ?? null);
  const isUnanswered =
    readAt - (reading.unansweredAt ?? readAt) >= thresholds.confirmSilenceMs &&
    (sharesBacklog ? isOwnUnanswered : version.traffic > 0);
  const silentMs = readAt - (lastPollAt ?? 0);
  const patienceMs = patienceOf(reading);
  // Current and ramping share one backlog, so the one that has polled since it began is not to blame.
  const isCleared = polledSince && sharesBacklog;
  const isOverdue = readAt - queuedAt >= thresholds.backlogStalledMs && !isCleared;
  const takesNone = whole.dispatchRate === 0 || rates?.backlog.dispatchRate === 0;

  let untaken: Uptake['untaken'] = null;
  if (isUnanswered && silentMs >= patienceMs) untaken = 'silent';
  else if (isOverdue && silentMs >= patienceMs && (takesNone || seesAll) && (!polledSince || tookLast)) {
    untaken = 'silent';
  } else if (isOverdue && takesNone && (isAlone || !sharesBacklog)) {
    const idleMs = readAt - Math.max(dispatchedAt, steadyAt) + thresholds.rateWindowMs;
    if (idleMs >= patienceMs) untaken = 'polling';
  } else if (!share && whole.count > 0 && whole.ageMs >= patienceMs && whole.dispatchRate === 0) {
    // Until we know whose they are, they may be its own.
    untaken = 'polling';
  }
  return {
    takenAt: counts && rates ? rates.readAt : null,
    untaken,
    tookLast,
    unanswered: isUnanswered || (pollers.every(({ state }) => state === 'stale') && isOwnUnanswered),
  };
}
