import { useFetchedFleet, useLiveIfFollowed } from '@/components/live/queries';
import { useFrozenAt } from '@/components/live/rendered';
import { SECOND } from '@/lib/format/time';
import type { Fleet } from '@/lib/views';

const REFRESH_MS = 5 * SECOND;

/** The fleet page has the fleet already. Any other page fetches it on focus, and again while results are shown. */
export function useSearchedFleet(
  focused: boolean,
  open: boolean,
): { fleet: Fleet | undefined; isFetching: boolean; isError: boolean } {
  const at = useFrozenAt();
  const followed = useLiveIfFollowed('fleet');
  const { data, isFetching, isError } = useFetchedFleet(focused && !followed, open && at === null && REFRESH_MS);
  return followed ? { fleet: followed, isFetching: false, isError: false } : { fleet: data, isFetching, isError };
}
