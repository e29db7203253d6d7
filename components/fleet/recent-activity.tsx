import type { ReactNode } from 'react';
import { useConnection } from '@/components/live/provider';
import { useFetched } from '@/components/live/queries';
import { useFrozenAt } from '@/components/live/rendered';
import { PageLink } from '@/components/ui/links';
import type { Recap } from '@/lib/activity/find-recap';
import { filterQuery } from '@/lib/fleet/filter';
import { MINUTE, SECOND } from '@/lib/format/time';
import { pageUrl, uiUrl } from '@/lib/links/urls';
import type { FleetFilter } from '@/lib/views';

/** Read after the page is drawn, which so never waits for the database, into a space that is kept for it. */
export function RecentActivity({ filter }: { filter: FleetFilter }): ReactNode {
  const { owner, namespace, q, show } = filter;
  const at = useFrozenAt();
  // The server counts such a filter's entries one by one.
  const everyMs = q || show !== 'all' ? MINUTE : 15 * SECOND;
  const { data, isError } = useFetched<Recap>(uiUrl.recap(filterQuery(filter)), useConnection() !== 'lost' && everyMs);
  const told = isError ? 'the history cannot be read.' : data ? `${data.text}.` : 'reading…';
  const text = `${at ? 'The 12 h before' : 'Last 12 h'}${data && !isError ? data.note : ''}: ${told}`;
  return (
    <div className="-my-1 flex items-center gap-x-2.5 max-md:h-12 max-md:text-xs">
      <div data-recap className="flex min-w-0 flex-1 items-center gap-x-2.5">
        <span title={text} className="line-clamp-3 text-muted md:line-clamp-1">
          {text}
        </span>
        <PageLink href={pageUrl.activity({ owner, namespace })} className="link shrink-0">
          Activity
        </PageLink>
      </div>
      <PageLink
        href={pageUrl.fleet({ view: 'wall', ...filterQuery(filter) })}
        title="Large tiles for a screen on the wall"
        className="link shrink-0 max-md:hidden"
      >
        Wall
      </PageLink>
    </div>
  );
}
