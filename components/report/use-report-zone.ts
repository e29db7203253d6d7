import { usePathname, useRouter } from 'next/navigation';
import { useCallback, useEffect } from 'react';
import { useFrozenAt } from '@/components/live/rendered';
import { useQueryText } from '@/components/live/url-state';
import { readZone, watchZone } from '@/components/live/zone';
import { atMoment } from '@/lib/links/urls';

export function browserZone(): string {
  return Intl.DateTimeFormat().resolvedOptions().timeZone;
}

/**
 * The server writes a report in the zone of its URL. This makes the URL follow the header's switch, and returns the way
 * to any other zone. A link that names a zone opens in it.
 */
export function useReportZone(): (tz: string) => void {
  const router = useRouter();
  const path = usePathname();
  const at = useFrozenAt();
  const isNamed = useQueryText('tz') !== '';
  const urlOf = useCallback((tz: string) => atMoment(`${path}?${new URLSearchParams({ tz })}`, at), [path, at]);
  useEffect(() => {
    const follow = (): void => router.replace(urlOf(readZone() === 'UTC' ? 'UTC' : browserZone()), { scroll: false });
    if (!isNamed && readZone() === 'Local') follow();
    return watchZone(follow);
  }, [router, urlOf, isNamed]);
  return (tz) => router.push(urlOf(tz));
}
