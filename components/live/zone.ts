import { useSyncExternalStore } from 'react';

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

export function watchZone(listener: () => void): () => void {
  zoneListeners.add(listener);
  return () => zoneListeners.delete(listener);
}

export function useZone(): Zone {
  return useSyncExternalStore(watchZone, readZone, () => 'UTC');
}
