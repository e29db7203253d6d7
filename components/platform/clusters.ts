import { useRendered } from '@/components/live/rendered';
import { pageUrl } from '@/lib/urls';
import type { StatusView } from '@/lib/views';

export function clusterNames({ sources }: StatusView): string[] {
  return [...new Set(sources.map(({ cluster }) => cluster))];
}

/** The Platform page shows one cluster at a time. */
export function usePlatformUrl(): (cluster: string) => string {
  const hasChoice = clusterNames(useRendered().view.status).length > 1;
  return (cluster) => pageUrl.platform() + (hasChoice ? `?${new URLSearchParams({ cluster })}` : '');
}
