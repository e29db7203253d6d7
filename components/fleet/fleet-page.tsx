'use client';

import { type ReactNode, useRef } from 'react';
import { Cards } from '@/components/findings/cards';
import { useRuleNames } from '@/components/live/provider';
import { useLive } from '@/components/live/queries';
import { setQuery, useQueryChoice, useQueryText } from '@/components/live/url-state';
import { ShareButton } from '@/components/share/share-button';
import { ListingNotice } from '@/components/shell/listing-notice';
import { Tab } from '@/components/shell/tab';
import { PageLink } from '@/components/ui/links';
import { Notice } from '@/components/ui/notice';
import { filterFleet, fleetCards, fleetHeadline, isShown, shows } from '@/lib/fleet/filter';
import { soleNamespaces } from '@/lib/fleet/listing';
import { pageUrl } from '@/lib/links/urls';
import { summariseFleetPage } from '@/lib/share/page-summary';
import { Filters } from './filters';
import { FleetTable } from './fleet-table';

/** More than these push the list of deployments off a laptop's screen. */
const FEW_CARDS = 4;

export function FleetPage(): ReactNode {
  const fleet = useLive('fleet');
  const status = useLive('status');
  const { deployments } = fleet;
  const { listing } = status;
  const namespaces = listing === 'forbidden' ? soleNamespaces(status.sources) : [];
  const findings = status.findings.filter(({ narrowedTo }) => namespaces.length === 0 || !narrowedTo);
  const page = summariseFleetPage(fleet, status);
  const rules = useRuleNames();
  const [show, setShow] = useQueryChoice('show', shows);
  const filter = { show, namespace: useQueryText('namespace'), q: useQueryText('q') };
  const shown = filterFleet(deployments, filter, rules);
  const existing = deployments.filter((summary) => isShown(summary, 'all')).length;
  const cards = fleetCards(shown, findings, filter.q, rules);
  const list = useRef<HTMLDivElement>(null);
  function skipCards(): void {
    list.current?.scrollIntoView();
    list.current?.focus({ preventScroll: true });
  }
  return (
    <>
      <Tab name={page.name} health={page.health} />
      <div className="flex flex-wrap items-center gap-x-2 gap-y-3">
        <h1 className="title min-w-0 flex-1 lg:min-w-fit">{fleetHeadline(deployments, listing)}</h1>
        {deployments.length > 0 && <Filters deployments={deployments} filter={filter} onShow={setShow} />}
        <ShareButton page={page} />
      </div>
      {(listing !== 'synced' || shown.length === 0) && (
        <ListingNotice listing={listing} known={existing} namespaces={namespaces} />
      )}
      {cards.length > FEW_CARDS && shown.length > 0 && (
        <button type="button" className="link -my-2 justify-self-start py-1 text-[13px]" onClick={skipCards}>
          Skip {cards.length} problems, to the list of deployments
        </button>
      )}
      <Cards cards={cards} />
      {shown.length > 0 && (
        <div ref={list} tabIndex={-1} className="scroll-mt-24 outline-none">
          <FleetTable deployments={shown} />
        </div>
      )}
      {shown.length === 0 && existing > 0 && (
        <Notice state="empty" title="No deployment matches">
          {filter.q && (
            <p>
              Looking for what it means?{' '}
              <PageLink href={pageUrl.rules(filter.q)}>Search the rules for “{filter.q}”</PageLink>.
            </p>
          )}
          <button type="button" className="button" onClick={() => setQuery({ show: '', namespace: '', q: '' })}>
            Clear the filters
          </button>
        </Notice>
      )}
    </>
  );
}
