import { compareText } from '../format/text';
import type { Heartbeat, QueueReading, QueueRef } from '../observation';
import { evidence, fresh, isRationed } from './freshness';
import { heartbeatNames, isOfVersion, isOverdue, type JudgedPoller, judgePoller, predatesStop } from './pollers';
import type { Context, VersionFacts } from './scene';

export function listedHeartbeats(context: Context, { buildId }: VersionFacts): Heartbeat[] {
  const { temporal, ref } = context;
  const reading = temporal && evidence(temporal.heartbeats, temporal.visibilityIntervalMs, context);
  return reading?.workers.filter((beat) => isOfVersion(beat, ref, buildId)) ?? [];
}

/** Whether it comes from a container that has since stopped. */
export function isGhostHeartbeat(beat: Heartbeat, { podMemories }: VersionFacts): boolean {
  return podMemories.some((pod) => heartbeatNames(beat, pod) && predatesStop(beat.beatAt, pod));
}

/** Heartbeats of this version that are recent, and not from a container that has since stopped. */
export function freshHeartbeats(context: Context, version: VersionFacts): Heartbeat[] {
  const { settings, temporal } = context;
  const listedAt = temporal?.heartbeats?.readAt ?? 0;
  return listedHeartbeats(context, version)
    .filter(
      (beat) =>
        !isOverdue(beat, listedAt, settings) && listedAt - (beat.readAt ?? listedAt) <= settings.pollerTimeoutMs,
    )
    .filter((beat) => !isGhostHeartbeat(beat, version))
    .sort((a, b) => b.beatAt - a.beatAt || compareText(a.identity, b.identity));
}

export function freshReading(context: Context, queue: QueueRef): QueueReading | null {
  const { temporal } = context;
  const reading = temporal?.queues.find(({ name, type }) => name === queue.name && type === queue.type);
  return temporal && evidence(reading, temporal.queueIntervalMs, context);
}

/** Whether our own budget withholds what the badge needs: the queue's reading, or the heartbeat of a worker that was full. */
export function awaitsBudget(context: Context, version: VersionFacts, queue: QueueRef): boolean {
  const { temporal, ref } = context;
  if (!temporal) return false;
  const { heartbeats, queueIntervalMs, visibilityIntervalMs } = temporal;
  if (!freshReading(context, queue)) return isRationed(temporal, null, queueIntervalMs, context);
  if (!heartbeats || evidence(heartbeats, visibilityIntervalMs, context)) return false;
  const wasFull = (beat: Heartbeat): boolean =>
    isOfVersion(beat, ref, version.buildId) &&
    beat.taskQueue === queue.name &&
    beat.slots.some(({ type, free }) => type === queue.type && free === 0) &&
    !isGhostHeartbeat(beat, version);
  return fresh(heartbeats, visibilityIntervalMs, context.now) !== null && heartbeats.workers.some(wasFull);
}

/** The queue's pollers that belong to this version, each judged live, stale or a ghost. */
export function ownPollers(context: Context, version: VersionFacts, reading: QueueReading | null): JudgedPoller[] {
  if (!reading) return [];
  return reading.pollers
    .filter((poller) => isOfVersion(poller, context.ref, version.buildId))
    .map((poller) => judgePoller(poller, version.podMemories, reading.readAt, context))
    .sort((a, b) => compareText(a.identity, b.identity));
}
