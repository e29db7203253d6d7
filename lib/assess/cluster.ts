import { compareFindings } from '../findings/cards';
import { toSighting } from '../findings/draft';
import { openFindings, type Subject, type TrackedFinding, trackFindings } from '../findings/track';
import type { ClusterMoment } from '../history/moments';
import {
  type ClusterObservation,
  deploymentKinds,
  type PlatformFacts,
  type Problem,
  type TemporalStatus,
  type WatchStatus,
} from '../observation';
import { parts, platformSources } from '../platform/sight';
import { clusterView } from '../platform/view';
import { platformRules } from '../rules';
import { canCheckController, explainControllerDown } from '../rules/controller';
import { interimHits, optionalWatches, sourceUnavailable } from '../rules/sources';
import type { Settings } from '../settings';
import { iso, isoOrNull } from '../time';
import type { AccessView, Finding, SourceView, StatusView } from '../views';

export interface ClusterAssessment extends ClusterMoment {
  /** Pass it to the next assessment. */
  memory: TrackedFinding[];
}

const MOST_CONNECTIONS = 10;

function failure(problem: Problem | null): 'forbidden' | 'failed' {
  return problem?.kind === 'forbidden' ? 'forbidden' : 'failed';
}

function stateOf({ coverage, problem }: Pick<WatchStatus, 'coverage' | 'problem'>): SourceView['state'] {
  return coverage === 'synced' ? 'up' : coverage === 'failed' ? failure(problem) : coverage;
}

function reading({
  lastGoodAt,
  problem,
}: Pick<WatchStatus, 'lastGoodAt' | 'problem'>): Pick<SourceView, 'lastGoodAt' | 'problem'> {
  return {
    lastGoodAt: isoOrNull(lastGoodAt),
    problem: problem && { kind: problem.kind, detail: problem.detail, since: iso(problem.sinceAt) },
  };
}

/** Roles written after the rename leave the legacy kind out, and that hides nothing that the controller manages. */
function isSuperseded({ kind, namespace, problem }: WatchStatus, watches: WatchStatus[]): boolean {
  const successor = watches.find((each) => each.kind === 'workerDeployments' && each.namespace === namespace);
  return kind === 'legacyDeployments' && problem?.kind === 'forbidden' && successor?.coverage === 'synced';
}

function listingOf(watches: WatchStatus[]): StatusView['listing'] {
  return worstListing(
    watches
      .filter((watch) => deploymentKinds.includes(watch.kind) && !isSuperseded(watch, watches))
      .map(({ coverage, problem }) => (coverage === 'failed' ? failure(problem) : coverage)),
  );
}

function watchView(cluster: string, watch: WatchStatus): SourceView {
  const { namespace, resource, kind, inUse, narrowedTo } = watch;
  const what = kind === 'controllers' ? `${resource} of the controller` : resource;
  return {
    cluster,
    system: 'kubernetes',
    name: namespace ? `${what} in ${namespace}` : what,
    state: stateOf(watch),
    optional: (optionalWatches.includes(kind) && !inUse) || narrowedTo !== undefined,
    ...reading(watch),
    callsPerSecond: null,
    stretch: null,
  };
}

function platformViews(cluster: string, platform: PlatformFacts): SourceView[] {
  return parts
    .filter((part) => platform.controllers.length > 0 || !platformSources[part].besideController)
    .map((part) => ({
      cluster,
      system: 'kubernetes',
      name: platformSources[part].name,
      state: stateOf(platform[part]),
      optional: true,
      ...reading(platform[part]),
      callsPerSecond: null,
      stretch: null,
    }));
}

function accessView({ hostPort, access }: TemporalStatus): AccessView | undefined {
  if (!access) return undefined;
  const { connections, mode, credentialsFrom, route, certificate, missingFeatures } = access;
  return {
    hostPort,
    connections: connections.slice(0, MOST_CONNECTIONS),
    connectionCount: connections.length,
    mode,
    credentialsFrom,
    route,
    certificate: certificate && { holder: certificate.holder, endsAt: iso(certificate.endsAt) },
    missingFeatures,
  };
}

function temporalView(cluster: string, source: TemporalStatus): SourceView {
  return {
    cluster,
    system: 'temporal',
    name: `${source.namespace} at ${source.address}`,
    state: source.problem ? failure(source.problem) : source.lastGoodAt === null ? 'loading' : 'up',
    optional: false,
    ...reading(source),
    callsPerSecond: source.callsPerSecond,
    stretch: source.stretch,
    access: accessView(source),
  };
}

/** The state of several lists together: complete only when each one is. */
function worstListing(listings: StatusView['listing'][]): StatusView['listing'] {
  const worstFirst = ['unwatched', 'failed', 'forbidden', 'loading', 'synced', 'absent'] as const;
  return worstFirst.find((listing) => listings.includes(listing)) ?? 'loading';
}

export function joinClusters(clusters: ClusterMoment[]): Omit<StatusView, 'now' | 'recording' | 'historyProblem'> {
  return {
    listing: worstListing(clusters.map(({ listing }) => listing)),
    sources: clusters.flatMap(({ sources }) => sources),
    findings: clusters.flatMap(({ findings }) => findings).sort(compareFindings),
    clusters: clusters.flatMap((each) => each.clusters ?? []),
  };
}

/** Another failure of the same connection hides whether its namespace exists, or which certificate it has. */
function isHidden({ temporal }: ClusterObservation, finding: Finding | null | undefined): boolean {
  const failing = temporal.filter(
    ({ problem, deployments }) => problem && deployments.some((each) => finding?.affects?.includes(each)),
  );
  if (finding?.rule === 'CertificateExpiring') return failing.some(({ access }) => !access?.certificate);
  return finding?.rule === 'TemporalNamespaceMissing' && failing.some(({ problem }) => problem?.kind !== 'not-found');
}

/** Judges what belongs to no single deployment. */
export function assessCluster(
  observation: ClusterObservation,
  previous: TrackedFinding[],
  settings: Settings,
  now: number,
): ClusterAssessment {
  const { cluster, watches, temporal, platform } = observation;
  const scope = { place: { cluster }, linkValues: { cluster }, names: [], settings, now };
  const sightings = platformRules.flatMap((rule) =>
    rule.check(observation, now).map((hit) => toSighting(rule, hit, scope)),
  );
  const sources = [
    ...watches.map((watch) => watchView(cluster, watch)),
    ...temporal.map((each) => temporalView(cluster, each)),
  ];
  const hasAnswers = watches.length > 0 && sources.every(({ state }) => state !== 'loading');
  const canDisprove = ({ rule, key }: Subject): boolean =>
    canCheckController(observation, rule) ??
    (hasAnswers && !isHidden(observation, previous.find((each) => each.key === key)?.finding));
  const open = openFindings(trackFindings(sightings, previous, canDisprove, settings.holdTimeMs, now));
  const interim = interimHits(observation, open, now).map((hit) => toSighting(sourceUnavailable, hit, scope));
  const memory = trackFindings([...sightings, ...interim], previous, canDisprove, settings.holdTimeMs, now);
  return {
    listing: listingOf(watches),
    sources: [...sources, ...(platform ? platformViews(cluster, platform) : [])],
    findings: explainControllerDown(openFindings(memory)),
    clusters: platform ? [clusterView(observation, platform, now)] : [],
    memory,
  };
}
