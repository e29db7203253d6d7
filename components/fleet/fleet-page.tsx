'use client';

import { type ReactNode, useRef } from 'react';
import { useLive } from '@/components/live/queries';
import { setQuery } from '@/components/live/url-state';
import { useOverview } from '@/components/live/use-overview';
import { ShareButton } from '@/components/share/share-button';
import { ListingNotice } from '@/components/shell/listing-notice';
import { Tab } from '@/components/shell/tab';
import { PageLink } from '@/components/ui/links';
import { Notice } from '@/components/ui/notice';
import { isNarrowed, NO_OWNER } from '@/lib/fleet/filter';
import { soleNamespaces } from '@/lib/fleet/listing';
import { plural } from '@/lib/format/text';
import { pageUrl } from '@/lib/links/urls';
import { firstPages } from '@/lib/overview/query';
import { Filters } from './filters';
import { FleetTable } from './fleet-table';
import { Problems } from './problems';
import { RecentActivity } from './recent-activity';

export function FleetPage(): ReactNode {
  const { listing, sources } = useLive('status');
  const { overview, isBehind, error } = useOverview();
  const list = useRef<HTMLDivElement>(null);
  if (overview?.kind !== 'list') return null;
  const { filter, page, headline, counts, whole, owners } = overview;
  const shown = overview.rowRange.total;
  const namespaces = listing === 'forbidden' ? soleNamespaces(sources) : [];
  const hasAny = whole.existing + whole.deleted > 0;
  const hasOwners = owners.some((owner) => owner !== NO_OWNER);
  // Someone who has been paged, and has forgotten a filter, must not take a calm page for a calm fleet.
  const outages = isNarrowed(filter) && shown > 0 && counts.attention === 0 ? whole.critical : 0;
  function goToList(): void {
    list.current?.scrollIntoView();
    list.current?.focus({ preventScroll: true });
  }
  return (
    <>
      <Tab name={page.name} health={page.health} />
      <div className="flex flex-wrap items-center gap-x-2 gap-y-3 xl:flex-nowrap">
        <h1
          aria-busy={isBehind}
          className="title min-w-0 flex-1 transition-colors aria-busy:text-muted aria-busy:delay-300 xl:min-w-64"
        >
          {headline ?? page.name}
        </h1>
        {hasAny && <Filters overview={overview} hasOwners={hasOwners} />}
        <ShareButton page={page} />
      </div>
      {error && (
        <p role="alert" className="text-warning">
          This is still the view from before, because the new one could not be read: {error.message}
        </p>
      )}
      {outages > 0 && (
        <p data-elsewhere className="note -my-2">
          Outside this filter,{' '}
          <PageLink href={pageUrl.fleet()}>{plural(outages, 'deployment is', 'deployments are')} critical</PageLink>.
        </p>
      )}
      {(listing !== 'synced' || shown === 0) && (
        <ListingNotice listing={listing} known={whole.existing} namespaces={namespaces} />
      )}
      <Problems overview={overview} onSkip={shown > 0 ? goToList : undefined} />
      {hasAny && <RecentActivity filter={filter} />}
      {shown > 0 && (
        <div ref={list} tabIndex={-1} className="scroll-mt-24 outline-none">
          <FleetTable overview={overview} hasOwners={hasOwners} onTurn={goToList} />
        </div>
      )}
      {shown === 0 && whole.existing > 0 && (
        <Notice state="empty" title="No deployment matches">
          {filter.q && (
            <p>
              Looking for what it means?{' '}
              <PageLink href={pageUrl.rules(filter.q)}>Search the rules for “{filter.q}”</PageLink>.
            </p>
          )}
          <button
            type="button"
            className="button"
            onClick={() => setQuery({ show: '', owner: '', namespace: '', q: '', ...firstPages })}
          >
            Clear the filters
          </button>
        </Notice>
      )}
    </>
  );
}
