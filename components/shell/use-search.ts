import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { fetchJson } from '@/components/live/queries';
import { useFrozenAt } from '@/components/live/rendered';
import type { Results } from '@/lib/fleet/search';
import { SECOND } from '@/lib/format/time';
import { atMoment, uiUrl } from '@/lib/links/urls';

const REFRESH_MS = 2 * SECOND;

interface Searched {
  /** Until the answer comes, those of the text before. */
  results: Results | undefined;
  isAnswered: boolean;
  isError: boolean;
}

/** Asks at each key, and again while results are shown. */
export function useSearch(text: string, open: boolean): Searched {
  const at = useFrozenAt();
  const url = atMoment(uiUrl.search(text), at);
  const { data, isPlaceholderData, isPending, isError } = useQuery({
    queryKey: ['fetched', url],
    queryFn: () => (text ? fetchJson<Results>(url) : null),
    enabled: open || !text,
    placeholderData: keepPreviousData,
    refetchInterval: open && at === null && REFRESH_MS,
    gcTime: REFRESH_MS,
    retry: false,
    networkMode: 'always',
  });
  return { results: data ?? undefined, isAnswered: !isPlaceholderData && !isPending, isError };
}
