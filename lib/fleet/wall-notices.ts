import { findingsIn } from '../findings/cards';
import { list } from '../format/text';
import { clusterNames } from '../platform/clusters';
import { frozenClusters } from '../platform/frozen';
import type { StatusView, WallNotice } from '../views';
import { compareHealth } from '../views/health';
import { whyUnwatched } from '../views/unwatched';
import { soleNamespaces } from './listing';
import type { FleetView } from './view';

function listingText({ listing, stalled, sources }: StatusView): string | null {
  const namespaces = listing === 'forbidden' ? soleNamespaces(sources) : [];
  if (namespaces.length > 0) return `A partial fleet: Rollcall may list only ${list(namespaces)}`;
  return {
    synced: null,
    loading: 'The list is incomplete: Rollcall is still reading the cluster',
    forbidden: 'The list is incomplete: Rollcall may not list WorkerDeployments',
    failed: 'The list may be incomplete: Rollcall cannot list WorkerDeployments',
    unwatched: `${whyUnwatched(stalled)} at this time`,
    absent: 'This cluster has no WorkerDeployment kind',
  }[listing];
}

/** An incomplete list comes first, since it puts all else in doubt. Then the platform's problems, worst first. */
export function wallNotices({ cards, scope }: Pick<FleetView, 'cards' | 'scope'>, status: StatusView): WallNotice[] {
  const namesCluster = clusterNames(status).length > 1;
  const placed = (cluster: string, text: string): string => (namesCluster ? `${cluster}: ${text}` : text);
  const findings = cards.flatMap((card) => findingsIn(card).find(({ name }) => !name) ?? []);
  const told = findings.flatMap(({ cluster, severity, stale, summary }): WallNotice[] =>
    severity === 'info'
      ? []
      : [{ health: severity, text: placed(cluster, `${stale ? 'Last known: ' : ''}${summary}`) }],
  );
  // Statuses freeze at once, and the finding only opens after its hold time.
  const frozen = frozenClusters(status)
    .filter(({ cluster }) => scope.some((summary) => summary.cluster === cluster))
    .filter(
      ({ cluster }) => !status.findings.some((each) => each.rule === 'ControllerDown' && each.cluster === cluster),
    )
    .map(({ cluster }): WallNotice => ({ health: 'warning', text: placed(cluster, 'The controller is down') }));
  const history: WallNotice[] = status.historyProblem ? [{ health: 'warning', text: 'History is not being kept' }] : [];
  const problems = [...told, ...frozen, ...history].sort((a, b) => compareHealth(a.health, b.health));
  const isEmpty = status.listing === 'synced' && scope.length === 0;
  const doubt = isEmpty ? 'There is no deployment to show' : listingText(status);
  return doubt ? [{ health: 'unknown', text: doubt }, ...problems] : problems;
}
