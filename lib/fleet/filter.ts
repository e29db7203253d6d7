import type { DeploymentSummary, Finding, Fleet, FleetFilter, Show, StatusView } from '../views';
import { isRollingOut, needsAttention } from '../views/health';
import { matcherOf, type RuleName } from './matches';

export const shows: Show[] = ['all', 'attention', 'rolling', 'deleted'];

/** As a filter's owner, it asks for the deployments that have none. No label can have this value. */
export const NO_OWNER = '-';

export function readFleetFilter(query: Pick<URLSearchParams, 'get'>): FleetFilter {
  const text = (name: string): string => query.get(name)?.trim() ?? '';
  const show = shows.find((each) => each === text('show')) ?? 'all';
  return { show, owner: text('owner'), namespace: text('namespace'), q: text('q') };
}

/** The inverse of `readFleetFilter`. An empty value stays out of a URL. */
export function filterQuery(filter: FleetFilter): Record<keyof FleetFilter, string> {
  return { ...filter, show: filter.show === 'all' ? '' : filter.show };
}

export function isNarrowed({ owner, namespace, q }: FleetFilter): boolean {
  return Boolean(owner || namespace || q);
}

export function isOwnedBy(owner: string | null, wanted: string): boolean {
  return !wanted || (owner ?? NO_OWNER) === wanted;
}

export function isShown({ deletedAt, health, rollout }: DeploymentSummary, show: Show): boolean {
  if (deletedAt !== null || show === 'deleted') return deletedAt !== null && show === 'deleted';
  if (show === 'attention') return needsAttention(health);
  if (show === 'rolling') return isRollingOut(rollout);
  return true;
}

/** Those of an owner, a namespace and a search, deleted ones included, in the order that they came. */
export function filterFleet(
  deployments: DeploymentSummary[],
  { owner, namespace, q }: Omit<FleetFilter, 'show'>,
  rules: RuleName[],
): DeploymentSummary[] {
  const matchesIn = matcherOf(q, rules);
  return deployments.filter(
    (summary) =>
      isOwnedBy(summary.owner, owner) &&
      (!namespace || summary.namespace === namespace) &&
      (!q || matchesIn(summary).length > 0),
  );
}

/** What a filter's owner and namespace can be. */
export function choicesOf({ deployments }: Fleet): { owners: string[]; namespaces: string[] } {
  return {
    owners: [...new Set(deployments.map(({ owner }) => owner ?? NO_OWNER))].sort(),
    namespaces: [...new Set(deployments.map(({ namespace }) => namespace))].sort(),
  };
}

/** Each once, though a platform finding is repeated in every deployment that it affects. */
export function openFindings(deployments: DeploymentSummary[], platform: Finding[]): Finding[] {
  const own = deployments.flatMap((summary) => (summary.deletedAt === null ? summary.findings : []));
  return [...new Map([...own, ...platform].map((finding) => [finding.id, finding])).values()];
}

/** Whether something that we do not hold is known not to exist. */
export function provesAbsence(listing: StatusView['listing']): boolean {
  return listing === 'synced' || listing === 'absent';
}
