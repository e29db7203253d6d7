import type { ReactNode } from 'react';
import { useFrozenAt } from '@/components/live/rendered';
import { useActivity } from '@/components/live/use-activity';
import { PageLink } from '@/components/ui/links';
import { recap, recordedNote } from '@/lib/activity/recap';
import { limits } from '@/lib/api/limits';
import { filterQuery } from '@/lib/fleet/filter';
import type { FleetView } from '@/lib/fleet/view';
import { MINUTE, SECOND } from '@/lib/format/time';
import { pageUrl } from '@/lib/links/urls';

/** Read after the page is drawn, which so never waits for the database, into a space that is kept for it. */
export function RecentActivity({ view: { filter, deployments } }: { view: FleetView }): ReactNode {
  const { owner, namespace, q, show } = filter;
  const at = useFrozenAt() ?? undefined;
  const only = q || show !== 'all' ? deployments : undefined;
  const recount = only || at ? { only } : undefined;
  const { data, isError } = useActivity(
    { owner, namespace, to: at, limit: String(recount ? limits.activityEntries : 0) },
    { everyMs: recount ? MINUTE : 15 * SECOND },
  );
  const told = isError ? 'the history cannot be read.' : data ? `${recap(data, recount)}.` : 'reading…';
  const text = `${at ? 'The 12 h before' : 'Last 12 h'}${data && !isError ? recordedNote(data) : ''}: ${told}`;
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
