import { type Card, findingsIn, foldCards } from '../findings/cards';
import { capitalise, clip, plural } from '../format/text';
import { refKey } from '../observation/ref';
import { affects } from '../present/summary';
import type { DeploymentSummary, Finding, Fleet, Health, StatusView } from '../views';
import { compareHealth, healthOfFindings, worstHealth } from '../views/health';
import { type FleetFilter, filterFleet, isNarrowed, isShown, NO_OWNER, openFindings, provesAbsence } from './filter';
import { findingTerms, hasWords, type RuleName } from './matches';
import { searchWords } from './pasted';
import { byImpact } from './rank';

/** The fleet under a filter. All that a page says of it comes from here. */
export interface FleetView {
  filter: FleetFilter;
  listing: StatusView['listing'];
  /** "Fleet", or "Fleet owned by money". */
  name: string;
  /** Null for an unfiltered fleet with no deployment. */
  headline: string | null;
  health: Health;
  /** Those of the filter's owner, namespace and search, whatever it shows of them. */
  scope: DeploymentSummary[];
  /** In order of impact, as are the cards. */
  deployments: DeploymentSummary[];
  cards: Card[];
}

/** What follows "deployments": " owned by money in payments". Empty for the whole fleet. */
function describeFilter({ show, owner, namespace, q }: FleetFilter): string {
  return [
    owner && (owner === NO_OWNER ? ' with no owner' : ` owned by ${clip(owner, 64)}`),
    namespace && ` in ${clip(namespace, 64)}`,
    q && ` matching “${clip(q, 64)}”`,
    show === 'rolling' && ' rolling out',
  ]
    .filter(Boolean)
    .join('');
}

function headlineOf(counted: DeploymentSummary[], filter: FleetFilter, listing: StatusView['listing']): string | null {
  const which = describeFilter(filter);
  const noun = filter.show === 'deleted' ? 'deleted deployment' : 'deployment';
  const total = plural(counted.length, noun) + which;
  const needy = counted.filter((summary) => isShown(summary, 'attention')).length;
  const unknown = counted.filter(({ health }) => health === 'unknown').length;
  if (counted.length === 0) {
    if (!which && filter.show !== 'deleted') return null;
    return `No ${noun}${which}${provesAbsence(listing) ? '' : ' seen, and there may be some'}`;
  }
  if (filter.show === 'deleted') return total;
  if (needy > 0) return `${needy} of ${total} ${needy === 1 ? 'needs' : 'need'} attention`;
  if (unknown === counted.length) return `The health of ${unknown > 1 ? 'all ' : ''}${total} is unknown`;
  if (unknown > 0) return `The health of ${unknown} of ${total} is unknown`;
  if (!provesAbsence(listing)) return `${total} seen, and there may be more`;
  return counted.length === 1 ? `${total}, and it needs no attention` : `${total}, none needs attention`;
}

/** The platform findings that bear on what a filter holds. */
export function platformFindings(
  { findings, listing }: StatusView,
  counted: DeploymentSummary[],
  filter: FleetFilter,
  rules: RuleName[],
): Finding[] {
  if (filter.show === 'deleted') return [];
  if (!isNarrowed(filter) && filter.show !== 'rolling') return findings;
  const words = filter.owner || filter.namespace ? [] : searchWords(filter.q);
  const isSought = (finding: Finding): boolean => words.length > 0 && hasWords(findingTerms(finding, rules), words);
  // A cluster that cannot be listed may hold more of what the filter asks for.
  const mayHideSome = ({ rule, affects: hit, narrowedTo }: Finding): boolean =>
    !provesAbsence(listing) && rule === 'SourceUnavailable' && (!hit || narrowedTo !== undefined);
  return findings.filter(
    (finding) => isSought(finding) || mayHideSome(finding) || counted.some((summary) => affects(finding, summary)),
  );
}

/** Within one health, rows follow their problems, and otherwise stay as they came. */
export function inOrderOf(cards: Card[], deployments: DeploymentSummary[]): DeploymentSummary[] {
  const places = new Map<string, number>();
  for (const { cluster, namespace, name, severity } of cards.flatMap(findingsIn)) {
    const key = namespace && name && severity !== 'info' && refKey({ cluster, namespace, name });
    if (key && !places.has(key)) places.set(key, places.size);
  }
  return deployments
    .map((summary) => ({ summary, place: places.get(refKey(summary)) ?? places.size }))
    .sort((a, b) => compareHealth(a.summary.health, b.summary.health) || a.place - b.place)
    .map(({ summary }) => summary);
}

export function viewFleet(fleet: Fleet, status: StatusView, filter: FleetFilter, rules: RuleName[]): FleetView {
  const { show } = filter;
  const scope = filterFleet(fleet.deployments, filter, rules);
  const shown = scope.filter((summary) => isShown(summary, show));
  // "5 of 5 need attention" would say nothing, and an empty list would hide those whose health is unknown.
  const counted = show === 'attention' ? scope.filter((summary) => isShown(summary, 'all')) : shown;
  const platform = platformFindings(status, counted, filter, rules);
  const cards = byImpact(foldCards(openFindings(shown, platform)));
  // A mistyped owner must not look like a calm team.
  const isSure = provesAbsence(status.listing) && (scope.length > 0 || !isNarrowed(filter));
  return {
    filter,
    listing: status.listing,
    name: capitalise(`${show === 'deleted' ? 'deleted deployments' : 'fleet'}${describeFilter(filter)}`),
    headline: headlineOf(counted, filter, status.listing),
    health: worstHealth([
      ...counted.map(({ health }) => health),
      ...healthOfFindings(platform),
      isSure ? 'idle' : 'unknown',
    ]),
    scope,
    deployments: inOrderOf(cards, shown),
    cards,
  };
}
