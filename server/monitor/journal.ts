import type { Assessment } from '@/lib/assess';
import type { ClusterAssessment } from '@/lib/assess/cluster';
import type { KeyedEvent } from '@/lib/history/event';
import { clusterFingerprint, deploymentFingerprint, refreshAfterMs, toMoment, unrecorded } from '@/lib/history/moments';
import { measure } from '@/lib/history/samples';
import { refKey } from '@/lib/observation/ref';
import type { TrackedFinding } from '@/lib/scene/tracked-findings';
import type { DeploymentView } from '@/lib/views';
import type { Write } from '../store/writes';
import { digest, digestsOf, memoryFingerprint } from './fingerprints';

/**
 * While the database is away. Past this, frozen views and samples are dropped; memories and events never are.
 * It grows with the fleet, because a start or a stall writes every deployment at once.
 */
const MOST_PENDING = { rows: 20_000, rowsPerDeployment: 10 };
const BACKLOG_SAMPLE_INTERVALS = 4;
/** Outside a comparison, a smaller change in the share that fails is noise, which a busy version would write all day. */
const FAILING_STEP_PERCENT = 5;

interface Written {
  fingerprint: string;
  at: number;
}

/** What was last written of a version, as digests. */
interface WrittenVersion {
  fingerprint: string;
  at: number;
  shape: string;
  sample: string;
  failing: number;
  sampledAt: number;
}

/** Writes what changed, and only that, in one transaction. What cannot be written is kept for the next try. */
export class Journal {
  /** By row, so that a later write replaces an earlier one. */
  private readonly pending = new Map<string, Write>();
  private readonly written = new Map<string, Map<string, Written>>();
  private readonly versions = new Map<string, Map<string, WrittenVersion>>();
  /** Deployments whose views are being dropped, and whose history says so. */
  private readonly dropping = new Set<string>();
  /** Nothing that we write is dated earlier. */
  private floor = -Infinity;

  constructor(
    private readonly store: (writes: Write[]) => Promise<void>,
    private readonly pollIntervalMs: number,
  ) {}

  /** For when the last writer's clock was ahead of ours: what we write must still come after what it wrote. */
  writeAfter(at: number): void {
    this.floor = at;
  }

  noteEvents(deployment: string, events: KeyedEvent[], at: number): void {
    const recordedAt = this.stamp(at);
    for (const event of events) {
      this.pending.set(`event ${deployment} ${event.key} ${recordedAt}`, {
        table: 'events',
        deployment,
        recordedAt,
        ...event,
      });
    }
  }

  /** For a view made from a stored memory: its pruned versions were written with that, and a start need not repeat them. */
  assumePrunedWritten(view: DeploymentView): void {
    const at = Date.parse(view.assessedAt);
    const versions = this.versions.get(refKey(view)) ?? new Map<string, WrittenVersion>();
    for (const version of view.versions.filter(({ phase, buildId }) => phase === 'pruned' && !versions.has(buildId))) {
      const { fingerprint, shape, sample, failing } = digestsOf(version, view);
      versions.set(version.buildId, { fingerprint, at, shape, sample, failing, sampledAt: at });
    }
    this.versions.set(refKey(view), versions);
  }

  noteAssessment({ view, memory, events }: Assessment): void {
    const deployment = refKey(view);
    const at = Date.parse(view.assessedAt);
    this.noteEvents(deployment, events, at);
    if (this.isNews(deployment, 'memory', memoryFingerprint(memory), at)) {
      this.pending.set(`memory ${deployment}`, { table: 'deployments', deployment, memory });
    }
    const isFull = this.pending.size > MOST_PENDING.rows + MOST_PENDING.rowsPerDeployment * this.versions.size;
    if (isFull && this.dropping.has(deployment) && !this.hasUnwrittenPruned(view)) return;
    if (isFull) this.dropping.add(deployment);
    else this.dropping.delete(deployment);
    this.noteView(isFull && !view.deletedAt ? unrecorded(view, at) : view, Math.max(at, this.floor));
  }

  /** Once it is shelved it is in no view, and its last stored one would stand for ever. */
  private hasUnwrittenPruned(view: DeploymentView): boolean {
    const known = this.versions.get(refKey(view));
    return view.versions.some(
      (version) =>
        version.phase === 'pruned' && known?.get(version.buildId)?.fingerprint !== digestsOf(version, view).fingerprint,
    );
  }

  private noteView(view: DeploymentView, at: number): void {
    const subject = refKey(view);
    const refreshMs = refreshAfterMs(view, this.pollIntervalMs, at);
    const known = this.versions.get(subject);
    const versions = new Map<string, WrittenVersion>();
    let hasChanged = false;
    for (const version of view.versions) {
      const build = version.buildId;
      const digests = digestsOf(version, view);
      const last = known?.get(build) ?? { fingerprint: '', at, shape: '', sample: '', failing: 0, sampledAt: at };
      versions.set(build, last);
      if (last.fingerprint !== digests.fingerprint || (version.phase !== 'pruned' && at - last.at >= refreshMs)) {
        this.noteRow({ table: 'moments', subject, build, at, body: version });
        Object.assign(last, { fingerprint: digests.fingerprint, at });
        hasChanged = true;
      }
      const reshaped = last.shape !== digests.shape;
      const isDue = view.findings.length > 0 || at - last.sampledAt >= BACKLOG_SAMPLE_INTERVALS * this.pollIntervalMs;
      const change = Math.abs(digests.failing - last.failing);
      const hasMoved = view.comparison ? change > 0 : isDue && change >= FAILING_STEP_PERCENT;
      if (hasMoved || ((reshaped || isDue) && last.sample !== digests.sample)) {
        const measures = measure(version, digests.blind, digests.routingUnread);
        this.noteRow({ table: 'samples', subject, build, at, thinnable: !reshaped, measures });
        Object.assign(last, { shape: digests.shape, sample: digests.sample, failing: digests.failing, sampledAt: at });
      }
    }
    this.versions.set(subject, versions);
    if (this.isNews(subject, 'moment', deploymentFingerprint(view), at, hasChanged ? 0 : refreshMs)) {
      this.noteRow({ table: 'moments', subject, build: '', at, body: toMoment(view) });
    }
  }

  /** `aliveAt` is until when we count as having run, should this be the last write. */
  noteAlive(cluster: string, findings: TrackedFinding[], at: number, aliveAt: number): void {
    const until = aliveAt + Math.max(0, this.floor - at);
    this.pending.set(`cluster ${cluster}`, { table: 'clusters', cluster, findings, aliveAt: until });
  }

  noteCluster(cluster: string, { memory, ...moment }: ClusterAssessment, at: number, aliveAt?: number): void {
    if (aliveAt !== undefined) this.noteAlive(cluster, memory, at, aliveAt);
    if (this.isNews(cluster, 'moment', clusterFingerprint(moment), at)) {
      this.noteRow({ table: 'moments', subject: cluster, build: '', at: this.stamp(at), body: moment });
    }
  }

  forget(subject: string): void {
    this.written.delete(subject);
    this.versions.delete(subject);
    this.dropping.delete(subject);
  }

  /** One at a time. What is noted meanwhile waits for the next. */
  async commit(): Promise<void> {
    const taken = [...this.pending];
    await this.store(taken.map(([, write]) => write));
    for (const [row, write] of taken) if (this.pending.get(row) === write) this.pending.delete(row);
  }

  private stamp(at: number): number {
    return at > this.floor ? at : ++this.floor;
  }

  private noteRow(write: Extract<Write, { subject: string }>): void {
    this.pending.set(`${write.table} ${write.subject} ${write.build} ${write.at}`, write);
  }

  /** Whether a part differs from what was last written, or that is older than `refreshMs`. It then counts as written. */
  private isNews(subject: string, part: string, text: string, at: number, refreshMs = Infinity): boolean {
    const fingerprint = digest(text);
    const parts = this.written.get(subject) ?? new Map<string, Written>();
    const last = parts.get(part);
    if (last?.fingerprint === fingerprint && at - last.at < refreshMs) return false;
    this.written.set(subject, parts.set(part, { fingerprint, at }));
    return true;
  }
}
