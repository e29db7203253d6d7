'use client';

import type { ReactNode } from 'react';
import { useConnection, useFresh } from '@/components/live/provider';
import { useLive } from '@/components/live/queries';
import { useOverview } from '@/components/live/use-overview';
import { Tab } from '@/components/shell/tab';
import { Icon } from '@/components/ui/icon';
import { PageLink } from '@/components/ui/links';
import { tones } from '@/components/ui/status-styles';
import { filterQuery } from '@/lib/fleet/filter';
import { pageUrl } from '@/lib/links/urls';
import { WallBoard } from './wall-board';
import { LostBanner, Notices, WallClock } from './wall-status';

/** The fleet for a screen that nobody touches. It has none of the frame of other pages. */
export function Wall(): ReactNode {
  const status = useLive('status');
  const { overview } = useOverview();
  const connection = useConnection();
  const isFresh = useFresh();
  if (overview?.kind !== 'wall') return null;
  const { page, headline, filter, notices, tiles, untiled } = overview;
  const { icon, text } = tones[isFresh ? page.health : 'unknown'];
  return (
    <main data-wall data-connection={connection} data-fresh={isFresh} className="wall data-[fresh=false]:bg-pending">
      <Tab name={page.name} health={page.health} />
      {!isFresh && <LostBanner since={status.now} />}
      <div className="flex items-baseline justify-between gap-x-[1em] gap-y-[0.3em] portrait:flex-col">
        <h1 className="line-clamp-2 min-w-0 text-[1.4em] font-bold tracking-tight sm:text-[2.2em]">
          <Icon name={icon} className={`mr-[0.3em] ${text}`} />
          {!isFresh && 'Last known: '}
          {headline ?? page.name}
        </h1>
        {isFresh && <WallClock />}
      </div>
      <Notices notices={notices} isFresh={isFresh} />
      <WallBoard tiles={tiles} untiled={untiled} lostAt={isFresh ? undefined : status.now}>
        <PageLink href={pageUrl.fleet(filterQuery(filter))} className="text-[0.8em] underline">
          Leave the wall
        </PageLink>
      </WallBoard>
    </main>
  );
}
