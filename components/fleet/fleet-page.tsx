'use client';

import { type ReactNode, useRef } from 'react';
import { useLive } from '@/components/live/queries';
import { setQuery } from '@/components/live/url-state';
import { useFleetView } from '@/components/live/use-fleet-view';
import { ShareButton } from '@/components/share/share-button';
import { ListingNotice } from '@/components/shell/listing-notice';
import { Tab } from '@/components/shell/tab';
import { PageLink } from '@/components/ui/links';
import { Notice } from '@/components/ui/notice';
import { isNarrowed, isShown } from '@/lib/fleet/filter';
import { soleNamespaces } from '@/lib/fleet/listing';
import { plural } from '@/lib/format/text';
import { pageUrl } from '@/lib/links/urls';
import { summariseFleetPage } from '@/lib/share/page-summary';
import { Filters } from './filters';
import { FleetTable } from './fleet-table';
import { Problems } from './problems';
import { RecentActivity } from './recent-activity';

export function FleetPage(): ReactNode {
  const { deployments } = useLive('fleet');
  const { listing, sources } = useLive('status');
  const view = useFleetView();
  const { filter, deployments: shown } = view;
  const page = summariseFleetPage(view);
  const namespaces = listing === 'forbidden' ? soleNamespaces(sources) : [];
  // The notice of a partial fleet already says what this finding would.
  const cards = view.cards.filter(({ lead }) => namespaces.length === 0 || !lead.narrowedTo);
  const existing = deployments.filter((summary) => isShown(summary, 'all'));
  // Someone who has been paged, and has forgotten a filter, must not take a calm page for a calm fleet.
  const isCalm = isNarrowed(filter) && shown.length > 0 && !view.scope.some((each) => isShown(each, 'attention'));
  const outages = isCalm ? existing.filter(({ health }) => health === 'critical').length : 0;
  const list = useRef<HTMLDivElement>(null);
  function skipProblems(): void {
    list.current?.scrollIntoView();
    list.current?.focus({ preventScroll: true });
  }
  return (
    <>
      <Tab name={page.name} health={page.health} />
      <div className="flex flex-wrap items-center gap-x-2 gap-y-3 xl:flex-nowrap">
        <h1 className="title min-w-0 flex-1 xl:min-w-64">{view.headline ?? view.name}</h1>
        {deployments.length > 0 && <Filters deployments={deployments} view={view} />}
        <ShareButton page={page} />
      </div>
      {outages > 0 && (
        <p data-elsewhere className="note -my-2">
          Outside this filter,{' '}
          <PageLink href={pageUrl.fleet()}>{plural(outages, 'deployment is', 'deployments are')} critical</PageLink>.
        </p>
      )}
      {(listing !== 'synced' || shown.length === 0) && (
        <ListingNotice listing={listing} known={existing.length} namespaces={namespaces} />
      )}
      <Problems cards={cards} onSkip={shown.length > 0 ? skipProblems : undefined} />
      {deployments.length > 0 && <RecentActivity view={view} />}
      {shown.length > 0 && (
        <div ref={list} tabIndex={-1} className="scroll-mt-24 outline-none">
          <FleetTable deployments={shown} hasOwners={deployments.some(({ owner }) => owner)} />
        </div>
      )}
      {shown.length === 0 && existing.length > 0 && (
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
            onClick={() => setQuery({ show: '', owner: '', namespace: '', q: '' })}
          >
            Clear the filters
          </button>
        </Notice>
      )}
    </>
  );
}
