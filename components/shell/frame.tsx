'use client';

import { type ReactNode, useRef, useState } from 'react';
import { DisabledUntilHydrated } from '@/components/live/hydration';
import { useConnection, useFresh } from '@/components/live/provider';
import { useLive } from '@/components/live/queries';
import { useRendered } from '@/components/live/rendered';
import { TimeStopsContext } from '@/components/ui/time';
import { list } from '@/lib/format/text';
import { Header } from './header';
import { PastBanner } from './past-banner';
import { RecordingBanner } from './recording-banner';
import { ConnectionWarning, ControllerWarnings, HistoryWarning } from './warnings';

/** Out of sight until it has the focus. */
const forKeyboards = 'button absolute -top-20 left-2 z-50 focus:top-2';

interface Props {
  /** Its controls are a plain form. */
  needsNoScripts?: boolean;
  children: ReactNode;
}

export function Frame({ needsNoScripts, children }: Props): ReactNode {
  const status = useLive('status');
  const connection = useConnection();
  const main = useRef<HTMLElement>(null);
  const { at, presentAt } = useRendered();
  const [stopsAtTimes, setStopsAtTimes] = useState(false);
  return (
    <div data-connection={connection} data-fresh={useFresh()}>
      <DisabledUntilHydrated>
        {/* Not a link to a fragment, whose history entry Next's router would ignore on Back. */}
        <button type="button" className={forKeyboards} onClick={() => main.current?.focus()}>
          Skip to the content
        </button>
        <button
          type="button"
          className={forKeyboards}
          aria-pressed={stopsAtTimes}
          onClick={() => setStopsAtTimes(!stopsAtTimes)}
        >
          Let Tab stop at times, to show the exact one
        </button>
      </DisabledUntilHydrated>
      <TimeStopsContext value={stopsAtTimes}>
        <Header />
        <RecordingBanner recording={status.recording} now={at ? presentAt : status.now} />
        <div className="sticky top-0 z-30">
          <DisabledUntilHydrated>{at && <PastBanner at={at} />}</DisabledUntilHydrated>
          <ConnectionWarning status={status} />
        </div>
        <ControllerWarnings status={status} />
        <HistoryWarning status={status} />
        <main
          ref={main}
          tabIndex={-1}
          className="outline-none mx-auto grid max-w-[1272px] grid-cols-1 gap-4 px-3.5 pt-5 pb-12 sm:px-6 min-[1900px]:max-w-[1640px]"
        >
          {needsNoScripts ? children : <DisabledUntilHydrated>{children}</DisabledUntilHydrated>}
          {status.restrictedTo && (
            <p className="note">Your access covers {list(status.restrictedTo, 12)}. Other namespaces are not shown.</p>
          )}
        </main>
      </TimeStopsContext>
    </div>
  );
}
