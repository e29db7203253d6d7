import { compareFindings } from '../findings/cards';
import { toSighting } from '../findings/draft';
import { openFindings, type TrackedFinding, trackFindings } from '../findings/track';
import type { ClusterMoment } from '../history/moments';
import type { ClusterObservation, Problem, TemporalStatus, WatchStatus } from '../observation';
import { platformRules } from '../rules';
import { optionalWatches } from '../rules/sources';
import type { Settings } from '../settings';
import { iso, isoOrNull } from '../time';
import type { SourceView, StatusView } from '../views';

export interface ClusterAssessment extends ClusterMoment {
  /** Pass it to the next assessment. */
  memory: TrackedFinding[];
}

function failure(problem: Problem | null): 'forbidden' | 'failed' {
  return problem?.kind === 'forbidden' ? 'forbidden' : 'failed';
}

function reading({ lastGoodAt, problem }: WatchStatus | TemporalStatus): Pick<SourceView, 'lastGoodAt' | 'problem'> {
  return {
    lastGoodAt: isoOrNull(lastGoodAt),
    problem: problem && { kind: problem.kind, detail: problem.detail, since: iso(problem.sinceAt) },
  };
}

function watchView(cluster: string, watch: WatchStatus): SourceView {
  const { coverage, namespace, resource, kind } = watch;
  const what = kind === 'controllers' ? `${resource} of the controller` : resource;
  return {
    cluster,
    system: 'kubernetes',
    name: namespace ? `${what} in ${namespace}` : what,
    state: coverage === 'synced' ? 'up' : coverage === 'failed' ? failure(watch.problem) : coverage,
    optional: optionalWatches.includes(kind),
    ...reading(watch),
    callsPerSecond: null,
    stretch: null,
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
  };
}

/** The state of several lists together: complete only when each one is. */
export function worstListing(listings: StatusView['listing'][]): StatusView['listing'] {
  const worstFirst = ['unwatched', 'failed', 'forbidden', 'loading', 'synced', 'absent'] as const;
  return worstFirst.find((listing) => listings.includes(listing)) ?? 'loading';
}

export function joinClusters(clusters: ClusterMoment[]): Omit<StatusView, 'now' | 'recording' | 'historyProblem'> {
  return {
    listing: worstListing(clusters.map(({ listing }) => listing)),
    sources: clusters.flatMap(({ sources }) => sources),
    findings: clusters.flatMap(({ findings }) => findings).sort(compareFindings),
  };
}

/** Judges what belongs to no single deployment. */
export function assessCluster(
  observation: ClusterObservation,
  previous: TrackedFinding[],
  settings: Settings,
  now: number,
): ClusterAssessment {
  const { cluster, watches, temporal } = observation;
  const scope = { place: { cluster }, linkValues: { cluster }, names: [], settings, now };
  const sightings = platformRules.flatMap((rule) =>
    rule.check(observation, now).map((hit) => toSighting(rule, hit, scope)),
  );
  const sources = [
    ...watches.map((watch) => watchView(cluster, watch)),
    ...temporal.map((each) => temporalView(cluster, each)),
  ];
  const hasAnswers = watches.length > 0 && sources.every(({ state }) => state !== 'loading');
  const memory = trackFindings(sightings, previous, () => hasAnswers, settings.holdTimeMs, now);
  const listings = watches
    .filter(({ kind }) => kind === 'workerDeployments')
    .map(({ coverage, problem }) => (coverage === 'failed' ? failure(problem) : coverage));
  return { listing: worstListing(listings), sources, findings: openFindings(memory), memory };
}
