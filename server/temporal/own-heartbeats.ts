import type { ReadPlan } from '@/lib/assess/plan';
import type { Heartbeat, HeartbeatsReading } from '@/lib/observation';

/** Each worker's place in the reading, by its deployment's name and by its host's. */
type Index = Record<'deployments' | 'hosts', Map<string, number[]>>;

const indexes = new WeakMap<HeartbeatsReading, Index>();

function indexOf(reading: HeartbeatsReading): Index {
  const known = indexes.get(reading);
  if (known) return known;
  const index: Index = { deployments: new Map(), hosts: new Map() };
  reading.workers.forEach(({ deploymentName, host, identity }, place) => {
    const file = (places: Map<string, number[]>, key: string | null | undefined): void => {
      if (key && !places.get(key)?.push(place)) places.set(key, [place]);
    };
    file(index.deployments, deploymentName);
    file(index.hosts, host);
    file(index.hosts, identity.split('@')[1]);
  });
  indexes.set(reading, index);
  return index;
}

/** One reading holds the workers of a whole namespace. */
export function ownHeartbeats(reading: HeartbeatsReading, plan: ReadPlan, name: string): Heartbeat[] {
  const { deployments, hosts } = indexOf(reading);
  const places = new Set([...(deployments.get(name) ?? []), ...plan.hosts.flatMap((host) => hosts.get(host) ?? [])]);
  return [...places].sort((a, b) => a - b).flatMap((place) => reading.workers[place] ?? []);
}
