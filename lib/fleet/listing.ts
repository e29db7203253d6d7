import type { SourceView } from '../views';

/** Where a cluster's deployments are listed although its cluster-wide list is forbidden. */
export function soleNamespaces(sources: SourceView[]): string[] {
  const narrowed = sources.filter(({ state, listing }) => state === 'forbidden' && listing?.namespace === null);
  const seen = sources.filter(
    (each) => each.state === 'up' && narrowed.some(({ cluster }) => cluster === each.cluster),
  );
  return [...new Set(seen.flatMap(({ listing }) => listing?.namespace ?? []))];
}
