import { idsIn } from '../findings/cards';
import { choicesOf, isNarrowed, isShown } from '../fleet/filter';
import { soleNamespaces } from '../fleet/listing';
import type { FleetView } from '../fleet/view';
import { wallOf } from '../fleet/wall';
import { wallNotices } from '../fleet/wall-notices';
import { mayWatch } from '../observation';
import { refKey } from '../observation/ref';
import { frozenClusters } from '../platform/frozen';
import { summariseFleetPage } from '../share/page-summary';
import type { DeploymentSummary, Fleet, ListOverview, Overview, OverviewQuery, Row, Show, StatusView } from '../views';
import { briefCard, toRow } from './brief';
import { overviewSearch, pageSizes, rangeOf } from './query';

const MOST_NOTES = 3;
const MOST_FORMER_ROWS = 200;

function count(deployments: DeploymentSummary[], show: Show): number {
  return deployments.reduce((sum, summary) => sum + Number(isShown(summary, show)), 0);
}

function pageOfCards(
  view: FleetView,
  status: StatusView,
  { problems, unfolded }: OverviewQuery,
): Pick<ListOverview, 'cards' | 'cardRange' | 'moreCritical'> {
  // The notice of a partial fleet already says what this finding would.
  const isPartial = status.listing === 'forbidden' && soleNamespaces(status.sources).length > 0;
  const all = isPartial ? view.cards.filter(({ lead }) => !lead.narrowedTo) : view.cards;
  const urgent = all.findLastIndex(({ lead }) => lead.severity !== 'info') + 1;
  const { short, long } = pageSizes.problems;
  const cardRange = rangeOf(all.length, problems, problems.isLong ? long : Math.min(short, urgent + MOST_NOTES));
  const isInRange = (place: number): boolean => place >= cardRange.start && place < cardRange.end;
  const ids = new Set(unfolded);
  const cards = all.filter(
    (card, place) =>
      isInRange(place) || (ids.size > 0 && place >= cardRange.end && idsIn(card).some((id) => ids.has(id))),
  );
  return {
    cards: cards.map((card) => briefCard(card, ids)),
    cardRange,
    moreCritical: all.filter(({ lead }, place) => lead.severity === 'critical' && !isInRange(place)).length,
  };
}

/** A reader holds rows in place, and must see what becomes of one that has since dropped off the page. */
function formerRows(deployments: DeploymentSummary[], page: Row[], before: Row[]): Row[] {
  const onPage = new Set(page.map(refKey));
  const left = before.filter((row) => !onPage.has(refKey(row))).slice(0, MOST_FORMER_ROWS);
  const names = new Set(left.map(({ name }) => name));
  const now = new Map(deployments.filter(({ name }) => names.has(name)).map((each) => [refKey(each), each]));
  return left.flatMap((row) => now.get(refKey(row)) ?? []).map(toRow);
}

/** What one page shows of a view. Its size does not grow with the fleet. `before` is what a stream sent last. */
export function overviewOf(
  view: FleetView,
  fleet: Fleet,
  status: StatusView,
  query: OverviewQuery,
  before?: Overview,
): Overview {
  const { filter, headline, scope, deployments } = view;
  const heading = { search: overviewSearch(query), filter, headline, page: summariseFleetPage(view) };
  if (query.isWall) return { kind: 'wall', ...heading, notices: wallNotices(view, status), ...wallOf(deployments) };

  const rowRange = rangeOf(deployments.length, query.rows, pageSizes.rows[query.rows.isLong ? 'long' : 'short']);
  const rows = deployments.slice(rowRange.start, rowRange.end).map(toRow);
  const existing = count(fleet.deployments, 'all');
  const critical = fleet.deployments.filter((each) => each.health === 'critical' && isShown(each, 'all')).length;
  const unconcerned = (isNarrowed(filter) ? frozenClusters(status) : []).filter(
    ({ cluster, namespaces }) =>
      !scope.some((each) => each.cluster === cluster && mayWatch(namespaces, each.namespace)),
  );
  return {
    kind: 'list',
    ...heading,
    counts: {
      all: count(scope, 'all'),
      attention: count(scope, 'attention'),
      rolling: count(scope, 'rolling'),
      deleted: count(scope, 'deleted'),
    },
    whole: { existing, deleted: fleet.deployments.length - existing, critical },
    ...choicesOf(fleet),
    unconcerned: unconcerned.map(({ cluster }) => cluster),
    ...pageOfCards(view, status, query),
    rows: before?.kind === 'list' ? [...rows, ...formerRows(deployments, rows, before.rows)] : rows,
    rowRange,
  };
}
