import type { google, temporal } from '@temporalio/proto';
import { SECOND } from '@/lib/format/time';
import type { Backlog, QueueRouting, QueueType, VersionRef } from '@/lib/observation';
import { cutLongText, LATEST_TIME } from '@/lib/observation/limits';

type Timestamp = google.protobuf.ITimestamp | null | undefined;

/** Protobuf gives 64-bit integers as `Long`. */
export function toNumber(value: { toString(): string } | null | undefined): number {
  return Number(value?.toString() ?? 0);
}

/** Protobuf's floats can be NaN or infinite, which JSON cannot store. */
export function toFinite(value: number | null | undefined): number {
  return value && Number.isFinite(value) ? value : 0;
}

/** A time that no calendar holds counts as never, so that it cannot make a poller live. */
export function toMillis(value: Timestamp): number {
  const ms = toNumber(value?.seconds) * SECOND + Math.floor((value?.nanos ?? 0) / 1e6);
  return Math.abs(ms) <= LATEST_TIME ? ms : 0;
}

/** Temporal spells "never" as no value, the epoch or the year 1. */
export function toInstant(value: Timestamp): number | null {
  const at = toMillis(value);
  return at > 0 ? at : null;
}

export const wireQueueTypes: Record<QueueType, temporal.api.enums.v1.TaskQueueType> = {
  workflow: 1,
  activity: 2,
  nexus: 3,
};

export function toQueueType(value: number | null | undefined): QueueType | undefined {
  return ([undefined, 'workflow', 'activity', 'nexus'] as const)[value ?? 0];
}

export function toBacklog(stats: temporal.api.taskqueue.v1.ITaskQueueStats | null | undefined): Backlog | null {
  if (!stats) return null;
  return {
    count: Math.max(0, toNumber(stats.approximateBacklogCount)),
    ageMs: Math.max(0, toMillis(stats.approximateBacklogAge)),
    dispatchRate: toFinite(stats.tasksDispatchRate),
    addRate: toFinite(stats.tasksAddRate),
  };
}

export function toVersionRef(
  wire: temporal.api.deployment.v1.IWorkerDeploymentVersion | null | undefined,
): VersionRef | null {
  return wire?.deploymentName && wire.buildId ? { deploymentName: wire.deploymentName, buildId: wire.buildId } : null;
}

/** A 32-bit float on the wire, so 0.1 arrives as 0.10000000149. */
export function toPercentage(value: number | null | undefined): number {
  return Math.round(toFinite(value) * 100) / 100;
}

export function toQueueRouting(wire: temporal.api.taskqueue.v1.ITaskQueueVersioningInfo): QueueRouting {
  return cutLongText({
    current: toVersionRef(wire.currentDeploymentVersion),
    ramping: toVersionRef(wire.rampingDeploymentVersion),
    rampPercentage: toPercentage(wire.rampingVersionPercentage),
    changedAt: toInstant(wire.updateTime),
  });
}
