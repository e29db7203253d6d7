import { usePathname, useRouter } from 'next/navigation';
import { startTransition, useOptimistic } from 'react';
import { atMoment } from '@/lib/links/urls';
import { useFrozenAt } from './rendered';

/** The moment that the page is at or on its way to, and the way to another. Filters and scroll position stay. */
export function useTravel(): [string | null, (at: string) => void] {
  const router = useRouter();
  const path = usePathname();
  const [heading, setHeading] = useOptimistic(useFrozenAt());
  const travel = (at: string): void =>
    startTransition(() => {
      setHeading(at);
      router.push(atMoment(path + window.location.search, at), { scroll: false });
    });
  return [heading, travel];
}
