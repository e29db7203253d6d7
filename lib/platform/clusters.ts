import type { StatusView } from '../views';

/** From the sources, since `clusters` has only those whose platform facts we hold. */
export function clusterNames({ sources }: Pick<StatusView, 'sources'>): string[] {
  return [...new Set(sources.map(({ cluster }) => cluster))];
}
