'use client';

import { type ReactNode, useRef } from 'react';
import { useConnection, useFresh, useObstacle } from '@/components/live/provider';
import { useLive } from '@/components/live/queries';
import { useRendered } from '@/components/live/rendered';
import { Ago, Clock } from '@/components/ui/time';
import { ControllerBanners, PastBanner, Warning } from './banners';
import { Header } from './header';
import { RecordingBanner } from './recording-banner';

export function Frame({ children }: { children: ReactNode }): ReactNode {
  const status = useLive('status');
  const connection = useConnection();
  const main = useRef<HTMLElement>(null);
  const obstacle = useObstacle();
  const { at, presentAt } = useRendered();
  return (
    <div data-connection={connection} data-fresh={useFresh()}>
      {/* Not a link to a fragment, whose history entry Next's router would ignore on Back. */}
      <button
        type="button"
        className="button absolute -top-20 left-2 z-50 focus:top-2"
        onClick={() => main.current?.focus()}
      >
        Skip to the content
      </button>
      <Header />
      <RecordingBanner recording={status.recording} now={at ? presentAt : status.now} />
      <div className="sticky top-0 z-30">
        {at && <PastBanner at={at} />}
        {connection === 'lost' && !obstacle && (
          <Warning name="connection">
            <strong>Connection to Rollcall lost.</strong> This page shows how things stood at <Clock at={status.now} />,{' '}
            <span aria-live="off">
              <Ago at={status.now} />
            </span>
            . Reconnecting…
          </Warning>
        )}
      </div>
      <ControllerBanners status={status} />
      {status.historyProblem && (
        <Warning name="history">
          <strong>History is not being kept.</strong> {status.historyProblem}
        </Warning>
      )}
      <main
        ref={main}
        tabIndex={-1}
        className="outline-none mx-auto grid max-w-[1272px] grid-cols-1 gap-4 px-3.5 pt-5 pb-12 sm:px-6 min-[1900px]:max-w-[1640px]"
      >
        {children}
      </main>
    </div>
  );
}
