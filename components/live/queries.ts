import { type QueryClient, skipToken, type UseQueryResult, useQuery } from '@tanstack/react-query';
import { withSummary } from '@/lib/fleet/order';
import { SECOND } from '@/lib/time';
import { apiUrl } from '@/lib/urls';
import type { DeploymentView, Fleet, StatusView, StreamEvent, Timeline } from '@/lib/views';

interface Streamed {
  status: StatusView;
  fleet: Fleet;
  deployment: DeploymentView;
  timeline: Timeline;
}

export function applyEvent(client: QueryClient, event: StreamEvent): void {
  if (event.type === 'summary')
    client.setQueryData<Fleet>(['fleet'], (fleet) => fleet && withSummary(fleet, event.data));
  else client.setQueryData([event.type], event.data);
}

/** A part of the page's subject: rendered by the server, then kept live by the stream. */
export function useLive<Part extends keyof Streamed>(part: Part): Streamed[Part] {
  const { data } = useQuery<Streamed[Part]>({ queryKey: [part], queryFn: skipToken });
  if (!data) throw new Error(`This page does not follow the ${part}`);
  return data;
}

async function fetchFleet(): Promise<Fleet> {
  const response = await fetch(apiUrl.deployments({ deleted: true }), { signal: AbortSignal.timeout(10 * SECOND) });
  if (!response.ok) throw new Error(`Rollcall answered ${response.status}`);
  return response.json();
}

/** The fleet on demand, for pages that do not follow it. */
export function useFetchedFleet(enabled: boolean): UseQueryResult<Fleet> {
  return useQuery({
    queryKey: ['fetched-fleet'],
    queryFn: fetchFleet,
    enabled,
    staleTime: 10 * SECOND,
    retry: 1,
    networkMode: 'always',
  });
}
