import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { sql } from 'kysely';
import { pino } from 'pino';
import { onTestFinished } from 'vitest';
import { assess } from '@/lib/assess';
import type { Observation } from '@/lib/observation';
import type { DeploymentRef } from '@/lib/observation/ref';
import { unseen } from '@/lib/observation/unseen';
import type { World } from '@/lib/testing/world';
import { type OpenDatabase, openSqlite } from '../../store/sqlite';
import type { Write } from '../../store/writes';
import { assemble } from '../assemble';
import type { Feed } from '../feed';
import { localStore, type MonitorStore } from '../monitor-store';
import { sweep } from '../sweeper';
import { emptyHistory, openPostgres, store } from './stores';

export const silentLog = pino({ enabled: false });

export function scratchFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), 'rollcall-test-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** A real monitor on a real database, fed with all that a simulated world observes. */
export class Rig {
  readonly folder = scratchFolder();
  database!: OpenDatabase;
  parts!: ReturnType<typeof assemble>;
  covers = true;
  /** How far this machine's clock is from the world's. */
  skewMs = 0;
  private url: string | null = null;
  private now: number;
  private latest: Observation | null = null;
  private queued: { observation: Observation; now: number }[] = [];
  private notify: (ref: DeploymentRef) => void = () => undefined;

  constructor(
    readonly world: World,
    private readonly kind = store,
  ) {
    this.now = world.now;
    world.judge = (observation, memory, settings, now) => {
      this.queued.push({ observation, now });
      return assess(observation, memory, settings, now);
    };
    onTestFinished(() => this.database.close());
  }

  async start(): Promise<this> {
    const { ref, settings } = this.world;
    const watch = { kind: 'workerDeployments', resource: 'workerdeployments.temporal.io', namespace: null } as const;
    const feed: Feed = {
      cluster: ref.cluster,
      start: (notify) => {
        this.notify = notify;
      },
      stop: () => undefined,
      covers: () => this.covers,
      follow: () => undefined,
      observe: () => this.latest ?? unseen(ref, 'loading'),
      observeCluster: () => ({
        cluster: ref.cluster,
        context: null,
        server: 'https://kubernetes.test',
        watches: [{ ...watch, coverage: 'synced', lastGoodAt: this.now, problem: null }],
        temporal: [],
      }),
    };
    if (this.kind === 'postgres') this.url ??= await emptyHistory();
    this.database = await (this.url ? openPostgres(this.url) : openSqlite(this.folder));
    const { db } = this.database;
    this.parts = assemble({
      feeds: [feed],
      db,
      store: this.thrifty(localStore(db)),
      settings,
      log: silentLog,
      now: () => this.now + this.skewMs,
      publicUrl: null,
    });
    await this.parts.monitor.start(() => undefined);
    return this;
  }

  /** Plays what the world has observed since the last call. */
  async catchUp(): Promise<this> {
    for (let next = this.queued.shift(); next; next = this.queued.shift()) {
      this.now = next.now;
      this.latest = next.observation;
      this.notify(next.observation.ref);
      await this.parts.monitor.pass();
      await this.parts.monitor.stored();
    }
    return this;
  }

  /** As after `kill -9`: nothing more is written, and what the world observed meanwhile is lost. */
  async crashAndStart(): Promise<this> {
    await this.database.close();
    this.queued = [];
    this.latest = null;
    this.now = this.world.now;
    return this.start();
  }

  async suspend(ms: number, stalled = false): Promise<void> {
    const lastPassAt = this.now;
    this.now = this.world.now += ms;
    await this.parts.monitor.resumeAfterSuspension(lastPassAt, stalled);
  }

  async refuseWrites(refuses: boolean): Promise<void> {
    const setting = this.url ? 'set default_transaction_read_only' : 'pragma query_only';
    await sql.raw(`${setting} = ${refuses ? 'on' : 'off'}`).execute(this.database.db);
  }

  async sweep(): Promise<void> {
    const { views, monitor } = this.parts;
    await sweep({
      db: this.database.db,
      views,
      refs: views.refs(),
      clusters: [this.world.ref.cluster],
      now: this.now,
      retentionMs: this.world.settings.retentionMs,
      onForgotten: (ref) => monitor.forget(ref),
      isStopped: () => false,
    });
  }

  async count(table: 'events' | 'moments' | 'samples' | 'deployments'): Promise<number> {
    return (await this.database.db.selectFrom(table).selectAll().execute()).length;
  }

  /** Most passes only note that the cluster is alive. As on a replica, that is left to a later one that will say it too. */
  private thrifty({ load, save }: MonitorStore): MonitorStore {
    const canWait = (writes: Write[]): boolean =>
      this.queued.length > 0 && writes.every(({ table }) => table === 'clusters');
    return { load, save: async (writes) => (canWait(writes) ? undefined : save(writes)) };
  }
}
