import type { SourceView } from '@/lib/views';

/** Where a cluster's deployments are listed although its cluster-wide list is forbidden. */
export function soleNamespaces(sources: SourceView[]): string[] {
  const lists = sources.flatMap(({ cluster, name, state }) => {
    const match = /^(?:temporal)?workerdeployments\.temporal\.io(?: in (\S+))?$/.exec(name);
    return match ? [{ cluster, state, namespace: match[1] }] : [];
  });
  const narrowed = lists.filter(({ state, namespace }) => state === 'forbidden' && !namespace);
  const seen = lists.filter((each) => each.state === 'up' && narrowed.some(({ cluster }) => cluster === each.cluster));
  return [...new Set(seen.flatMap(({ namespace }) => namespace ?? []))];
}
