import { capitalise, clip, plural } from '../format/text';
import { refKey } from '../observation/ref';
import type { DeploymentSummary, Finding, Fleet, FleetFilter, Health, StatusView } from '../views';
import { healthOfFindings, healths, worstHealth } from '../views/health';
import { filterFleet, isNarrowed, isShown, NO_OWNER, provesAbsence } from './filter';
import { foldFleet } from './fold';
import { findingTerms, hasWords, type RuleName } from './matches';
import { searchWords } from './pasted';
import { inSteadyOrder, type SteadyCard } from './rank';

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
  cards: SteadyCard[];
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
  const hitsSome = ({ cluster, affects }: Finding): boolean => {
    const hit = affects && new Set(affects);
    return counted.some((each) => each.cluster === cluster && (hit?.has(`${each.namespace}/${each.name}`) ?? true));
  };
  return findings.filter((finding) => isSought(finding) || mayHideSome(finding) || hitsSome(finding));
}

/** Within one health, rows follow their problems, and otherwise stay as they came. */
function inOrderOf(cards: SteadyCard[], deployments: DeploymentSummary[]): DeploymentSummary[] {
  const left = new Map(deployments.map((summary) => [refKey(summary), summary]));
  const all: DeploymentSummary[] = [];
  for (const { measured } of cards) {
    for (const key of measured.troubled) {
      const summary = left.get(key);
      if (summary && left.delete(key)) all.push(summary);
    }
  }
  for (const summary of left.values()) all.push(summary);
  return healths.flatMap((health) => all.filter((summary) => summary.health === health));
}

/** `before` are the cards of the last view under this filter, whose order is kept as far as it still holds. */
export function viewFleet(
  fleet: Fleet,
  status: StatusView,
  filter: FleetFilter,
  rules: RuleName[],
  before: SteadyCard[] = [],
): FleetView {
  const { show } = filter;
  const scope = filterFleet(fleet.deployments, filter, rules);
  const shown = scope.filter((summary) => isShown(summary, show));
  // "5 of 5 need attention" would say nothing, and an empty list would hide those whose health is unknown.
  const counted = show === 'attention' ? scope.filter((summary) => isShown(summary, 'all')) : shown;
  const platform = platformFindings(status, counted, filter, rules);
  const cards = inSteadyOrder(foldFleet(shown, platform), before);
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
