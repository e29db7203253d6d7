import { skipToken, useQuery } from '@tanstack/react-query';
import { useFetchedFleet } from '@/components/live/queries';
import { useRendered } from '@/components/live/rendered';
import { SECOND } from '@/lib/format/time';
import type { Fleet } from '@/lib/views';

const REFRESH_MS = 5 * SECOND;

/** The fleet page has the fleet already. Any other page fetches it on focus, and again while results are shown. */
export function useSearchedFleet(
  focused: boolean,
  open: boolean,
): { fleet: Fleet | undefined; isFetching: boolean; isError: boolean } {
  const { at, view } = useRendered();
  const streamed = useQuery<Fleet>({ queryKey: ['streamed', 'fleet'], queryFn: skipToken });
  const { data, isFetching, isError } = useFetchedFleet(focused && !view.fleet, open && at === null && REFRESH_MS);
  if (!view.fleet) return { fleet: data, isFetching, isError };
  return { fleet: (at === null && streamed.data) || view.fleet, isFetching: false, isError: false };
}
