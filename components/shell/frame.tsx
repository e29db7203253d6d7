'use client';

import type { ReactNode } from 'react';
import { useNow } from '@/components/live/clock';
import { SILENCE } from '@/components/live/connect';
import { useConnection } from '@/components/live/provider';
import { useLive } from '@/components/live/queries';
import { Icon } from '@/components/ui/icon';
import { Ago, Clock } from '@/components/ui/time';
import { Header } from './header';

function Banner({ name, children }: { name: string; children: ReactNode }): ReactNode {
  return (
    <p
      role="alert"
      data-banner={name}
      className="border-b border-warning bg-warning-soft px-4 py-2 text-warning sm:px-7"
    >
      <Icon name="triangle" className="mr-2" />
      {children}
    </p>
  );
}

export function Frame({ children }: { children: ReactNode }): ReactNode {
  const status = useLive('status');
  const connection = useConnection();
  const age = useNow() - Date.parse(status.now);
  const fresh = connection === 'live' || (connection === 'connecting' && age < SILENCE);
  return (
    <div data-connection={connection} data-fresh={fresh}>
      <a href="#main" className="button absolute -top-20 left-2 z-50 focus:top-2">
        Skip to the content
      </a>
      <Header />
      <div className="sticky top-0 z-30">
        {connection === 'lost' && (
          <Banner name="connection">
            <strong>Connection to Rollcall lost.</strong> This page shows how things stood at <Clock at={status.now} />,{' '}
            <span aria-live="off">
              <Ago at={status.now} />
            </span>
            . Reconnecting…
          </Banner>
        )}
      </div>
      {status.historyProblem && (
        <Banner name="history">
          <strong>History is not being kept.</strong> {status.historyProblem}
        </Banner>
      )}
      <main
        id="main"
        className="mx-auto grid max-w-[1272px] grid-cols-1 gap-4 px-3.5 pt-5 pb-12 sm:px-6 min-[1900px]:max-w-[1640px]"
      >
        {children}
      </main>
    </div>
  );
}
