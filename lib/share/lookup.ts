import type { Dashboard } from '../api/dashboard';
import { filterQuery, provesAbsence, readFleetFilter } from '../fleet/filter';
import { explainMissing } from '../fleet/missing';
import { sentence } from '../format/text';
import { iso, isoOrNull } from '../format/time';
import { atMoment, pageUrl } from '../links/urls';
import { type DeploymentRef, refKey } from '../observation/ref';
import type { DeploymentView, Fleet, Link, StatusView, Timeline } from '../views';
import { utcText } from './instant';
import { describeMissing, isProblem, linksAt, type Problem, readInstant } from './problem';

export type Target = DeploymentRef & { buildId?: string };

export interface Found {
  /** Null when the view is live. */
  at: string | null;
  status: StatusView;
}
type FoundFleet = Found & { fleet: Fleet };
type FoundVerdict = Found & { deployment: DeploymentView; timeline?: Timeline };
export type FoundDeployment = Required<FoundVerdict>;

function tooEarly(what: string, at: number, start: string | null, path: string): Problem {
  const begins = start && Date.parse(start) > at ? start : null;
  const missingMoment = { what, at: iso(at), begins, path };
  return { problem: 404, title: 'No record of that moment', missingMoment, ...describeMissing(missingMoment, utcText) };
}

async function startOf(dashboard: Dashboard, ref?: DeploymentRef): Promise<string | null> {
  const start = await dashboard.historyStart(ref);
  return isoOrNull(start);
}

function describe(key: string, buildId: string | undefined): string {
  return buildId === undefined ? `deployment ${key}` : `build ${buildId} of ${key}`;
}

export function missing(dashboard: Dashboard, target: Target, at: number | null = null): Problem {
  const isWatched = dashboard.status().sources.some(({ cluster }) => cluster === target.cluster);
  return unknown(
    dashboard,
    describe(refKey(target), target.buildId),
    pageUrl.subject(target, target.buildId),
    at,
    isWatched && at === null,
  );
}

const whyIncomplete: Partial<Record<StatusView['listing'], string>> = {
  loading: 'it is still listing WorkerDeployments',
  forbidden: 'it may not list WorkerDeployments',
};

/** "Cannot see" is never "gone". But the past, or a cluster that we do not watch, will not appear by waiting. */
function unknown(dashboard: Dashboard, what: string, path: string, at: number | null, mayAppear = true): Problem {
  const { listing } = dashboard.status();
  if (mayAppear && !provesAbsence(listing)) {
    const detail = `Rollcall cannot see yet whether ${what} exists: ${whyIncomplete[listing] ?? 'it cannot list WorkerDeployments'}.`;
    return { problem: 503, title: `Cannot see ${what} yet`, detail, links: [] };
  }
  const { sentence: detail, suggestions } = explainMissing(path, dashboard.fleet().deployments, []);
  return { problem: 404, title: 'Not found', detail, links: linksAt(suggestions, isoOrNull(at)) };
}

/** What was stored, or why it cannot be read while the database is away. Any other failure is a fault of ours. */
export async function fromHistory<T>(dashboard: Dashboard, stored: Promise<T>, livePath: string): Promise<T | Problem> {
  try {
    return await stored;
  } catch (error) {
    const { historyProblem } = dashboard.status();
    if (historyProblem === null) throw error;
    const detail = `The past cannot be shown until the history database answers again. ${sentence(historyProblem)}`;
    return {
      problem: 503,
      title: 'History cannot be read',
      detail,
      links: [{ label: 'The latest view', url: livePath }],
    };
  }
}

/** What `read` gives for the query's `at`, which is null for now. */
export async function findAt<Part extends { status: StatusView }>(
  dashboard: Dashboard,
  query: URLSearchParams,
  read: (at: number | null) => Promise<Part | null>,
): Promise<(Found & Part) | Problem> {
  const status = dashboard.status();
  const at = readInstant(query, 'at', status);
  if (isProblem(at)) return at;
  const path = pageUrl.fleet(filterQuery(readFleetFilter(query)));
  const part = await (at === null ? read(at) : fromHistory(dashboard, read(at), path));
  if (isProblem(part)) return part;
  if (part) return { at: isoOrNull(at), ...part };
  return tooEarly('the fleet', at ?? Date.parse(status.now), await startOf(dashboard), path);
}

export function findFleet(dashboard: Dashboard, query: URLSearchParams): Promise<FoundFleet | Problem> {
  return findAt(dashboard, query, async (at) =>
    at === null ? { status: dashboard.status(), fleet: dashboard.fleet() } : dashboard.fleetAt(at),
  );
}

export function findStatus(dashboard: Dashboard, query: URLSearchParams): Promise<Found | Problem> {
  return findAt(dashboard, query, async (at) => {
    const status = at === null ? dashboard.status() : await dashboard.statusAt(at);
    return status && { status };
  });
}

/**
 * A deployment now, or as stored at the query's `at`. With a `buildId`, it must hold that version.
 * The live one needs no database.
 */
export async function findVerdict(
  dashboard: Dashboard,
  { buildId, ...ref }: Target,
  query: URLSearchParams,
): Promise<FoundVerdict | Problem> {
  const status = dashboard.status();
  const at = readInstant(query, 'at', status);
  if (isProblem(at)) return at;
  const holds = ({ versions }: DeploymentView): boolean =>
    buildId === undefined || versions.some((version) => version.buildId === buildId);
  const path = pageUrl.subject(ref, buildId);
  const past = at === null ? null : await fromHistory(dashboard, dashboard.deploymentAt(ref, at), path);
  if (isProblem(past)) return past;
  if (past && holds(past.deployment)) return { at: past.status.now, ...past };

  const deployment = await dashboard.deployment(ref);
  if (!deployment || !holds(deployment)) return missing(dashboard, { ...ref, buildId }, at);
  if (at === null) return { at, status, deployment };
  const firstSeen = (await dashboard.timeline(ref))?.events.find((event) => event.buildId === buildId)?.momentAt;
  return tooEarly(describe(refKey(ref), buildId), at, firstSeen ?? (await startOf(dashboard, ref)), path);
}

/** The same, with its timeline. */
export async function findDeployment(
  dashboard: Dashboard,
  target: Target,
  query: URLSearchParams,
): Promise<FoundDeployment | Problem> {
  const found = await findVerdict(dashboard, target, query);
  if (isProblem(found)) return found;
  return { ...found, timeline: found.timeline ?? (await dashboard.timeline(target)) ?? { events: [] } };
}

/** Where an address with no cluster may lead: one link, or one for each cluster that matches. */
export function findInClusters(
  dashboard: Dashboard,
  { namespace, name, buildId }: Omit<Target, 'cluster'>,
  query: URLSearchParams,
): Link[] | Problem {
  const at = readInstant(query, 'at', dashboard.status());
  if (isProblem(at)) return at;
  const matches = dashboard
    .fleet()
    .deployments.filter((each) => each.namespace === namespace && each.name === name)
    .filter(({ builds }) => buildId === undefined || builds.includes(buildId));
  if (matches.length === 0) {
    return unknown(dashboard, describe(`${namespace}/${name}`, buildId), pageUrl.go(namespace, name, buildId), at);
  }
  return matches.map((each) => ({
    label: `${each.cluster} (${each.deletedAt ? 'deleted' : `${each.health} now`})`,
    url: atMoment(pageUrl.subject(each, buildId), isoOrNull(at)),
  }));
}
