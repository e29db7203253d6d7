import { messageOf } from '@/lib/format/text';
import type { Feed } from '../monitor/feed';
import { Monitor } from '../monitor/monitor';
import type { MonitorStore } from '../monitor/monitor-store';
import { Repeater } from '../monitor/repeater';
import { runMonitor } from '../monitor/start';
import { Notifier } from '../notify/notifier';
import { StartupError } from '../startup-error';
import { beginTerm, evictStuckHolder, type Lease, readLeases, tryLock } from '../store/postgres/monitors';
import type { Session } from '../store/postgres/session';
import { readStoredState } from '../store/reads';
import type { Db } from '../store/schema';
import { type Context, connect } from './context';
import { Publisher } from './publisher';
import type { RemoteCluster } from './remote-cluster';

const MOST_IDENTITIES = 500;

/** A cluster that this replica can watch. */
export interface Candidate {
  cluster: string;
  /** Two replicas mean the same cluster when their lists share an entry. */
  identity: string[];
  /** A feed cannot start again, so each term needs its own. */
  newFeed(): Feed;
}

interface Watch {
  monitor: Monitor;
  halt(): Promise<void>;
}

type Role =
  /** Monitors the cluster, and writes its history. It stays so through a lost lock, until another takes over. */
  | ({ kind: 'leader'; publisher: Publisher; notifier: Notifier } & Watch)
  /** Shows what the leader writes. */
  | { kind: 'follower' }
  /** Has no leader and cannot be one, so it watches for its own viewers and keeps nothing. */
  | ({ kind: 'standalone' } & Watch);

/**
 * This replica's part in one cluster: it leads while it holds the cluster's lock, and otherwise follows.
 * Every write goes through the session that holds the lock, so one who has lost the lock cannot write.
 */
export class LeaderElection {
  /** The database knows another cluster by this name. */
  isNamesake = false;
  private session: Session | null = null;
  private hasLock = false;
  private role: Role = { kind: 'follower' };
  /** What failed in the last tick. */
  private trouble: unknown = null;
  private deferUntil = 0;
  private hasFollowed = false;
  private silentSince: number | null = null;
  /** The identities of another's claim, once they have proved to be our own cluster's. */
  private readonly aliases = new Set<string>();
  private readonly ticks = new Repeater(async () => {
    await this.tick();
    return this.context.timing.tickMs;
  });

  constructor(
    private readonly context: Context,
    private readonly candidate: Candidate,
    private readonly remote: RemoteCluster,
  ) {}

  /** With what is already known to keep the database away, so that the start does not wait for it twice. */
  async start(trouble: unknown): Promise<void> {
    this.trouble = trouble;
    await (trouble ? this.standAloneIfNeeded() : this.tick());
    if (this.trouble instanceof StartupError) throw this.trouble;
    if (this.role.kind === 'follower')
      this.context.log.info(`Following the replica that monitors ${this.candidate.cluster}`);
    this.ticks.runWithin(this.context.timing.tickMs);
  }

  async stop(): Promise<void> {
    await this.ticks.stop();
    const { role } = this;
    if (role.kind !== 'follower') {
      await Promise.all([role.halt().then(() => role.monitor.stop()), role.kind === 'leader' && role.notifier.stop()]);
    }
    await this.session?.close();
  }

  repeatFigures(): void {
    if (this.role.kind === 'leader') this.role.publisher.repeat('figures');
  }

  private async tick(): Promise<void> {
    try {
      await this.contend();
      this.trouble = null;
    } catch (error) {
      this.trouble = error;
      await this.disconnect();
    }
    await this.standAloneIfNeeded().catch((error: unknown) =>
      this.context.views.setHistoryProblem(this, messageOf(error)),
    );
  }

  private async disconnect(): Promise<void> {
    const { session } = this;
    this.session = null;
    this.hasLock = false;
    await session?.close();
  }

  private async reconnect(): Promise<Session> {
    const { timing } = this.context;
    const wasCutOff = this.session !== null || this.trouble !== null;
    await this.disconnect();
    this.session = await connect(this.context, timing.hungMs);
    // The leader holds what happened meanwhile, and can store it only if it gets its lock back.
    if (wasCutOff && this.role.kind !== 'leader') this.deferUntil = performance.now() + timing.graceMs;
    return this.session;
  }

  private async contend(): Promise<void> {
    const { cluster } = this.candidate;
    const { db } = this.session && !this.session.ended ? this.session : await this.reconnect();
    const [lease] = await readLeases(db, cluster);
    if (this.role.kind === 'leader' && lease?.term !== this.role.publisher.term) {
      this.context.log.warn(`Another replica has taken over ${cluster}`);
      await this.follow();
      return this.disconnect();
    }
    if (this.hasLock) return;
    await this.checkName(lease);
    if (this.isNamesake || (lease && performance.now() < this.deferUntil)) return;
    if (!(await tryLock(db, cluster))) {
      // The server's own limit on the holder's session comes first.
      const stuckMs = 1.2 * this.context.timing.hungMs;
      if ((lease?.silentForMs ?? Infinity) > stuckMs) await evictStuckHolder(db, cluster, stuckMs);
      return;
    }
    // Another term may have come and gone since we looked.
    if ((await readLeases(db, cluster))[0]?.term !== lease?.term) return this.disconnect();
    this.hasLock = true;
    if (this.role.kind === 'leader') this.role.publisher.repeat('rows');
    else await this.lead(lease);
  }

  /** Other certificates prove nothing where both have seen one WorkerDeployment, whose UID no other cluster has. */
  private async checkName(lease: Lease | undefined): Promise<void> {
    const claimed = lease?.identity ?? [];
    const isOurs = (each: string): boolean => this.candidate.identity.includes(each) || this.aliases.has(each);
    if (this.isNamesake) {
      const seen = new Set(this.role.kind === 'follower' ? [] : this.role.monitor.uids());
      const isSame = this.remote.storedState().memories.some(({ memory }) => seen.has(memory.uid ?? ''));
      if (isSame) for (const each of claimed) this.aliases.add(each);
    }
    const isNamesake = claimed.length > 0 && !claimed.some(isOurs);
    if (isNamesake === this.isNamesake) return;
    this.isNamesake = isNamesake;
    // What was in the view cache belongs to the other.
    await this.follow();
  }

  private lockedSession(): Session {
    if (this.session && this.hasLock && !this.session.ended) return this.session;
    throw this.trouble ?? this.session?.ended ?? new Error(`Waiting for the lock on ${this.candidate.cluster}`);
  }

  private async lead(last: Lease | undefined): Promise<void> {
    const { cluster, identity } = this.candidate;
    const { db } = this.lockedSession();
    const storedState = await readStoredState(db, cluster);
    const known = [...new Set([...identity, ...(last?.identity ?? [])])].slice(0, MOST_IDENTITIES);
    const term = await beginTerm(db, cluster, known);
    await this.follow();
    const publisher = new Publisher(this.context, cluster, term, storedState, () => this.lockedSession());
    const watch = await this.watch(publisher.guard(this.candidate.newFeed()), publisher);
    this.role = { kind: 'leader', publisher, notifier: this.newNotifier(term).start(), ...watch };
    this.context.log.info(`This replica monitors ${cluster}`);
  }

  private newNotifier(term: string): Notifier {
    const { notify, views, settings, log } = this.context;
    const { cluster } = this.candidate;
    const db = (): Db => {
      if (this.role.kind === 'leader' && this.role.publisher.term === term) return this.lockedSession().db;
      throw new Error(`Another replica now monitors ${cluster}`);
    };
    return new Notifier({ ...notify, cluster, views, db, isShared: true, settings, log });
  }

  /** Verdicts must go on, so with no word from a monitor and no way to become one, we watch for ourselves. */
  private async standAloneIfNeeded(): Promise<void> {
    const { views, log, timing } = this.context;
    const isNeeded = this.role.kind !== 'leader' && (this.isNamesake || this.remote.isSilent);
    this.silentSince = isNeeded ? (this.silentSince ?? performance.now()) : null;
    if (!isNeeded && this.role.kind === 'standalone') {
      log.info(`Following the replica that monitors ${this.candidate.cluster}`);
      await this.follow();
    }
    this.hasFollowed ||= !this.remote.isSilent;
    // A silence that we found at our start may be that of a monitor which is starting too.
    const timeoutMs = this.hasFollowed ? timing.graceMs : timing.silentMs;
    const hasWaited = performance.now() - (this.silentSince ?? Infinity) > timeoutMs;
    if (isNeeded && this.role.kind === 'follower' && (this.isNamesake || this.trouble || hasWaited)) {
      log.warn(`Watching ${this.candidate.cluster} without keeping history: ${this.whyStandalone()}`);
      if (this.isNamesake) views.removeCluster(this.candidate.cluster);
      const storedState = this.isNamesake ? { clusters: new Map(), memories: [] } : this.remote.storedState();
      const { announce: _, ...feed } = this.candidate.newFeed();
      const watch = await this.watch(feed, { load: async () => storedState, save: async () => undefined });
      this.role = { kind: 'standalone', ...watch };
    }
    views.setHistoryProblem(this, this.role.kind === 'standalone' ? this.whyStandalone() : null);
  }

  private whyStandalone(): string {
    const { address } = this.context;
    const { cluster } = this.candidate;
    if (this.isNamesake) {
      return `PostgreSQL at ${address.name} holds the history of another cluster named "${cluster}". Give this one its own name with --cluster-name.`;
    }
    return this.trouble ? address.problem(this.trouble) : `No replica is writing the history of ${cluster}.`;
  }

  private async watch(feed: Feed, store: MonitorStore): Promise<Watch> {
    const { views, settings, log } = this.context;
    const { cluster } = this.candidate;
    this.remote.setShown(false);
    const monitor = new Monitor({ feeds: [feed], store, views, settings, log, now: Date.now });
    const halt = await runMonitor({
      monitor,
      views,
      settings,
      log,
      owned: () =>
        this.role.kind === 'leader' && this.session && this.hasLock
          ? { db: this.session.db, clusters: [cluster], refs: views.refs().filter((ref) => ref.cluster === cluster) }
          : null,
    }).catch((error: unknown) => {
      this.remote.setShown(true);
      throw new Error(`The stored state of ${cluster} cannot be taken up: ${messageOf(error)}`);
    });
    return { monitor, halt };
  }

  private async follow(): Promise<void> {
    const { role } = this;
    if (role.kind === 'follower') return;
    this.role = { kind: 'follower' };
    // It can no longer store or send, and a webhook that hangs must not hold up the leader's verdicts.
    if (role.kind === 'leader') void role.notifier.stop();
    await role.halt();
    role.monitor.abandon();
    this.remote.setShown(true);
  }
}
