import { type Card, foldCards } from '../findings/cards';
import { plural } from '../format/text';
import type { DeploymentSummary, Finding, StatusView } from '../views';
import { isRollingOut } from '../views/health';
import { compareSummaries } from './order';
import { findingTerms, hasWords, type RuleName, searchWords, summaryTerms } from './search';

export const shows = ['all', 'attention', 'rolling', 'deleted'] as const;
export type Show = (typeof shows)[number];

export interface FleetFilter {
  show: Show;
  namespace: string;
  q: string;
}

export function isShown({ deletedAt, health, rollout }: DeploymentSummary, show: Show): boolean {
  if (deletedAt !== null || show === 'deleted') return deletedAt !== null && show === 'deleted';
  if (show === 'attention') return health === 'critical' || health === 'warning';
  if (show === 'rolling') return isRollingOut(rollout);
  return true;
}

export function filterFleet(
  deployments: DeploymentSummary[],
  filter: FleetFilter,
  rules: RuleName[],
): DeploymentSummary[] {
  const words = searchWords(filter.q);
  return deployments
    .filter((summary) => isShown(summary, filter.show) && (!filter.namespace || summary.namespace === filter.namespace))
    .filter((summary) => words.length === 0 || hasWords(summaryTerms(summary, rules), words))
    .sort(compareSummaries);
}

/** Each once, though a platform finding is repeated in every deployment that it affects. */
export function openFindings(deployments: DeploymentSummary[], platform: Finding[]): Finding[] {
  const own = deployments.flatMap((summary) => (summary.deletedAt === null ? summary.findings : []));
  return [...new Map([...own, ...platform].map((finding) => [finding.id, finding])).values()];
}

/** A platform fault may be why a filter finds nothing, so only a search that finds something else hides it. */
export function fleetCards(shown: DeploymentSummary[], platform: Finding[], q: string, rules: RuleName[]): Card[] {
  const words = shown.length === 0 ? [] : searchWords(q);
  const matching = platform.filter((finding) => hasWords(findingTerms(finding, rules), words));
  return foldCards(openFindings(shown, matching));
}

/** Whether something that we do not hold is known not to exist. */
export function provesAbsence(listing: StatusView['listing']): boolean {
  return listing === 'synced' || listing === 'absent';
}

export function fleetHeadline(deployments: DeploymentSummary[], listing: StatusView['listing']): string {
  const existing = deployments.filter((summary) => isShown(summary, 'all'));
  const total = plural(existing.length, 'deployment');
  const needy = existing.filter((summary) => isShown(summary, 'attention')).length;
  const unknown = existing.filter((summary) => summary.health === 'unknown').length;
  if (existing.length === 0) return 'Fleet';
  if (needy > 0) return `${needy} of ${total} ${needy === 1 ? 'needs' : 'need'} attention`;
  if (unknown === existing.length) return `The health of ${unknown > 1 ? 'all ' : ''}${total} is unknown`;
  if (unknown > 0) return `The health of ${unknown} of ${total} is unknown`;
  if (!provesAbsence(listing)) return `${total} seen, and there may be more`;
  return existing.length === 1 ? '1 deployment, and it needs no attention' : `${total}, none needs attention`;
}
