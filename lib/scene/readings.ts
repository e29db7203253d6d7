import { compareText } from '../format/text';
import type { Heartbeat, QueueReading, QueueRef } from '../observation';
import { heartbeatNames, isOfVersion, isOverdue, type JudgedPoller, judgePoller, predatesStop } from './pollers';
import type { Context, VersionFacts } from './scene';
import { fresh } from './visibility';

export function listedHeartbeats({ temporal, ref, now }: Context, { buildId }: VersionFacts): Heartbeat[] {
  const reading = temporal && fresh(temporal.heartbeats, temporal.visibilityIntervalMs, now);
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

export function freshReading({ temporal, now }: Context, queue: QueueRef): QueueReading | null {
  const reading = temporal?.queues.find(({ name, type }) => name === queue.name && type === queue.type);
  return temporal && fresh(reading, temporal.queueIntervalMs, now);
}

/** The queue's pollers that belong to this version, each judged live, stale or a ghost. */
export function ownPollers(context: Context, version: VersionFacts, reading: QueueReading | null): JudgedPoller[] {
  if (!reading) return [];
  return reading.pollers
    .filter((poller) => isOfVersion(poller, context.ref, version.buildId))
    .map((poller) => judgePoller(poller, version.podMemories, reading.readAt, context))
    .sort((a, b) => compareText(a.identity, b.identity));
}
