import { onTestFinished } from 'vitest';
import type { Observation } from '@/lib/observation';
import { defaultSettings } from '@/lib/settings/settings';
import { openSqlite } from '../../store/sqlite';
import { assemble } from '../assemble';
import type { Cause, Feed, OnChange } from '../feed';
import { silentLog } from './rig';

/** A real monitor over many deployments, whose observations and clock are the test's to set. */
export class Crowd {
  /** The name of each deployment that was judged, and of each that the feed was told to forget. */
  readonly judged: string[] = [];
  readonly forgotten: string[] = [];
  clusterVerdicts = 0;
  /** How far each verdict moves the clock. */
  verdictMs = 0;
  parts!: ReturnType<typeof assemble>;
  private readonly observations = new Map<string, Observation>();
  private onChange: OnChange = () => undefined;

  constructor(public now: number) {}

  async start(): Promise<this> {
    const watch = { kind: 'workerDeployments', resource: 'workerdeployments.temporal.io', namespace: null } as const;
    const feed: Feed = {
      cluster: 'prod',
      start: (onChange) => {
        this.onChange = onChange;
      },
      stop: () => undefined,
      covers: () => true,
      follow: () => undefined,
      forget: ({ name }) => void this.forgotten.push(name),
      observe: ({ name }) => {
        this.judged.push(name);
        this.now += this.verdictMs;
        return this.observations.get(name) as Observation;
      },
      observeCluster: () => {
        this.clusterVerdicts++;
        const watches = [{ ...watch, coverage: 'synced', lastGoodAt: this.now, problem: null } as const];
        return { cluster: 'prod', context: null, server: 'https://kubernetes.test', watches, temporal: [] };
      },
    };
    const { db, close } = await openSqlite(null);
    onTestFinished(close);
    const now = (): number => this.now;
    this.parts = assemble({ feeds: [feed], db, settings: defaultSettings, log: silentLog, now, publicUrl: null });
    await this.parts.monitor.start(() => undefined);
    return this;
  }

  /** Gives each of these deployments the observation of a world's `orders`. */
  show(names: string[], observation: Observation, cause: Cause): void {
    const json = JSON.stringify(observation);
    for (const name of names) {
      const ref = { ...observation.ref, name };
      this.observations.set(name, { ...JSON.parse(json.replaceAll('"shop/orders"', `"shop/${name}"`)), ref });
      this.onChange(ref, cause);
    }
  }

  /** Gives the names that one pass judged. */
  async pass(): Promise<string[]> {
    const before = this.judged.length;
    await this.parts.monitor.pass();
    await this.parts.monitor.stored();
    return this.judged.slice(before);
  }

  async settle(): Promise<void> {
    while ((await this.pass()).length > 0);
  }
}
