import { useQuery } from '@tanstack/react-query';
import { useSearchParams } from 'next/navigation';
import { MINUTE } from '@/lib/format/time';
import { atMoment, uiUrl } from '@/lib/links/urls';
import { overviewSearch, readOverviewQuery } from '@/lib/overview/query';
import type { Overview } from '@/lib/views';
import { fetchJson, useLiveIfFollowed } from './queries';
import { useFrozenAt } from './rendered';

/** What the address asks of the fleet page. */
export function useOverviewSearch(): string {
  return overviewSearch(readOverviewQuery(useSearchParams()));
}

interface Shown {
  /** None on any other page. */
  overview: Overview | undefined;
  /** It still answers an earlier address. */
  isBehind: boolean;
  error: Error | null;
}

/** A live page's stream follows the address. A frozen page asks for what the server did not draw. */
export function useOverview(): Shown {
  const at = useFrozenAt();
  const wanted = useOverviewSearch();
  const held = useLiveIfFollowed('overview');
  const asks = at !== null && held !== undefined && held.search !== wanted;
  const url = atMoment(uiUrl.overview(wanted), at);
  const { data, error } = useQuery({
    queryKey: ['fetched', url, at],
    queryFn: () => fetchJson<Overview>(url),
    enabled: asks,
    placeholderData: (last, query) => (query?.queryKey[2] === at ? last : undefined),
    staleTime: Infinity,
    gcTime: MINUTE,
    retry: 1,
    networkMode: 'always',
  });
  const overview = (asks && data) || held;
  return { overview, isBehind: overview?.search !== wanted, error: asks ? error : null };
}
