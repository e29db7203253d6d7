import { createContext, type ReactNode, useContext, useEffect, useState, useSyncExternalStore } from 'react';
import { SECOND } from '@/lib/time';

const NowContext = createContext(0);

/** How far the server's clock is ahead of the browser's. It outlives a page, whose first view may be a cached one. */
let serverLead: number | undefined;

export function setServerTime(now: string): void {
  serverLead = Date.parse(now) - Date.now();
}

export function ClockProvider({ renderedAt, children }: { renderedAt: string; children: ReactNode }): ReactNode {
  const [now, setNow] = useState(Date.parse(renderedAt));
  useEffect(() => {
    if (serverLead === undefined) setServerTime(renderedAt);
    const tick = (): void => setNow(Date.now() + (serverLead ?? 0));
    tick();
    const timer = setInterval(tick, SECOND);
    return () => clearInterval(timer);
  }, [renderedAt]);
  return <NowContext value={now}>{children}</NowContext>;
}

/** The server's time, each second. */
export function useNow(): number {
  return useContext(NowContext);
}

export type Zone = 'UTC' | 'Local';

const ZONE_KEY = 'rollcall.zone';
const zoneListeners = new Set<() => void>();
let chosenZone: Zone | undefined;

function readZone(): Zone {
  try {
    chosenZone ??= localStorage.getItem(ZONE_KEY) === 'Local' ? 'Local' : 'UTC';
  } catch {
    chosenZone = 'UTC';
  }
  return chosenZone;
}

export function setZone(zone: Zone): void {
  chosenZone = zone;
  for (const listener of zoneListeners) listener();
  try {
    localStorage.setItem(ZONE_KEY, zone);
  } catch {
    // With storage blocked, the choice lasts until the next reload.
  }
}

function watchZone(listener: () => void): () => void {
  zoneListeners.add(listener);
  return () => zoneListeners.delete(listener);
}

export function useZone(): Zone {
  return useSyncExternalStore(watchZone, readZone, () => 'UTC');
}
