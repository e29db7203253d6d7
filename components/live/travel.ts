import { skipToken, useQuery, useQueryClient } from '@tanstack/react-query';
import { usePathname, useRouter } from 'next/navigation';
import { startTransition, useEffect, useOptimistic, useRef } from 'react';
import { limits } from '@/lib/api/limits';
import { atMoment, served } from '@/lib/links/urls';
import { useConnection } from './provider';
import { useFrozenAt } from './rendered';

interface Travel {
  /** The moment that the page is at or on its way to. */
  at: string | null;
  /** Filters and scroll position stay. */
  travel(at: string): void;
  /** The last try found no Rollcall. */
  hasFailed: boolean;
}

/** When its request fails, Next's router leaves for the browser's error page, and what was shown is lost. */
function isReachable(): Promise<boolean> {
  return fetch(served('/healthz'), { redirect: 'manual', signal: AbortSignal.timeout(limits.queuedMs) }).then(
    ({ status }) => status < 500,
    () => false,
  );
}

/** In the page's cache, so that the stepper also tells of a click on the timeline. */
const queryKey = ['travel-failed'];

export function useTravel(): Travel {
  const router = useRouter();
  const path = usePathname();
  const [heading, setHeading] = useOptimistic(useFrozenAt());
  const client = useQueryClient();
  const { data: hasFailed = false } = useQuery<boolean>({ queryKey, queryFn: skipToken });
  const connection = useConnection();
  useEffect(() => {
    if (connection === 'live') client.setQueryData(queryKey, false);
  }, [connection, client]);
  const latest = useRef('');
  const travel = (at: string): void =>
    startTransition(async () => {
      setHeading(at);
      latest.current = at;
      const { pathname } = window.location;
      const canGo = await isReachable();
      if (latest.current !== at || window.location.pathname !== pathname) return;
      client.setQueryData(queryKey, !canGo);
      if (canGo) startTransition(() => router.push(atMoment(path + window.location.search, at), { scroll: false }));
    });
  return { at: heading, travel, hasFailed };
}
