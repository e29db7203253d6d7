import pg from 'pg';
import type { ClusterAssessment } from '@/lib/assess/cluster';
import { clusterFingerprint, deploymentFingerprint, versionFingerprint } from '@/lib/history/moments';
import { type DeploymentRef, refKey } from '@/lib/observation/ref';
import type { DeploymentView } from '@/lib/views';
import type { Feed } from '../monitor/feed';
import { TICK_MS } from '../monitor/monitor';
import type { MonitorStore } from '../monitor/monitor-store';
import { changeBetween } from '../recording/delta';
import type { Verdict } from '../store/parse';
import { type Figures, notify } from '../store/postgres/channel';
import { beat } from '../store/postgres/monitors';
import type { Session } from '../store/postgres/session';
import { writeVerdicts } from '../store/postgres/verdicts';
import type { StoredState } from '../store/reads';
import { saveInside, type Write } from '../store/writes';
import type { Context } from './context';

const READ_ONLY = '25006';

interface Shared {
  latest: Verdict | null;
  fingerprint: string;
  /** The row in the database. */
  row: { verdict: Verdict | null; revision: number } | null;
}

/** As a follower will read it, which is without the undefined values. */
function overWire<T>(value: T): T {
  return JSON.parse(JSON.stringify(value));
}

/**
 * Keeps the work of one term. A verdict's row is rewritten only when its story changes;
 * the times and figures of each reading go out in a notification, and touch no table.
 */
export class Publisher implements MonitorStore {
  private readonly shared = new Map<string, Shared>();
  private readonly news = new Set<string>();
  private readonly refreshed = new Set<string>();
  private readonly unannounced = new Map<string, () => void>();
  private savedAt = -Infinity;

  constructor(
    private readonly context: Context,
    private readonly cluster: string,
    readonly term: string,
    private readonly storedState: StoredState,
    /** The session that holds the lock. It throws when there is none. */
    private readonly lockedSession: () => Session,
  ) {}

  async load(): Promise<StoredState> {
    return this.storedState;
  }

  shareDeployment(view: DeploymentView, listed: boolean, timelineChanged: boolean): void {
    // A notification can be lost, and `wait --server` must never take a follower's old spec for the new one.
    const spec = JSON.stringify(view.facts?.resource);
    const fingerprint = [listed, spec, deploymentFingerprint(view), ...view.versions.map(versionFingerprint)].join();
    this.share(refKey(view), { view, listed }, fingerprint);
    if (timelineChanged) this.news.add(refKey(view));
  }

  shareCluster(cluster: string, assessment: ClusterAssessment): void {
    this.share(cluster, { assessment }, clusterFingerprint(assessment));
  }

  unshare(ref: DeploymentRef): void {
    this.share(refKey(ref), null, '');
  }

  /** `rows` is for after a reconnection, when the server may be a standby that missed our last writes. */
  repeat(what: 'figures' | 'rows'): void {
    for (const subject of this.shared.keys()) (what === 'rows' ? this.news : this.refreshed).add(subject);
  }

  /**
   * Holds each announcement until a save has shown that the lock is ours and the verdict stored. A successor names its
   * Events from what is stored, and would double any other.
   */
  guard(feed: Feed): Feed {
    return {
      ...feed,
      announce: (assessment) => void this.unannounced.set(refKey(assessment.view), () => feed.announce?.(assessment)),
    };
  }

  async save(writes: Write[]): Promise<void> {
    const due = [...this.unannounced];
    await this.store(writes);
    for (const [subject, announce] of due) {
      if (this.unannounced.get(subject) === announce) this.unannounced.delete(subject);
      announce();
    }
  }

  private async store(writes: Write[]): Promise<void> {
    const isQuiet = this.news.size === 0 && writes.every(({ table }) => table === 'clusters');
    // Every pass notes that the cluster is alive, and once a tick is enough.
    if (isQuiet && performance.now() - this.savedAt < 0.9 * TICK_MS) return;
    const news = [...this.news];
    const refreshed = [...this.refreshed].filter((subject) => !this.news.has(subject));
    this.news.clear();
    this.refreshed.clear();
    const startedAt = performance.now();
    try {
      await this.write(this.lockedSession(), writes, news, refreshed);
      this.savedAt = startedAt;
    } catch (error) {
      this.savedAt = -Infinity;
      for (const subject of news) this.news.add(subject);
      for (const subject of refreshed) this.refreshed.add(subject);
      throw new Error(this.context.address.problem(error));
    }
  }

  private share(subject: string, latest: Verdict | null, fingerprint: string): void {
    const known = this.shared.get(subject);
    this.shared.set(subject, { latest, fingerprint, row: known?.row ?? null });
    (known?.fingerprint === fingerprint ? this.refreshed : this.news).add(subject);
  }

  private figuresOf(subject: string): Figures[] {
    const { latest, row } = this.shared.get(subject) ?? {};
    return latest && row ? [[subject, row.revision, changeBetween(row.verdict, overWire(latest)) ?? {}]] : [];
  }

  private async write(session: Session, writes: Write[], news: string[], refreshed: string[]): Promise<void> {
    const { cluster, term } = this;
    const rows = news.map((subject): [string, Verdict | null] => [
      subject,
      overWire(this.shared.get(subject)?.latest ?? null),
    ]);
    const figures = refreshed.flatMap((subject) => this.figuresOf(subject));
    const revision = await session.db
      .transaction()
      .execute(async (transaction) => {
        const revision = await beat(transaction, cluster, term, rows.length > 0);
        await saveInside(transaction, writes);
        await writeVerdicts(transaction, cluster, revision, rows);
        await notify(transaction, { kind: 'news', cluster, revision, figures });
        return revision;
      })
      .catch(async (error: unknown) => {
        // The server has become a standby. A new connection may find the primary.
        if (error instanceof pg.DatabaseError && error.code === READ_ONLY) {
          await session.close();
          throw error;
        }
        // When the connection has ended, the error is only that of the rollback.
        throw session.ended ?? error;
      });
    for (const [subject, verdict] of rows) {
      const known = this.shared.get(subject);
      if (known?.latest) known.row = { verdict, revision };
      else if (!this.news.has(subject)) this.shared.delete(subject);
    }
  }
}
