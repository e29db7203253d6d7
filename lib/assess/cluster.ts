import { compareFindings } from '../findings/cards';
import { toSighting } from '../findings/draft';
import { lowerTracked } from '../findings/ignore';
import type { ClusterMoment } from '../history/moments';
import { type ClusterObservation, hasAnswered } from '../observation';
import { clusterView } from '../platform/view';
import { listingOf, sourceViews, worstListing } from '../present/sources';
import { platformRules } from '../rules';
import { explainControllerDown } from '../rules/controller';
import { interimHits, sourceUnavailable } from '../rules/source-unavailable';
import { openFindings, type TrackedFinding, trackFindings } from '../scene/tracked-findings';
import type { Settings } from '../settings/settings';
import type { StatusView } from '../views';

export interface ClusterAssessment extends ClusterMoment {
  /** Pass it to the next assessment. */
  memory: TrackedFinding[];
}

export function joinClusters(clusters: ClusterMoment[]): Omit<StatusView, 'now' | 'recording' | 'historyProblem'> {
  return {
    listing: worstListing(clusters.map(({ listing }) => listing)),
    ...(clusters.some(({ stalled }) => stalled) && { stalled: true }),
    sources: clusters.flatMap(({ sources }) => sources),
    findings: clusters.flatMap(({ findings }) => findings).sort(compareFindings),
    clusters: clusters.flatMap((each) => each.clusters ?? []),
  };
}

/** Judges what belongs to no single deployment. */
export function assessCluster(
  observation: ClusterObservation,
  previous: TrackedFinding[],
  settings: Settings,
  now: number,
): ClusterAssessment {
  const { cluster, watches, platform } = observation;
  const scope = { place: { cluster, owner: null }, linkValues: { cluster }, settings, now };
  const sightings = platformRules.flatMap((rule) =>
    rule.check(observation, now).map((hit) => toSighting(rule, hit, scope)),
  );
  const canDisprove = ({ rule, finding }: TrackedFinding): boolean =>
    platformRules.find(({ id }) => id === rule)?.canDisprove?.(observation, finding?.affects ?? []) ??
    hasAnswered(observation);
  const open = openFindings(trackFindings(sightings, previous, canDisprove, settings.holdTimeMs, now));
  const interim = interimHits(observation, open, now).map((hit) => toSighting(sourceUnavailable, hit, scope));
  const tracked = trackFindings([...sightings, ...interim], previous, canDisprove, settings.holdTimeMs, now);
  const memory = lowerTracked(tracked, settings.ignoreRules, platformRules);
  return {
    listing: listingOf(watches),
    sources: sourceViews(observation),
    findings: explainControllerDown(openFindings(memory)),
    clusters: platform ? [clusterView(observation, platform, now)] : [],
    memory,
  };
}
