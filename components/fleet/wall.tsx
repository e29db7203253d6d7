'use client';

import { type ReactNode, useMemo } from 'react';
import { useConnection, useFresh } from '@/components/live/provider';
import { useLive } from '@/components/live/queries';
import { useFleetView } from '@/components/live/use-fleet-view';
import { Tab } from '@/components/shell/tab';
import { Icon } from '@/components/ui/icon';
import { PageLink } from '@/components/ui/links';
import { tones } from '@/components/ui/status-styles';
import { filterQuery } from '@/lib/fleet/filter';
import { wallTiles } from '@/lib/fleet/wall';
import { wallNotices } from '@/lib/fleet/wall-notices';
import { pageUrl } from '@/lib/links/urls';
import { WallBoard } from './wall-board';
import { LostBanner, Notices, WallClock } from './wall-status';

/** The fleet for a screen that nobody touches. It has none of the frame of other pages. */
export function Wall(): ReactNode {
  const status = useLive('status');
  const view = useFleetView();
  const connection = useConnection();
  const isFresh = useFresh();
  const tiles = useMemo(() => wallTiles(view.deployments), [view]);
  const notices = useMemo(() => wallNotices(view, status), [view, status]);
  const { icon, text } = tones[isFresh ? view.health : 'unknown'];
  return (
    <main data-wall data-connection={connection} data-fresh={isFresh} className="wall data-[fresh=false]:bg-pending">
      <Tab name={view.name} health={view.health} />
      {!isFresh && <LostBanner since={status.now} />}
      <div className="flex items-baseline justify-between gap-x-[1em] gap-y-[0.3em] portrait:flex-col">
        <h1 className="line-clamp-2 min-w-0 text-[1.4em] font-bold tracking-tight sm:text-[2.2em]">
          <Icon name={icon} className={`mr-[0.3em] ${text}`} />
          {!isFresh && 'Last known: '}
          {view.headline ?? view.name}
        </h1>
        {isFresh && <WallClock />}
      </div>
      <Notices notices={notices} isFresh={isFresh} />
      <WallBoard tiles={tiles} lostAt={isFresh ? undefined : status.now}>
        <PageLink href={pageUrl.fleet(filterQuery(view.filter))} className="text-[0.8em] underline">
          Leave the wall
        </PageLink>
      </WallBoard>
    </main>
  );
}
