import { useQuery } from '@tanstack/react-query';
import { MINUTE } from '@/lib/format/time';
import { atMoment, uiUrl } from '@/lib/links/urls';
import type { Overview } from '@/lib/views';
import { useConnection } from './provider';
import { fetchJson, useLiveIfFollowed } from './queries';
import { useFrozenAt } from './rendered';
import { useOverviewSearch } from './url-state';

interface Shown {
  /** None on any other page. */
  overview: Overview | undefined;
  /** It still answers an earlier address. */
  isBehind: boolean;
  error: Error | null;
}

/** A live page's stream follows the address. A page with no stream, frozen or lost, asks for what it does not hold. */
export function useOverview(): Shown {
  const at = useFrozenAt();
  const wanted = useOverviewSearch();
  const held = useLiveIfFollowed('overview');
  const isLost = useConnection() === 'lost';
  const asks = (at !== null || isLost) && held !== undefined && held.search !== wanted;
  const url = atMoment(uiUrl.overview(wanted), at);
  const { data, error } = useQuery({
    queryKey: ['fetched', url, at],
    queryFn: () => fetchJson<Overview>(url),
    enabled: asks,
    placeholderData: (last, query) => (at !== null && query?.queryKey[2] === at ? last : undefined),
    staleTime: Infinity,
    // A live answer that was kept could be from an earlier loss, hours ago.
    gcTime: at === null ? 0 : MINUTE,
    retry: 1,
    networkMode: 'always',
  });
  const overview = (asks && data) || held;
  return { overview, isBehind: overview?.search !== wanted, error: asks ? error : null };
}
