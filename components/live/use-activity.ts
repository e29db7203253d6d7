import { type UseQueryResult, useQuery } from '@tanstack/react-query';
import { MINUTE } from '@/lib/format/time';
import { type ActivityParams, apiUrl } from '@/lib/links/urls';
import type { Activity } from '@/lib/views';
import { useConnection } from './provider';
import { fetchJson, isRefusal } from './queries';

interface Options {
  /** How often a stretch that ends now is read again. */
  everyMs: number;
  initialData?: Activity;
  enabled?: boolean;
}

export function useActivity(params: ActivityParams, { everyMs, ...options }: Options): UseQueryResult<Activity> {
  const url = apiUrl.activity(params);
  const isLost = useConnection() === 'lost';
  return useQuery({
    queryKey: ['fetched', url],
    queryFn: () => fetchJson<Activity>(url),
    staleTime: everyMs,
    refetchInterval: ({ state: { error } }) => !isLost && (error ? !isRefusal(error) : !params.to) && everyMs,
    gcTime: MINUTE,
    retry: false,
    networkMode: 'always',
    ...options,
  });
}
