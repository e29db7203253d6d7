import { plural } from '../format/text';
import type { Backlog, QueueReading, QueueRef } from '../observation';
import type { Settings } from '../settings/settings';
import { thresholds } from '../settings/thresholds';
import type { Health, QueueState } from '../views';
import { OVER_BUDGET } from './freshness';
import type { Life } from './life';
import type { QueueSilence } from './memory';
import type { JudgedPoller } from './pollers';
import { seesAllPolls } from './uptake';

/** What is known about one version on one queue and task type. */
export interface QueueFacts extends QueueRef, Life {
  /** The version has not registered, so this is a queue that we expect it to poll. */
  borrowed: boolean;
  /** Why it is not judged; null when it is. */
  retired: string | null;
  /** Null unless fresh. */
  reading: QueueReading | null;
  pollers: JudgedPoller[];
  /** This version's. */
  backlog: Backlog | null;
  /** It belongs to one pod, which is still there or has gone. */
  podQueue: 'owned' | 'abandoned' | null;
  /** Its workers use an older connection, and nothing shows that they are missed here. */
  elsewhere: boolean;
  /** No replica is ready, we cannot see the pods, and no poll is known to be later than that. */
  unproven: boolean;
  /** Since each live poll, a container has stopped that may be the one that made it. */
  mayBeGhosts?: boolean;
  /** A reading that the badge needs is too old, only because of our own call budget. */
  awaitsBudget?: boolean;
}

/** What is known about the workers that should poll the queue. */
export interface WorkerFacts {
  pending: boolean;
  pollsSomething: boolean;
  /** Since when no replica is wanted; null when one is, or we cannot see. */
  zeroAt: number | null;
  /** The autoscaler that may rest it at zero, if it is at zero. `blind`: no trigger of it counts this queue. */
  waker: { ready: boolean; troubleAt: number | null; pollingIntervalMs: number; blind: boolean } | null;
  /** It could be resting at zero, for all that we can see of Kubernetes. */
  maybeAsleep: boolean;
  hasScaler: boolean;
  /** Why their loss may be a normal teardown. */
  teardown: string | null;
  /** When the longest-running of them started; 0 where we cannot see. */
  oldestStartAt: number;
  startedRecently: boolean;
  someFailing: boolean;
  allFailing: boolean;
  /** The user has said that saturation is no fault here. */
  maySaturate: boolean;
  routingAsOfAt: number;
}

interface Badge {
  state: QueueState;
  health: Health;
  reason: string;
}

export interface QueueVerdict extends QueueFacts, Badge {
  livePollers: number | null;
  silence: QueueSilence | null;
}

function unknown(reason: string): Badge {
  return { state: 'unknown', health: 'unknown', reason };
}

/** A queue that was read, and has no live poller. */
interface SilentQueue {
  queue: QueueFacts;
  reading: QueueReading;
  workers: WorkerFacts;
  silence: QueueSilence;
}

/** Null when resting at zero does not explain the silence. */
function sleepBadge({ queue, reading, workers, silence }: SilentQueue, settings: Settings, now: number): Badge | null {
  const { waker } = workers;
  const { backlog } = queue;
  // A Nexus call times out in seconds, and leaves no backlog that would wake a worker.
  if (silence.calledAt !== undefined && now - silence.calledAt < thresholds.nexusRetryMs) return null;
  const pollMs = waker?.pollingIntervalMs ?? 0;
  // Tasks that it does not count get a worker only if others wake it.
  const wakeWithinMs = pollMs + Math.min(settings.startupGraceMs, waker?.blind ? pollMs : Infinity);
  if (backlog && backlog.count > 0 && backlog.ageMs >= wakeWithinMs) return null;
  if (workers.maybeAsleep && !silence.outage)
    return unknown('no poller, and we cannot see whether it is scaled to zero');
  if (!waker) return null;
  if (!waker.ready) {
    // A restart of Temporal makes KEDA's trigger fail until its first poll after Temporal is back.
    const troubleAt = Math.max(waker.troubleAt ?? now, reading.steadyAt);
    const isPassing = silence.asleep && now - troubleAt < settings.holdTimeMs;
    return isPassing ? unknown('at zero, and its autoscaler has just stopped being ready') : null;
  }
  if (!backlog) return silence.outage ? null : unknown('at zero, and its backlog is not measured');
  const waiting = waker.blind ? 'at zero, and no trigger counts these tasks' : 'about to wake';
  return { state: 'idle', health: 'idle', reason: backlog.count > 0 ? waiting : 'scaled to zero' };
}

const saturatedOrDead: Badge = { state: 'busy', health: 'unknown', reason: 'saturated or dead' };

/** Null unless the workers are known to have no room for another task. */
function fullBadge({ fullSlots, sessionsInUse }: QueueFacts): Badge | null {
  if (fullSlots > 0) return { state: 'busy', health: 'healthy', reason: `all ${plural(fullSlots, 'slot')} in use` };
  return sessionsInUse ? { state: 'busy', health: 'healthy', reason: 'all sessions in use' } : null;
}

/** A recent poll is no proof of life beside tasks that nobody takes. */
function polledBadge(queue: QueueFacts, livePollers: number): Badge {
  if (queue.untaken === null) return { state: 'polling', health: 'healthy', reason: plural(livePollers, 'worker') };
  const full = fullBadge(queue);
  if (full) return full;
  if (queue.untaken === 'polling' || queue.hasOpenPoll) {
    return { state: 'polling', health: 'unknown', reason: 'polled, but no waiting task is taken' };
  }
  const mayBeBusy = queue.mayBeRunning && (queue.tookLast || queue.aliveWithoutHeartbeat);
  return mayBeBusy ? saturatedOrDead : { state: 'stalled', health: 'warning', reason: 'takes no task' };
}

/** Null when no work in hand explains the silence. */
function busyBadge({ queue, reading, workers, silence }: SilentQueue, settings: Settings, now: number): Badge | null {
  // The rate has already shown a task for the length of its window.
  const graceMs = Math.max(0, settings.pollerTimeoutMs - thresholds.rateWindowMs);
  const takesTasks = queue.takenAt !== null || (queue.survives && reading.readAt - (silence.takenAt ?? 0) < graceMs);
  const full = fullBadge(queue);
  if (takesTasks) return full ?? { state: 'busy', health: 'healthy', reason: 'takes tasks' };
  if (full) {
    const isStuck = queue.untaken === 'silent' && (queue.backlog?.ageMs ?? 0) > thresholds.saturatedWaitMs;
    return isStuck && !workers.maySaturate ? { ...full, health: 'warning' } : full;
  }
  if (queue.hasOpenPoll && !seesAllPolls(reading))
    return { state: 'busy', health: 'unknown', reason: 'only its heartbeat says that it polls' };
  // A restart of Temporal wipes the heartbeats, and the next is up to a minute away. A dead worker's would stay listed.
  const awaitsHeartbeat =
    silence.busyAt !== undefined &&
    !queue.heartbeatListed &&
    !workers.someFailing &&
    workers.zeroAt === null &&
    now - Math.max(silence.busyAt, reading.steadyAt) < settings.pollerTimeoutMs;
  const tookAt = Math.max(silence.takenAt ?? 0, silence.lastPollAt ?? 0);
  const mayHoldTask =
    queue.mayBeRunning &&
    silence.tookLast &&
    workers.oldestStartAt <= tookAt &&
    now - tookAt < thresholds.longActivityMs;
  return queue.aliveWithoutHeartbeat || awaitsHeartbeat || mayHoldTask ? saturatedOrDead : null;
}

/** The first that fits: asleep, busy, starting, not yet confirmed, else an outage. */
function silentBadge(silent: SilentQueue, settings: Settings, now: number): Badge {
  const { queue, reading, workers, silence } = silent;
  const explained = sleepBadge(silent, settings, now) ?? busyBadge(silent, settings, now);
  if (explained) return explained;

  // The controller scales a target before it writes the status that explains why, so a target's zero must last.
  const zeroAt = workers.pending ? null : workers.zeroAt;
  if (!silence.outage) {
    const isNewSilence = now - silence.sinceAt < settings.startupGraceMs;
    if (workers.startedRecently && !workers.someFailing && isNewSilence && zeroAt === null) {
      return { state: 'starting', health: 'unknown', reason: 'waiting for a new worker to poll' };
    }
    const isNeeded = (queue.backlog ?? reading.backlog)?.count || queue.unanswered;
    if (workers.teardown && !isNeeded) return unknown(workers.teardown);
    // Workers that went on polling long after the count fell to zero run elsewhere, so the count says nothing of them.
    const noneWanted =
      zeroAt !== null &&
      silence.sinceAt - zeroAt <= settings.pollerTimeoutMs &&
      Math.min(reading.readAt, workers.routingAsOfAt) >= zeroAt;
    const confirmed = reading.readAt - Math.max(silence.sinceAt, reading.steadyAt) >= thresholds.confirmSilenceMs;
    if (!confirmed && !noneWanted && !workers.allFailing) return unknown('no live poller; checking again');
  }
  // Temporal never forgets a queue, so one that nobody polls or uses may just have been dropped.
  const isUnused = workers.pollsSomething && !silence.hadTask && queue.backlog !== null;
  return {
    state: 'no-pollers',
    health: workers.pending || isUnused ? 'warning' : 'critical',
    reason: 'no live poller',
  };
}

function continueSilence(
  queue: QueueFacts,
  reading: QueueReading,
  before: QueueSilence | null,
  now: number,
): QueueSilence {
  const polls = queue.pollers.map((poller) => poller.lastPollAt);
  // A ghost appears between readings, so the reading at hand is no witness of its silence.
  const beganAt = queue.pollers.some((poller) => poller.state === 'ghost') ? now : reading.readAt;
  return {
    name: queue.name,
    type: queue.type,
    sinceAt: before?.sinceAt ?? beganAt,
    lastPollAt: polls.length > 0 ? Math.max(...polls) : (before?.lastPollAt ?? null),
    outage: before?.outage ?? false,
    asleep: before?.asleep ?? false,
    hadTask: (before?.hadTask ?? false) || (queue.backlog?.count ?? 0) > 0 || queue.unanswered,
    busyAt: before?.busyAt,
    takenAt: queue.takenAt ?? before?.takenAt,
    tookLast: before?.tookLast || ((queue.tookLast || queue.takenAt !== null) && !before?.outage) || undefined,
    calledAt: queue.unanswered ? reading.readAt : before?.calledAt,
  };
}

/** The badge of one version on one queue and task type. `before` is its silence at the last assessment. */
export function judgeQueue(
  queue: QueueFacts,
  workers: WorkerFacts,
  before: QueueSilence | null,
  settings: Settings,
  now: number,
): QueueVerdict {
  const { reading } = queue;
  if (queue.retired) {
    return { state: 'retired', health: 'idle', reason: queue.retired, livePollers: null, silence: null, ...queue };
  }
  const livePollers = queue.pollers.filter((poller) => poller.state === 'live').length;
  if (!reading || (queue.awaitsBudget && livePollers === 0)) {
    const reason = queue.awaitsBudget ? OVER_BUDGET : 'no fresh reading from Temporal';
    return { livePollers: null, silence: before, ...queue, ...unknown(reason) };
  }
  if (livePollers > 0 && queue.unproven) {
    const reason = 'no replica is ready, and its pods cannot be read';
    return { livePollers: null, silence: before, ...queue, ...unknown(reason) };
  }
  if (livePollers > 0 && queue.mayBeGhosts) {
    const reason = 'a container has stopped that may be the worker';
    return { livePollers: null, silence: before, ...queue, ...unknown(reason) };
  }
  if (livePollers > 0) return { livePollers, silence: null, ...queue, ...polledBadge(queue, livePollers) };
  if (queue.podQueue === 'abandoned') {
    return {
      ...queue,
      state: 'no-pollers',
      health: 'warning',
      reason: 'its worker has gone',
      livePollers,
      silence: null,
    };
  }
  if (queue.elsewhere && !workers.allFailing && workers.zeroAt === null) {
    const reason = 'it keeps an older connection, which Rollcall does not read';
    return { livePollers: null, silence: null, ...queue, ...unknown(reason) };
  }
  // Time spent asleep does not count once it wakes up, or loses its autoscaler.
  const hasWoken = before?.asleep && (workers.zeroAt === null || !workers.hasScaler) && !workers.maybeAsleep;
  const silence = continueSilence(queue, reading, hasWoken ? null : before, now);
  if (hasWoken) silence.sinceAt = now;
  const badge = silentBadge({ queue, reading, workers, silence }, settings, now);
  if (badge.state === 'busy' && badge.health !== 'unknown') {
    const { lastPollAt, takenAt, tookLast } = silence;
    const busyAt = queue.fullSlots > 0 ? reading.readAt : undefined;
    const busy = { ...continueSilence(queue, reading, null, now), lastPollAt, takenAt, tookLast, busyAt };
    return { livePollers, silence: busy, ...queue, ...badge };
  }
  const after: QueueSilence = {
    ...silence,
    outage: badge.state === 'no-pollers' || (silence.outage && badge.state !== 'idle'),
    asleep: badge.state === 'idle' || (silence.asleep && badge.state === 'unknown'),
    ...(badge.state === 'no-pollers' && { busyAt: undefined, tookLast: undefined }),
  };
  return { livePollers, silence: after, ...queue, ...badge };
}
