import type { ReactNode } from 'react';
import { useLive } from '@/components/live/queries';
import { usePlatformUrl } from '@/components/live/use-platform-url';
import { PageLink } from '@/components/ui/links';

export function CannotSee({ what }: { what: string }): ReactNode {
  const { cluster } = useLive('deployment');
  const platformUrl = usePlatformUrl();
  return (
    <p data-unseen className="unseen not-last:mb-2.5">
      Rollcall cannot see {what} now. <PageLink href={platformUrl(cluster)}>See why</PageLink>.
    </p>
  );
}
