import { usePathname, useRouter } from 'next/navigation';
import { startTransition, useOptimistic, useRef, useState } from 'react';
import { atMoment, served } from '@/lib/links/urls';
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
  return fetch(served('/healthz'), { redirect: 'manual' }).then(
    ({ status }) => status < 500,
    () => false,
  );
}

export function useTravel(): Travel {
  const router = useRouter();
  const path = usePathname();
  const [heading, setHeading] = useOptimistic(useFrozenAt());
  const [hasFailed, setFailed] = useState(false);
  const latest = useRef('');
  const travel = (at: string): void =>
    startTransition(async () => {
      setHeading(at);
      latest.current = at;
      const canGo = await isReachable();
      if (latest.current !== at) return;
      setFailed(!canGo);
      if (canGo) startTransition(() => router.push(atMoment(path + window.location.search, at), { scroll: false }));
    });
  return { at: heading, travel, hasFailed };
}
