import { formatDuration } from '@/lib/format/time';
import { Repeater } from '../monitor/repeater';
import { readWebhookViews } from '../store/outboxes';
import { listen, type Message, notify } from '../store/postgres/channel';
import { type Lease, readClockSkew, readLeases } from '../store/postgres/monitors';
import type { Session } from '../store/postgres/session';
import { readVerdicts } from '../store/postgres/verdicts';
import { type Context, connect } from './context';
import { RemoteCluster } from './remote-cluster';

const NOTABLE_SKEW_MS = 5000;

/** Follows every cluster in the database. Notifications make it prompt; it also looks each tick, so none is needed. */
export class Mirror {
  /** Why the database cannot be read. */
  problem: string | null = null;
  /** Another replica asks a cluster's monitor for all its figures. */
  onHello: (cluster: string) => void = () => undefined;
  private readonly clusters = new Map<string, RemoteCluster>();
  private session: Session | null = null;
  private readonly readings = new Repeater(async () => {
    const wasWell = this.problem === null;
    await this.read().catch((error: unknown) => this.fail(error));
    // The fault may have been one connection's, or a pause of our own.
    return wasWell && this.problem ? 0 : this.context.timing.tickMs;
  });
  /** Apart from the readings, which a database that hangs holds up. */
  private readonly clock = new Repeater(async () => {
    const { views, timing, log } = this.context;
    try {
      for (const cluster of this.clusters.values()) cluster.judgeSilence(this.problem);
      views.postTimelines();
      views.postStatus();
    } catch (error) {
      log.error({ err: error }, 'Cannot show the clusters that others monitor');
    }
    return timing.tickMs;
  });

  constructor(
    private readonly context: Context,
    /** These are in the view cache even before the database knows of them. */
    private readonly ownClusters: string[],
  ) {
    for (const name of ownClusters) this.cluster(name).setShown(true);
  }

  /** Returns what kept the first reading from succeeding, if anything. */
  async start(): Promise<unknown> {
    const failure = await this.read().then(
      () => null,
      (error: unknown) => error,
    );
    for (const repeater of [this.readings, this.clock]) repeater.runWithin(this.context.timing.tickMs);
    return failure;
  }

  async stop(): Promise<void> {
    void this.readings.stop();
    await this.clock.stop();
    await this.session?.close();
  }

  find(name: string): RemoteCluster | undefined {
    return this.clusters.get(name);
  }

  cluster(name: string): RemoteCluster {
    const cluster = this.clusters.get(name) ?? new RemoteCluster(this.context, name);
    this.clusters.set(name, cluster);
    return cluster;
  }

  fail(error: unknown): void {
    if (this.readings.isStopped) return;
    const problem = this.context.address.problem(error);
    if (!this.problem) this.context.log.error(`Cannot read the history: ${problem}`);
    this.setProblem(problem);
    void this.session?.close();
    this.session = null;
  }

  private setProblem(problem: string | null): void {
    this.problem = problem;
    this.context.views.setHistoryProblem(this, problem);
  }

  private async open(): Promise<Session> {
    const { log, timing, address } = this.context;
    const session = await connect(this.context, timing.answerMs);
    this.session = session;
    if (this.readings.isStopped) await session.close();
    await listen(session, (message) => this.hear(message));
    for (const cluster of this.clusters.values()) cluster.read = null;
    const skewMs = await readClockSkew(session.db);
    if (Math.abs(skewMs) > NOTABLE_SKEW_MS) {
      log.warn(
        `This machine's clock is ${formatDuration(Math.abs(skewMs))} ${skewMs > 0 ? 'ahead of' : 'behind'} that of PostgreSQL at ${address.name}. Times and frozen links can be off by as much`,
      );
    }
    return session;
  }

  private async read(): Promise<void> {
    const { views, log } = this.context;
    const session = this.session && !this.session.ended ? this.session : await this.open();
    const askedAt = performance.now();
    const leases = await readLeases(session.db);
    for (const lease of leases) await this.readCluster(session, lease, askedAt);
    for (const name of this.clusters.keys()) {
      if (this.ownClusters.includes(name) || leases.some(({ cluster }) => cluster === name)) continue;
      this.clusters.delete(name);
      views.removeCluster(name);
    }
    const webhooks = await readWebhookViews(session.db);
    for (const [name, cluster] of this.clusters) cluster.showWebhooks(webhooks.get(name) ?? []);
    if (this.problem) log.info('The history can be read again');
    this.setProblem(null);
    views.postStatus();
  }

  private async readCluster({ db }: Session, lease: Lease, askedAt: number): Promise<void> {
    const last = this.find(lease.cluster)?.read;
    const after = last?.term === lease.term && last.revision <= lease.revision ? last.revision : -1;
    // Before a monitor's first word, any rows are those of one long gone.
    const hasSpoken = lease.silentForMs !== null;
    if (!hasSpoken && !this.ownClusters.includes(lease.cluster)) return;
    const rows = hasSpoken && after !== lease.revision ? await readVerdicts(db, lease.cluster, after) : [];
    this.cluster(lease.cluster).update(lease, askedAt, rows, after < 0);
    // A standby server refuses it, and then has no figures to send either.
    if (after < 0) await notify(db, { kind: 'hello', cluster: lease.cluster }).catch(() => undefined);
  }

  private hear(message: Message): void {
    if (message.kind === 'hello') {
      this.onHello(message.cluster);
      return;
    }
    const cluster = this.find(message.cluster);
    cluster?.refresh(message.figures);
    if (cluster?.read?.revision !== message.revision) this.readings.runWithin(0);
  }
}
