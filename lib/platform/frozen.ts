import type { StatusView } from '../views';

export interface FrozenCluster {
  cluster: string;
  /** Empty for all of them. */
  namespaces: string[];
  /** We can no longer see the controller. */
  stale: boolean;
}

/** Where no controller writes statuses. It does not wait for the finding's hold time, since they freeze at once. */
export function frozenClusters({
  clusters = [],
  findings,
}: Pick<StatusView, 'clusters' | 'findings'>): FrozenCluster[] {
  const seen = clusters.flatMap(({ cluster, controllers }) => {
    const lists = controllers.filter((each) => each.freezesStatuses).map((each) => each.watchNamespaces ?? []);
    const namespaces = lists.some(({ length }) => length === 0) ? [] : [...new Set(lists.flat())];
    return lists.length > 0 ? { cluster, namespaces, stale: false } : [];
  });
  const remembered = findings
    .filter(({ rule, severity, stale }) => rule === 'ControllerDown' && severity === 'critical' && stale)
    .map(({ cluster }) => ({ cluster, namespaces: [], stale: true }));
  return [...new Map([...remembered, ...seen].map((each) => [each.cluster, each])).values()];
}
