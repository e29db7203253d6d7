import { MINUTE } from '../format/time';
import { queueKey } from '../observation';
import { thresholds } from '../settings/thresholds';
import { isRetired } from '../views/health';
import type { QueueVerdict } from './badge';
import { type PodPolls, sharedQueues } from './memory';
import { activePods, type PodState } from './pods';
import { heartbeatNames, identityNames, isOverdue, type JudgedPoller } from './pollers';
import { freshHeartbeats, listedHeartbeats } from './readings';
import type { Context, Version, VersionFacts } from './scene';

const ROOT_SILENCE_MS = 5 * MINUTE;

type Poll = { queue: QueueVerdict; poller: JudgedPoller };

export interface SilentPod {
  pod: PodState;
  queue: QueueVerdict;
  lastPollAt: number | null;
  /** Nothing says that it still does any work. */
  isLifeless: boolean;
}

function pollsByPod(queues: QueueVerdict[]): Map<string | null, Poll[]> {
  const polls = new Map<string | null, Poll[]>();
  for (const queue of queues) {
    for (const poller of queue.pollers) polls.set(poller.pod, [...(polls.get(poller.pod) ?? []), { queue, poller }]);
  }
  return polls;
}

function hasStoppedBeating(context: Context, version: VersionFacts, pod: PodState): boolean {
  const listedAt = context.temporal?.heartbeats?.readAt ?? 0;
  const listed = listedHeartbeats(context, version).filter((beat) => heartbeatNames(beat, pod));
  return listed.length > 0 && listed.every((beat) => isOverdue(beat, listedAt, context.settings));
}

/** Temporal forgets a poller after five minutes, so we remember which pods polled, and when they stopped. */
export function trackPodPolls(context: Context, version: VersionFacts, queues: QueueVerdict[]): PodPolls[] | undefined {
  const { podPolls } = version.memory;
  if (isRetired(version.phase)) return undefined;
  if (!context.sees.pods || queues.some(({ retired, reading }) => !retired && !reading)) return podPolls;
  const shared = new Set(sharedQueues(version.memory).map(queueKey));
  const polls = pollsByPod(queues);
  const before = new Map(podPolls?.map((each) => [each.pod, each]));
  const tracked = activePods(version.pods).flatMap((pod): PodPolls[] => {
    const known = before.get(pod.name);
    const own = polls.get(pod.name) ?? [];
    // A worker polls for workflow tasks even when it is busy, so such a queue is the better witness.
    const witnesses = [...(known ? [known.queue] : []), ...own.map(({ queue }) => queue)];
    const usable = witnesses.filter((each) => shared.has(queueKey(each)));
    const witness = usable.find(({ type }) => type === 'workflow') ?? usable[0];
    if (!witness) return [];
    const base = { pod: pod.name, queue: { name: witness.name, type: witness.type } };
    // Pods that share a hostname share an identity, which is booked to only one of them.
    const isLive = ({ state, identity }: JudgedPoller): boolean => state === 'live' && identityNames(identity, pod);
    if (own.some(({ poller }) => isLive(poller)) || queues.some(({ pollers }) => pollers.some(isLive))) return [base];
    const reading = queues.find((each) => queueKey(each) === queueKey(witness))?.reading;
    const { readAt = 0, steadyAt = 0, partitions } = reading ?? {};
    const { sinceAt = context.now, lastPollAt = null, confirmed = false } = known?.silence ?? {};
    const listedAt = own.length > 0 ? Math.max(...own.map(({ poller }) => poller.lastPollAt)) : lastPollAt;
    const watchedAt = Math.max(sinceAt, steadyAt);
    const silentAt = listedAt ?? watchedAt;
    const { pollerTimeoutMs } = context.settings;
    // Of many pods, the root partition alone misses some for a few polls in a row.
    const isCorroborated =
      (partitions?.readAt ?? 0) - silentAt > pollerTimeoutMs ||
      hasStoppedBeating(context, version, pod) ||
      readAt - silentAt > ROOT_SILENCE_MS;
    const isSure =
      isCorroborated && readAt - watchedAt >= thresholds.confirmSilenceMs && readAt - silentAt > pollerTimeoutMs;
    return [{ ...base, silence: { sinceAt, lastPollAt: listedAt, confirmed: confirmed || isSure } }];
  });
  return tracked.length > 0 ? tracked : undefined;
}

/** Ready pods that polled once and no longer do, while others serve their queue. Saturated ones are left out. */
export function silentPods(context: Context, version: Version): SilentPod[] {
  const { now, settings } = context;
  return (version.memory.podPolls ?? []).flatMap(({ pod: name, queue: ref, silence }): SilentPod[] => {
    if (!silence?.confirmed) return [];
    const pod = version.pods.find((each) => each.name === name);
    const queue = version.queues.find((each) => queueKey(each) === queueKey(ref));
    if (!pod?.ready || pod.failing || pod.workerStartedAt === null || !queue?.livePollers) return [];
    const { lastPollAt } = silence;
    const hasRestarted = pod.workerStartedAt > (lastPollAt ?? silence.sinceAt - settings.pollerTimeoutMs);
    if (hasRestarted && now - pod.workerStartedAt < settings.startupGraceMs) return [];

    const beats = freshHeartbeats(context, version).filter((beat) => heartbeatNames(beat, pod));
    const slots = beats.flatMap((beat) => (beat.taskQueue === ref.name ? beat.slots : []));
    const own = slots.filter(({ type }) => type === ref.type);
    if (own.some(({ free, polls }) => free === 0 || polls)) return [];
    // Without a word from its heartbeat, a pod that only runs tasks may be in the middle of a long one.
    const mayBeBusy =
      ref.type !== 'workflow' &&
      own.length === 0 &&
      !hasStoppedBeating(context, version, pod) &&
      ((queue.reading?.dispatchedAt ?? 0) > (lastPollAt ?? 0) ||
        (queue.reading?.steadyAt ?? now) > (lastPollAt ?? 0) + thresholds.rateWindowMs);
    return mayBeBusy ? [] : [{ pod, queue, lastPollAt, isLifeless: beats.length === 0 }];
  });
}
