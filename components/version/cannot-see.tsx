import type { ReactNode } from 'react';
import { PageLink } from '@/components/ui/links';
import { pageUrl } from '@/lib/urls';

export function CannotSee({ what }: { what: string }): ReactNode {
  return (
    <p data-unseen className="rounded-md border border-dashed border-muted px-2.5 py-1.5 text-muted not-last:mb-2.5">
      Rollcall cannot see {what} now. <PageLink href={pageUrl.platform()}>See why</PageLink>.
    </p>
  );
}
