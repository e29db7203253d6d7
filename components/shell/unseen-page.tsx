'use client';

import { useRouter } from 'next/navigation';
import { type ReactNode, useEffect } from 'react';
import { Cards } from '@/components/findings/cards';
import { useLive } from '@/components/live/queries';
import { foldCards } from '@/lib/findings/cards';
import { provesAbsence } from '@/lib/fleet/filter';
import { ListingNotice } from './listing-notice';
import { Tab } from './tab';

/** For something that we do not hold while our list is incomplete: it may well exist. */
export function UnseenPage({ title }: { title: string }): ReactNode {
  const router = useRouter();
  const { listing, findings } = useLive('status');
  useEffect(() => {
    if (provesAbsence(listing)) router.refresh();
  }, [listing, router]);
  return (
    <>
      <Tab name={title} />
      <h1 className="title">{title}</h1>
      <p className="text-base">
        That does not mean it is gone. This page opens by itself once Rollcall can read the cluster.
      </p>
      <ListingNotice listing={listing} known={0} />
      <Cards cards={foldCards(findings)} />
    </>
  );
}
