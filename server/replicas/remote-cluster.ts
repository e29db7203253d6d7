import type { ClusterAssessment } from '@/lib/assess/cluster';
import { parseRefKey, refKey } from '@/lib/observation/ref';
import { type LostMonitor, silentCluster, silentDeployment } from '@/lib/replicas/lost-monitor';
import { emptyMemory } from '@/lib/scene/memory';
import type { DeploymentView, WebhookView } from '@/lib/views';
import { TICK_MS } from '../monitor/monitor';
import { Shelved } from '../monitor/shelved';
import { applyChange } from '../recording/delta';
import { parseMemory, type Verdict, verdictSchema } from '../store/parse';
import type { Figures } from '../store/postgres/channel';
import type { Lease } from '../store/postgres/monitors';
import type { StoredVerdict } from '../store/postgres/verdicts';
import type { StoredState } from '../store/reads';
import type { Context } from './context';

type Row = StoredVerdict & { verdict: Verdict };

/** One cluster as the database tells of it. It is in the view cache unless this replica watches it itself. */
export class RemoteCluster {
  /** What its rows were last read at. Null makes the next reading a whole one. */
  read: { term: string; revision: number } | null = null;
  silence: LostMonitor | null = null;
  private isShown = true;
  /** When its monitor last wrote, by our own steady clock. */
  private heardAt: number | null = null;
  private aliveAt: number | null = null;
  private readonly rows = new Map<string, Row>();
  private readonly figures = new Map<string, Figures>();
  /** The activity asks for one deployment's memory once for each of its shelved rollouts. */
  private lastParsed: { json: string | null | undefined; parsed: ReturnType<typeof parseMemory> } | null = null;

  constructor(
    private readonly context: Context,
    readonly name: string,
  ) {}

  /** Also before its monitor's first word. */
  get isSilent(): boolean {
    return this.heardAt === null || performance.now() - this.heardAt > this.context.timing.silentMs;
  }

  /** `askedAt` is when the lease was asked for, so that a slow answer never makes it look fresher than it is. */
  update(lease: Lease, askedAt: number, rows: StoredVerdict[], isWhole: boolean): void {
    this.read = { term: lease.term, revision: lease.revision };
    this.heardAt = lease.silentForMs === null ? null : askedAt - lease.silentForMs;
    this.aliveAt = lease.aliveAt;
    if (isWhole) this.rows.clear();
    for (const row of rows) {
      if (row.verdict) this.rows.set(row.subject, this.usable(row));
      else this.rows.delete(row.subject);
    }
    for (const subject of this.figures.keys()) if (!this.rows.has(subject)) this.figures.delete(subject);
    const wasReshown = this.judgeSilence(null);
    if (wasReshown) return;
    if (isWhole || rows.some(({ verdict }) => !verdict)) this.showAll();
    else for (const { subject } of rows) this.show(subject, true);
  }

  refresh(all: Figures[]): void {
    for (const figures of all) {
      this.figures.set(figures[0], figures);
      if (!this.silence) this.show(figures[0], false);
    }
  }

  /** Returns whether it changed, and everything was therefore shown anew. */
  judgeSilence(databaseProblem: string | null): boolean {
    const before = this.silence;
    this.silence = this.isSilent
      ? { cluster: this.name, sinceAt: before?.sinceAt ?? this.lastWordAt(), databaseProblem }
      : null;
    if (this.rows.size === 0) this.silence = null;
    if (before?.databaseProblem === this.silence?.databaseProblem) return false;
    this.showAll();
    return true;
  }

  showWebhooks(webhooks: WebhookView[]): void {
    if (this.isShown) this.context.views.postWebhooks(this.name, webhooks);
  }

  setShown(isShown: boolean): void {
    this.isShown = isShown;
    this.showAll();
  }

  /** As they were at each one's last change. */
  storedState(): StoredState {
    const findings = this.assessment()?.memory ?? [];
    return {
      clusters: new Map([[this.name, { findings, isDamaged: false, aliveAt: this.lastWordAt() }]]),
      memories: [...this.rows.keys()]
        .filter((subject) => subject !== this.name)
        .map((subject) => ({ ref: parseRefKey(subject), ...this.memoryOf(subject) })),
    };
  }

  silentView(subject: string): DeploymentView | null {
    const { silence, context } = this;
    if (!silence || !this.rows.has(subject)) return null;
    return silentDeployment(parseRefKey(subject), this.memoryOf(subject).memory, silence.sinceAt, context.settings);
  }

  shelved(subject: string): Shelved {
    return new Shelved(() => this.memoryOf(subject).memory, this.context.settings);
  }

  silentAssessment(): ClusterAssessment | null {
    return this.silence && silentCluster(this.silence, this.assessment()?.findings ?? [], this.context.settings);
  }

  /** The monitor's own figure is the same on every replica, but only where its clock agrees with ours. */
  private lastWordAt(): number {
    const { heardAt, aliveAt } = this;
    if (heardAt === null) return Math.min(aliveAt ?? Infinity, Date.now());
    const ours = Math.round(Date.now() - (performance.now() - heardAt) + TICK_MS);
    return aliveAt !== null && Math.abs(aliveAt - ours) < 2 * TICK_MS ? aliveAt : ours;
  }

  /** A verdict of the wrong shape is shown as no word on its subject, until its monitor writes the next. */
  private usable(row: StoredVerdict): Row {
    const { subject, verdict } = row;
    if (verdict && verdict !== 'damaged' && subject === ('view' in verdict ? refKey(verdict.view) : this.name)) {
      return { ...row, verdict };
    }
    const { settings, log } = this.context;
    log.error(`The stored verdict of ${subject} is damaged, and is shown as unknown`);
    const sinceAt = this.lastWordAt();
    return {
      ...row,
      verdict:
        subject === this.name
          ? { assessment: silentCluster({ cluster: subject, sinceAt, databaseProblem: null }, [], settings) }
          : { view: silentDeployment(parseRefKey(subject), emptyMemory, sinceAt, settings), listed: true },
      // The monitor's figures are changes to the row that it wrote, and do not fit this one.
      revision: -1,
    };
  }

  /** One that is damaged is for its own cluster's monitor to report, and must not stop every other instance. */
  private memoryOf(subject: string): ReturnType<typeof parseMemory> {
    const json = this.rows.get(subject)?.memory;
    if (this.lastParsed && this.lastParsed.json === json) return this.lastParsed.parsed;
    try {
      this.lastParsed = { json, parsed: parseMemory(json ? JSON.parse(json) : emptyMemory) };
      return this.lastParsed.parsed;
    } catch {
      return { memory: emptyMemory, isDamaged: true };
    }
  }

  private verdictOf(subject: string): Verdict | null {
    const row = this.rows.get(subject);
    const [, revision, change] = this.figures.get(subject) ?? [];
    if (!row || revision !== row.revision) return row?.verdict ?? null;
    try {
      if (row.written) return verdictSchema.parse(applyChange(row.written, change));
      return applyChange(row.verdict, change) as Verdict;
    } catch {
      // A database that was restored can give one revision to two rows.
      return row.verdict;
    }
  }

  private assessment(): ClusterAssessment | null {
    const verdict = this.verdictOf(this.name);
    return verdict && 'assessment' in verdict ? verdict.assessment : null;
  }

  private showAll(): void {
    if (!this.isShown) return;
    const { views } = this.context;
    views.remove(...views.refs().filter((ref) => ref.cluster === this.name && !this.rows.has(refKey(ref))));
    if (!this.rows.has(this.name)) {
      views.postCluster(this.name, { listing: 'loading', sources: [], findings: [], memory: [] });
    }
    for (const subject of this.rows.keys()) this.show(subject, true);
  }

  private show(subject: string, timelineChanged: boolean): void {
    const verdict = this.isShown ? this.verdictOf(subject) : null;
    if (!verdict) return;
    const { views } = this.context;
    if ('assessment' in verdict) {
      views.postCluster(this.name, this.silentAssessment() ?? verdict.assessment);
      return;
    }
    const view = this.silentView(subject) ?? verdict.view;
    views.postDeployment(view, verdict.listed, timelineChanged, view.builds && this.shelved(subject));
  }
}
