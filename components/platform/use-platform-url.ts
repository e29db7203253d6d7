import { useRendered } from '@/components/live/rendered';
import { clusterNames } from '@/lib/platform/clusters';
import { pageUrl } from '@/lib/urls';

/** The Platform page shows one cluster at a time. */
export function usePlatformUrl(): (cluster: string) => string {
  const hasChoice = clusterNames(useRendered().view.status).length > 1;
  return (cluster) => pageUrl.platform() + (hasChoice ? `?${new URLSearchParams({ cluster })}` : '');
}
