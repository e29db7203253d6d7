import { iso, isoOrNull } from '../format/time';
import {
  type ClusterObservation,
  deploymentKinds,
  type PlatformFacts,
  type Problem,
  type TemporalStatus,
  type WatchStatus,
} from '../observation';
import { namespacesOf } from '../observation/ref';
import { parts, platformSources } from '../platform/visibility';
import { optionalWatches } from '../rules/source-unavailable';
import type { AccessView, SourceView, StatusView } from '../views';

const MOST_CONNECTIONS = 10;

function failure(problem: Problem | null): 'forbidden' | 'failed' {
  return problem?.kind === 'forbidden' ? 'forbidden' : 'failed';
}

function stateOf({ coverage, problem }: Pick<WatchStatus, 'coverage' | 'problem'>): SourceView['state'] {
  return coverage === 'synced' ? 'up' : coverage === 'failed' ? failure(problem) : coverage;
}

function freshness({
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

export function listingOf(watches: WatchStatus[]): StatusView['listing'] {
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
    namespaces: namespace ? [namespace] : [],
    ...(deploymentKinds.includes(kind) && { listing: { namespace } }),
    state: stateOf(watch),
    optional: (optionalWatches.includes(kind) && !inUse) || narrowedTo !== undefined,
    ...freshness(watch),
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
      namespaces: [],
      state: stateOf(platform[part]),
      optional: true,
      ...freshness(platform[part]),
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
    namespaces: namespacesOf(source.deployments),
    state: source.problem ? failure(source.problem) : source.lastGoodAt === null ? 'loading' : 'up',
    optional: false,
    ...freshness(source),
    callsPerSecond: source.callsPerSecond,
    stretch: source.stretch,
    access: accessView(source),
  };
}

/** The state of several lists together: complete only when each one is. */
export function worstListing(listings: StatusView['listing'][]): StatusView['listing'] {
  const worstFirst = ['unwatched', 'failed', 'forbidden', 'loading', 'synced', 'absent'] as const;
  return worstFirst.find((listing) => listings.includes(listing)) ?? 'loading';
}

export function sourceViews({ cluster, watches, temporal, platform }: ClusterObservation): SourceView[] {
  return [
    ...watches.map((watch) => watchView(cluster, watch)),
    ...temporal.map((source) => temporalView(cluster, source)),
    ...(platform ? platformViews(cluster, platform) : []),
  ];
}
