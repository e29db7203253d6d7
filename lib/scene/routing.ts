import { SECOND } from '../format/time';
import type { ReportedVersion, RoutingReading, WorkerDeployment } from '../observation';
import { thresholds } from '../settings/thresholds';
import type { Memory, Routing } from './memory';
import type { Context } from './scene';

interface ReportedRoutes extends Pick<Routing, 'current' | 'ramping' | 'draining'> {
  /** Null where the status does not give it. */
  percentage: number | null;
}

export const unrouted: Routing = {
  asOfAt: 0,
  current: null,
  ramping: null,
  percentage: 0,
  rampChangedAt: null,
  draining: [],
};

export function reportedVersions(resource: WorkerDeployment): ReportedVersion[] {
  return [resource.target, resource.current, ...resource.deprecated].filter((version) => version !== null);
}

function drainingAmong(builds: (string | null)[], current: string | null, ramping: string | null): string[] {
  return [...new Set(builds)]
    .filter((build): build is string => !!build && build !== current && build !== ramping)
    .sort();
}

/** The routing that the status describes. */
export function reportedRoutes(resource: WorkerDeployment): ReportedRoutes {
  const { target } = resource;
  // On the promotion pass the target already says Current while currentVersion names the old build.
  const current = target?.status === 'Current' ? target.buildId : (resource.current?.buildId ?? null);
  const builds = (...statuses: string[]): string[] =>
    reportedVersions(resource)
      .filter((version) => statuses.includes(version.status))
      .map((version) => version.buildId);
  const rampingBuilds = builds('Ramping').filter((build) => build !== current);
  const ramping = rampingBuilds.find((build) => build === target?.buildId) ?? rampingBuilds.sort()[0] ?? null;
  return {
    current,
    ramping,
    percentage: target && ramping === target.buildId ? target.rampPercentage : null,
    draining: drainingAmong(builds('Current', 'Ramping', 'Draining'), current, ramping),
  };
}

function drainedIn(versions: { buildId: string; status: string }[]): Set<string | null> {
  return new Set(versions.filter(({ status }) => status.toLowerCase() === 'drained').map(({ buildId }) => buildId));
}

/** The rest of a status can be a pass behind Temporal, so only a move that it newly reports is news. */
function reportsMove(routes: ReportedRoutes, before: ReportedRoutes | null): boolean {
  const rampMoved = routes.percentage !== null && routes.percentage !== before?.percentage;
  return routes.current !== before?.current || routes.ramping !== before.ramping || rampMoved;
}

function fromStatus(
  resource: WorkerDeployment,
  before: ReportedRoutes | null,
  known: Routing,
  reading: RoutingReading | null,
  now: number,
): Routing {
  const routes = reportedRoutes(resource);
  const { current, ramping, percentage } = routes;
  const reportedDrained = drainedIn(reportedVersions(resource));
  if (!reportsMove(routes, before)) {
    return { ...known, asOfAt: now, draining: known.draining.filter((build) => !reportedDrained.has(build)) };
  }
  const rampChangedAt = percentage === null ? null : (resource.target?.rampChangedAt ?? null);
  const lagsReading = rampChangedAt !== null && rampChangedAt + SECOND < (reading?.rampChangedAt ?? 0);
  if (lagsReading) return known;

  const readDrained = drainedIn(reading?.versions ?? []);
  const stillDraining = [
    ...routes.draining.filter((build) => !readDrained.has(build)),
    ...[...known.draining, known.current, known.ramping].filter((build) => !reportedDrained.has(build)),
  ];
  // The status of the first ramp step has no percentage yet, and a superseded ramp never has one.
  const sameRamp = percentage === null && ramping === known.ramping;
  const assumed = sameRamp ? known.percentage : (resource.steps[0]?.percentage ?? 0);
  const isGuess = ramping !== null && (sameRamp ? known.isGuess : ramping !== resource.target?.buildId);
  return {
    asOfAt: now,
    current,
    ramping,
    percentage: ramping === null ? 0 : (percentage ?? assumed),
    ...(isGuess && { isGuess }),
    rampChangedAt: sameRamp ? known.rampChangedAt : rampChangedAt,
    draining: drainingAmong(stillDraining, current, ramping),
  };
}

function fromReading({ readAt, current, ramping, rampPercentage, rampChangedAt, versions }: RoutingReading): Routing {
  // A replaced version's summary can say current or ramping for a moment after the routing has moved on.
  const active = versions.filter(({ status }) => ['current', 'ramping', 'draining'].includes(status));
  const ramps = ramping !== null && ramping !== current;
  return {
    asOfAt: readAt,
    current,
    ramping: ramps ? ramping : null,
    percentage: ramps ? rampPercentage : 0,
    rampChangedAt,
    draining: drainingAmong(
      active.map(({ buildId }) => buildId),
      current,
      ramping,
    ),
  };
}

/** A change in the status counts at once; only a later reading of Temporal overrides it. */
export function adoptRouting(
  resource: WorkerDeployment | null,
  latest: RoutingReading | null,
  previous: Memory,
  now: number,
): { routing: Routing; reportedRouting: string | null } {
  let routing = previous.routing ?? unrouted;
  const reportedRouting = resource?.target ? JSON.stringify(reportedRoutes(resource)) : previous.reportedRouting;
  // A Temporal that has never heard of a deployment in service is the wrong one, or has lost its data: that is no rollout.
  const reading = latest && !latest.exists && resource?.current && !resource.deletingAt ? null : latest;
  if (reading && reading.readAt >= routing.asOfAt) routing = fromReading(reading);
  const before: ReportedRoutes | null = JSON.parse(previous.reportedRouting ?? 'null');
  // A status that we see for the first time may have been frozen for days.
  const isLater = reading === null || (before !== null && reading.readAt < now);
  if (resource && reportedRouting !== previous.reportedRouting && isLater) {
    routing = fromStatus(resource, before, routing, reading, now);
  }
  return { routing, reportedRouting };
}

/** Read since the status last changed, and long enough after Temporal's last change for the status to have followed. */
export function isRoutingSettled({ sees, temporal, routing }: Context): boolean {
  const reading = temporal?.routing;
  if (!sees.routing || !reading || reading.readAt < routing.asOfAt) return false;
  const changedAt = Math.max(reading.rampChangedAt ?? 0, ...reading.versions.map((each) => each.lastCurrentAt ?? 0));
  return reading.readAt - changedAt > thresholds.controllerPassMs;
}
