import { SECOND } from '../format/time';
import type { ReportedVersion, RoutingReading, VersionSummary, WorkerDeployment } from '../observation';
import { thresholds } from '../settings/thresholds';
import type { Memory, Routing } from './memory';
import { changeTime, routesOf, stampOf, summaryTime, supersedes, trackGeneration } from './routing-order';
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

/** The controller reads Temporal, changes the routing, and then corrects only the target in what it has read. */
function reportsOwnChange({ target, current }: WorkerDeployment): boolean {
  if (target?.status === 'Current') return current?.buildId !== target.buildId;
  return target?.status === 'Ramping' && target.rampPercentage === null;
}

function drainedIn(versions: { buildId: string; status: string }[]): Set<string | null> {
  return new Set(versions.filter(({ status }) => status.toLowerCase() === 'drained').map(({ buildId }) => buildId));
}

/** The rest of a status can be a pass behind Temporal, so only a move that it newly reports is news. */
function reportsMove(routes: ReportedRoutes, before: ReportedRoutes | null): boolean {
  const rampMoved = routes.percentage !== null && routes.percentage !== before?.percentage;
  return routes.current !== before?.current || routes.ramping !== before.ramping || rampMoved;
}

/** For a status without a stamp: whether it could be from before the reading, which shows its move as past. */
function mayPrecede({ target }: WorkerDeployment, routes: ReportedRoutes, reading: RoutingReading): boolean {
  const rampChangedAt = routes.percentage === null ? null : (target?.rampChangedAt ?? null);
  if (rampChangedAt !== null) return rampChangedAt + SECOND < changeTime(reading);
  const summary = (build: string | null): VersionSummary | undefined =>
    reading.versions.find(({ buildId }) => buildId === build);
  const wasCurrent = routes.current === null || summary(routes.current)?.lastCurrentAt != null;
  const wasActive = summary(routes.ramping)?.firstActivatedAt != null;
  return (routes.current !== reading.current && wasCurrent) || (routes.ramping !== reading.ramping && wasActive);
}

function fromStatus(resource: WorkerDeployment, known: Routing, reading: RoutingReading | null, now: number): Routing {
  const routes = reportedRoutes(resource);
  const { current, ramping, percentage } = routes;
  const { target } = resource;
  const stampAt = stampOf(resource);
  const reportedDrained = drainedIn(reportedVersions(resource));
  const readDrained = drainedIn(stampAt === undefined ? (reading?.versions ?? []) : []);
  // With a stamp that we know, it has nothing to add but the controller's own change.
  const listed = stampAt !== undefined && stampAt === known.stampAt ? [] : routes.draining;
  const stillDraining = [
    ...listed.filter((build) => !readDrained.has(build)),
    ...[...known.draining, known.current, known.ramping].filter((build) => !reportedDrained.has(build)),
  ];
  // The status of the first ramp step has no percentage yet, and a superseded ramp never has one.
  const sameRamp = percentage === null && ramping === known.ramping;
  const assumed = sameRamp ? known.percentage : (resource.steps[0]?.percentage ?? 0);
  const isGuess = ramping !== null && (sameRamp ? known.isGuess : ramping !== target?.buildId);
  const rampChangedAt = percentage === null ? null : (target?.rampChangedAt ?? null);
  return {
    asOfAt: now,
    stampAt,
    ...(reportsOwnChange(resource) && { isPastStamp: true }),
    current,
    ramping,
    percentage: ramping === null ? 0 : (percentage ?? assumed),
    ...(isGuess && { isGuess }),
    rampChangedAt: sameRamp ? known.rampChangedAt : rampChangedAt,
    draining: drainingAmong(stillDraining, current, ramping),
  };
}

/** The routing after a status that differs from the one `before` it. */
function adoptStatus(
  resource: WorkerDeployment,
  before: ReportedRoutes | null,
  known: Routing,
  reading: RoutingReading | null,
  now: number,
): Routing {
  const stampAt = stampOf(resource);
  const drained = drainedIn(reportedVersions(resource));
  const confirmed = { ...known, asOfAt: now, draining: known.draining.filter((build) => !drained.has(build)) };
  if (stampAt !== undefined && known.stampAt !== undefined) {
    if (stampAt < known.stampAt) return known;
    const isNewer = stampAt > known.stampAt || (reportsOwnChange(resource) && !known.isPastStamp);
    return isNewer ? fromStatus(resource, known, reading, now) : confirmed;
  }
  // A status that we see for the first time may have been frozen for days.
  if (reading && (before === null || reading.readAt >= now)) return known;
  const routes = reportedRoutes(resource);
  if (!reportsMove(routes, before)) return confirmed;
  const isOlder =
    reading && (stampAt === undefined ? mayPrecede(resource, routes, reading) : stampAt < changeTime(reading));
  return isOlder ? known : fromStatus(resource, known, reading, now);
}

function fromReading(reading: RoutingReading, known: Routing): Routing {
  const { readAt, revision, rampChangedAt, versions } = reading;
  const changedAt = changeTime(reading);
  const routes = routesOf(reading);
  const hadWork = [known.current, known.ramping, ...known.draining];
  // A summary can say current or ramping for a moment before the routing does, and after it has moved on.
  const isActive = (summary: VersionSummary): boolean =>
    ['current', 'ramping'].includes(summary.status)
      ? summaryTime(summary) <= changedAt || hadWork.includes(summary.buildId)
      : summary.status === 'draining';
  const active = versions.filter(isActive).map(({ buildId }) => buildId);
  const isSame = changedAt === known.stampAt || changedAt === known.changedAt;
  // Draining ends with no change of routing, so an earlier answer with the same routing must not undo that.
  const isEarlier = isSame && readAt < known.asOfAt;
  return {
    asOfAt: Math.max(readAt, known.asOfAt),
    stampAt: isSame ? known.stampAt : changedAt,
    changedAt,
    revision,
    ...routes,
    rampChangedAt,
    draining: drainingAmong(active, routes.current, routes.ramping).filter(
      (build) => !isEarlier || known.draining.includes(build),
    ),
  };
}

/** The status and Temporal's answers come late and out of order. Whichever shows the later routing counts. */
export function adoptRouting(
  resource: WorkerDeployment | null,
  latest: RoutingReading | null,
  previous: Memory,
  now: number,
): { routing: Routing; reportedRouting: string | null } {
  let routing = previous.routing ?? unrouted;
  const isSameResource = !resource || resource.uid === previous.uid;
  const generation = trackGeneration(resource, isSameResource ? routing.generation : undefined, now);
  const reportedRouting = resource?.target
    ? JSON.stringify({ ...reportedRoutes(resource), stampAt: resource.conflictTokenAt })
    : previous.reportedRouting;
  // A Temporal that has never heard of a deployment in service is the wrong one, or has lost its data: that is no rollout.
  const reading = latest && !latest.exists && resource?.current && !resource.deletingAt ? null : latest;
  if (reading && supersedes(reading, routing)) routing = fromReading(reading, routing);
  if (resource && reportedRouting !== previous.reportedRouting) {
    routing = adoptStatus(resource, JSON.parse(previous.reportedRouting ?? 'null'), routing, reading, now);
  }
  return { routing: { ...routing, generation }, reportedRouting };
}

/** Read since the status last changed, and long enough after Temporal's last change for the status to have followed. */
export function isRoutingSettled({ sees, temporal, routing }: Context): boolean {
  const reading = temporal?.routing;
  if (!sees.routing || !reading || reading.readAt < routing.asOfAt || !supersedes(reading, routing)) return false;
  const changedAt = Math.max(changeTime(reading), ...reading.versions.map((each) => each.lastCurrentAt ?? 0));
  return reading.readAt - changedAt > thresholds.controllerPassMs;
}
