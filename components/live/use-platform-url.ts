import { pageUrl } from '@/lib/links/urls';
import { clusterNames } from '@/lib/platform/clusters';
import { useRendered } from './rendered';

export function useHasSeveralClusters(): boolean {
  return clusterNames(useRendered().view.status).length > 1;
}

/** The Platform page shows one cluster at a time. */
export function usePlatformUrl(): (cluster: string) => string {
  const hasChoice = useHasSeveralClusters();
  return (cluster) => pageUrl.platform() + (hasChoice ? `?${new URLSearchParams({ cluster })}` : '');
}
