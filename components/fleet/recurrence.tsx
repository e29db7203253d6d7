import type { ReactNode } from 'react';
import { useFrozenAt } from '@/components/live/rendered';
import { useActivity } from '@/components/live/use-activity';
import { PageLink } from '@/components/ui/links';
import { timesBefore } from '@/lib/activity/recap';
import { MINUTE } from '@/lib/format/time';
import { pageUrl } from '@/lib/links/urls';
import type { Finding } from '@/lib/views';

/**
 * Says that a deployment has had this problem before, and leads to those times. It arrives late, so a phone, where it
 * would push the command down, goes without.
 */
export function Recurrence({ finding }: { finding: Finding }): ReactNode {
  const { namespace, name } = finding;
  const to = useFrozenAt() ?? undefined;
  const { data } = useActivity({ namespace, to }, { everyMs: MINUTE, enabled: name !== undefined });
  const before = data && name ? timesBefore(data, finding) : 0;
  if (before === 0) return null;
  return (
    <PageLink data-recurrence href={pageUrl.activity({ namespace })} className="link text-[13px] max-sm:hidden">
      {data?.next && 'at least '}
      {before === 1 ? 'twice' : `${before + 1} times`} in 12 h
    </PageLink>
  );
}
