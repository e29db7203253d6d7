import type { RoutingReading, VersionSummary, WorkerDeployment } from '../observation';
import { thresholds } from '../settings/thresholds';
import type { Routing } from './memory';

type Routes = Pick<Routing, 'current' | 'ramping' | 'percentage'>;

export function routesOf({ current, ramping, rampPercentage }: RoutingReading): Routes {
  const ramps = ramping !== null && ramping !== current;
  return { current, ramping: ramps ? ramping : null, percentage: ramps ? rampPercentage : 0 };
}

function hasRoutes(reading: RoutingReading, routing: Routing): boolean {
  const { current, ramping, percentage } = routesOf(reading);
  return current === routing.current && ramping === routing.ramping && percentage === routing.percentage;
}

/** When the routing in a reading last changed, by Temporal's clock; 0 if it never has. */
export function changeTime({ current, currentChangedAt, rampChangedAt, versions }: RoutingReading): number {
  // Older recordings lack the routing's own time.
  const summaryTimes = versions.map((each) => (each.buildId === current ? each.lastCurrentAt : null) ?? 0);
  const unsetTimes = current === null ? versions.map((each) => each.lastDeactivatedAt ?? 0) : [];
  return Math.max(rampChangedAt ?? 0, currentChangedAt ?? Math.max(0, ...summaryTimes, ...unsetTimes));
}

/** Temporal writes a change to the summaries first, so one with a later time than the routing shows a change under way. */
export function summaryTime({ routedAt, firstActivatedAt, lastCurrentAt, lastDeactivatedAt }: VersionSummary): number {
  return Math.max(routedAt ?? 0, firstActivatedAt ?? 0, lastCurrentAt ?? 0, lastDeactivatedAt ?? 0);
}

/** Whether a reading is at least as new as the routing that we know. */
export function supersedes(reading: RoutingReading, known: Routing): boolean {
  const wasAskedLater = reading.readAt >= known.asOfAt;
  const changedAt = changeTime(reading);
  if (known.stampAt === undefined || changedAt === 0) return wasAskedLater;
  // No answer is this late: Temporal was restored, or is another server.
  if (reading.readAt - known.asOfAt > thresholds.lateAnswerMs) return true;
  // A deployment that was deleted and created again counts its revisions anew.
  const oldestAt = Math.min(...reading.versions.map(({ createdAt }) => createdAt ?? 0), changedAt);
  if (oldestAt > known.stampAt) return true;
  if (reading.revision && known.revision && reading.revision !== known.revision) {
    return reading.revision > known.revision;
  }
  if (changedAt > known.stampAt) return true;
  if (known.isPastStamp) return false;
  // The status's stamp also moves when only the manager's identity does.
  const isOfStamp = changedAt === known.stampAt;
  return hasRoutes(reading, known) ? isOfStamp || wasAskedLater : isOfStamp && wasAskedLater;
}

/** Whether the reading shows the very routing that we know, so that its summaries tell all that led to it. */
export function isUpToDate(reading: RoutingReading, routing: Routing): boolean {
  return routing.changedAt === changeTime(reading) && hasRoutes(reading, routing);
}

/** The time of Temporal's last change before this status. It has no token until Temporal knows the deployment. */
export function stampOf({ conflictTokenAt, current, target }: WorkerDeployment): number | undefined {
  return conflictTokenAt ?? (current || ['Current', 'Ramping'].includes(target?.status ?? '') ? undefined : 0);
}

/** Whether the routing has changed since the controller read it for this status. */
export function isStatusBehind(resource: WorkerDeployment, { stampAt = 0 }: Routing): boolean {
  return (stampOf(resource) ?? Infinity) < stampAt;
}

/** Whether we have seen the status of a later spec, so that this one's target is a former one. */
export function isStatusOutdated({ observedGeneration }: WorkerDeployment, { generation }: Routing): boolean {
  return observedGeneration !== null && observedGeneration < (generation?.latest ?? 0);
}

export function trackGeneration(
  resource: WorkerDeployment | null,
  known: Routing['generation'],
  now: number,
): Routing['generation'] {
  const observed = resource?.observedGeneration ?? null;
  if (observed === null) return known;
  if (!known || observed >= known.latest) return { latest: observed };
  // One that stays lower is not late: the cluster was restored.
  const lowerSinceAt = known.lowerSinceAt ?? now;
  return now - lowerSinceAt > thresholds.lateStatusMs ? { latest: observed } : { ...known, lowerSinceAt };
}
