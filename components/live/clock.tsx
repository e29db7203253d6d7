import { createContext, type ReactNode, useContext, useEffect, useState } from 'react';
import { SECOND } from '@/lib/format/time';
import { useLive } from './queries';
import { useFrozenAt, useRendered } from './rendered';

const NowContext = createContext(0);

/** How far the server's clock is ahead of the browser's. It outlives a page, whose first view may be a cached one. */
let serverLead: number | undefined;
let lastHeardAt = 0;

/** Behind the server's clock by the time that a message takes, so never in its future. */
export function serverNow(): number {
  return Date.now() + (serverLead ?? 0);
}

/** For each event of the stream. `now` is the server's time, if the event has it. */
export function noteHeard(now: string | null): void {
  if (now !== null) serverLead = Date.parse(now) - Date.now();
  lastHeardAt = serverNow();
}

export function heardAt(): number {
  return lastHeardAt;
}

export function ClockProvider({ children }: { children: ReactNode }): ReactNode {
  const { at, presentAt } = useRendered();
  const status = useLive('status');
  const hasEnded = status.recording?.playing === false;
  const [now, setNow] = useState(Date.parse(presentAt));
  useEffect(() => {
    if (hasEnded) return;
    serverLead ??= Date.parse(presentAt) - Date.now();
    const tick = (): void => setNow(serverNow());
    tick();
    const timer = setInterval(tick, SECOND);
    return () => clearInterval(timer);
  }, [presentAt, hasEnded]);
  return <NowContext value={hasEnded ? Date.parse(at ? presentAt : status.now) : now}>{children}</NowContext>;
}

/** The server's time, each second. It stops when a recording ends. */
export function usePresent(): number {
  return useContext(NowContext);
}

/** The time that the page shows: the present, or the instant at which it is frozen. */
export function useNow(): number {
  const present = usePresent();
  const at = useFrozenAt();
  return at === null ? present : Date.parse(at);
}
