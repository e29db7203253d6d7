import { assess } from '@/lib/assess';
import type { Observation } from '@/lib/observation';
import type { DeploymentRef } from '@/lib/observation/ref';
import { settled, World } from '@/lib/testing/world';
import { shiftTimes } from '../../recording/delta';
import type { Feed } from '../feed';

/** A simulated cluster on the real clock, which any number of replicas can watch. Its deployments are all alike. */
export class Stage {
  readonly world: World;
  /** The names of the replicas that watch it now, and of those that have announced a verdict. */
  readonly watchers = new Set<string>();
  readonly announcers = new Set<string>();
  private readonly listeners = new Set<() => void>();
  private latest!: Observation;
  private readonly shiftMs: number;

  constructor(
    readonly cluster = 'prod',
    private readonly names = ['orders'],
  ) {
    this.world = new World({}, { cluster, namespace: 'shop', name: 'orders' });
    this.world.judge = (observation, ...rest) => {
      this.latest = structuredClone(observation);
      return assess(observation, ...rest);
    };
    settled({}, this.world);
    this.shiftMs = Date.now() - this.world.now;
  }

  /** Changes the world at the present. The shift stays, because a past time that moved would be another event. */
  play(change: (world: World) => unknown): void {
    this.world.now = Math.max(this.world.now + 1, Date.now() - this.shiftMs);
    change(this.world);
    this.world.tick().look();
    for (const listener of this.listeners) listener();
  }

  /** A new reading of the same facts. */
  reread(): void {
    this.latest = JSON.parse(JSON.stringify(this.latest), (key, value) =>
      key === 'readAt' ? Date.now() - this.shiftMs : value,
    );
    for (const listener of this.listeners) listener();
  }

  feed(replica: string): Feed {
    const { cluster } = this;
    const watch = { kind: 'workerDeployments', resource: 'workerdeployments.temporal.io', namespace: null } as const;
    let listener = (): void => undefined;
    return {
      cluster,
      start: (onChange) => {
        listener = () => {
          for (const name of this.names) onChange({ cluster, namespace: 'shop', name });
        };
        this.listeners.add(listener);
        this.watchers.add(replica);
        listener();
      },
      stop: () => {
        this.listeners.delete(listener);
        this.watchers.delete(replica);
      },
      covers: () => true,
      follow: () => undefined,
      announce: () => void this.announcers.add(replica),
      observe: (ref: DeploymentRef) => {
        const renamed = JSON.stringify(this.latest).replaceAll('"shop/orders"', `"shop/${ref.name}"`);
        return { ...(shiftTimes(JSON.parse(renamed), this.shiftMs) as Observation), ref };
      },
      observeCluster: () => ({
        cluster,
        context: null,
        server: 'https://kubernetes.test',
        watches: [{ ...watch, coverage: 'synced', lastGoodAt: Date.now(), problem: null }],
        temporal: [],
      }),
    };
  }
}
