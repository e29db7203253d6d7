import type { Kysely } from 'kysely';
import type { Logger } from 'pino';
import { type Assessment, assess } from '@/lib/assess';
import { assessCluster, type ClusterAssessment } from '@/lib/assess/cluster';
import type { Memory } from '@/lib/assess/memory';
import { openFindings, type TrackedFinding } from '@/lib/findings/track';
import { unwatched } from '@/lib/history/moments';
import { resumeAfterStop } from '@/lib/history/record';
import type { Observation } from '@/lib/observation';
import { unseen } from '@/lib/observation/unseen';
import { type DeploymentRef, refKey } from '@/lib/ref';
import type { Settings } from '@/lib/settings';
import { clip, messageOf } from '@/lib/text';
import { readClusters, readMemories } from '../store/reads';
import type { Tables } from '../store/schema';
import type { Board } from './board';
import type { Feed } from './feed';
import { Journal } from './journal';

/** The longest time between two passes. After a crash, we count as having watched for this long past the last. */
export const TICK_MS = 1000;
/** No pass for this long means that the process was suspended, as on a laptop that sleeps. */
export const SUSPENDED_MS = 15_000;
/** Pages are served between batches. */
const BATCH = 100;

export interface MonitorOptions {
  feeds: Feed[];
  db: Kysely<Tables>;
  board: Board;
  settings: Settings;
  log: Logger;
  now(): number;
}

interface Followed {
  ref: DeploymentRef;
  memory: Memory | null;
  recheckAt: number;
}

/** Judges each deployment when its facts change or its clock runs out, stores the result, and then shows it. */
export class Monitor {
  private readonly feeds: Map<string, Feed>;
  private readonly journal: Journal;
  private readonly followed = new Map<string, Followed>();
  private readonly dirty = new Set<string>();
  private readonly clusterMemories = new Map<string, TrackedFinding[]>();
  private readonly listed = new Set<string>();

  constructor(private readonly options: MonitorOptions) {
    this.feeds = new Map(options.feeds.map((feed) => [feed.cluster, feed]));
    this.journal = new Journal(options.db, options.settings.pollIntervalMs);
  }

  /** Shows stored history at once, as unknown until the feeds have answered. `onChange` calls for a pass. */
  async start(onChange: () => void): Promise<void> {
    const { db, now } = this.options;
    const clusters = await readClusters(db);
    const stoppedAt = (cluster: string): number => Math.min(now() - 1, clusters.get(cluster)?.aliveAt ?? Infinity);
    for (const [cluster, { findings }] of clusters) {
      this.clusterMemories.set(cluster, findings);
      this.noteUnwatched(cluster, stoppedAt(cluster));
    }
    for (const { ref, memory } of await readMemories(db)) await this.resume(ref, memory, stoppedAt(ref.cluster));
    for (const feed of this.feeds.values()) {
      feed.start((ref) => {
        const key = refKey(ref);
        if (!this.followed.has(key)) this.followed.set(key, { ref, memory: null, recheckAt: 0 });
        this.dirty.add(key);
        onChange();
      });
    }
  }

  /** One at a time. Returns whether more is waiting. */
  async pass(): Promise<boolean> {
    const { board, now } = this.options;
    for (const [key, { recheckAt }] of this.followed) if (recheckAt <= now()) this.dirty.add(key);
    const assessments = [...this.dirty].slice(0, BATCH).flatMap((key) => this.reassess(key));
    const clusters = this.assessClusters(now() + TICK_MS);
    await this.commit();
    for (const assessment of assessments) this.feeds.get(assessment.view.cluster)?.announce?.(assessment);
    for (const { view, events } of assessments) await board.postDeployment(view, true, events.length > 0);
    for (const [cluster, assessment] of clusters) await board.postCluster(cluster, assessment);
    board.postStatus();
    return this.dirty.size > 0;
  }

  /** Between passes. Treats the time since the last one as it would a restart. */
  async resumeAfterSuspension(lastPassAt: number): Promise<void> {
    const stoppedAt = lastPassAt + TICK_MS;
    for (const cluster of this.feeds.keys()) this.noteUnwatched(cluster, stoppedAt);
    for (const { ref, memory } of [...this.followed.values()]) if (memory) await this.resume(ref, memory, stoppedAt);
  }

  /** After the last pass. */
  async stop(): Promise<void> {
    this.assessClusters(this.options.now());
    for (const feed of this.feeds.values()) feed.stop();
    await this.commit();
  }

  forget(ref: DeploymentRef): void {
    this.followed.delete(refKey(ref));
    this.journal.forget(refKey(ref));
    this.options.board.remove(ref);
  }

  private noteUnwatched(cluster: string, at: number): void {
    const memory = this.clusterMemories.get(cluster) ?? [];
    const findings = openFindings(memory).map((finding) => ({ ...finding, stale: true }));
    this.journal.noteCluster(cluster, { listing: 'unwatched', sources: [], findings, memory }, at, null);
  }

  private async resume(ref: DeploymentRef, stored: Memory, stoppedAt: number): Promise<void> {
    const { board, settings, now } = this.options;
    const { memory, events } = resumeAfterStop(stored, stoppedAt);
    const covered = this.feeds.get(ref.cluster)?.covers(ref.namespace) ?? false;
    const assessment = assess(unseen(ref, covered ? 'loading' : 'failed'), memory, settings, now());
    const view = assessment.view.deletedAt ? assessment.view : unwatched(assessment.view, stoppedAt);
    this.journal.noteEvents(refKey(ref), events, now());
    this.journal.noteAssessment({ ...assessment, view });
    if (covered) this.followed.set(refKey(ref), { ref, memory: assessment.memory, recheckAt: 0 });
    await board.postDeployment(covered ? assessment.view : view, covered, events.length > 0);
  }

  private assessClusters(aliveAt: number): [string, ClusterAssessment][] {
    const { settings, now } = this.options;
    const isBehind = [...this.dirty].some((key) => this.followed.get(key)?.memory === null);
    return [...this.feeds].map(([cluster, feed]) => {
      const assessment = assessCluster(feed.observeCluster(), this.clusterMemories.get(cluster) ?? [], settings, now());
      // The first list is not complete until all that it brought is judged.
      if (assessment.listing === 'synced' && isBehind && !this.listed.has(cluster)) assessment.listing = 'loading';
      if (assessment.listing === 'synced') this.listed.add(cluster);
      this.clusterMemories.set(cluster, assessment.memory);
      this.journal.noteCluster(cluster, assessment, now(), aliveAt);
      return [cluster, assessment];
    });
  }

  private reassess(key: string): Assessment[] {
    this.dirty.delete(key);
    const entry = this.followed.get(key);
    const feed = entry && this.feeds.get(entry.ref.cluster);
    if (!entry || !feed) return [];
    const observation = feed.observe(entry.ref);
    const { resource, malformed } = observation.kubernetes;
    if (!entry.memory && !resource && malformed.length === 0) {
      this.followed.delete(key);
      return [];
    }
    const assessment = this.judge(observation, entry.memory);
    this.journal.noteAssessment(assessment);
    entry.memory = assessment.memory;
    entry.recheckAt = assessment.recheckAt;
    if (assessment.plan) feed.follow(entry.ref, assessment.plan);
    return [assessment];
  }

  private judge(observation: Observation, memory: Memory | null): Assessment {
    const { settings, log, now } = this.options;
    try {
      return assess(observation, memory, settings, now());
    } catch (error) {
      // A fault of ours on one deployment must neither stop the others nor leave this one green.
      log.error({ err: error }, `Cannot assess ${refKey(observation.ref)}`);
      return assess(unseen(observation.ref, 'failed'), memory, settings, now());
    }
  }

  private async commit(): Promise<void> {
    const { board, log } = this.options;
    try {
      await this.journal.commit();
      board.historyProblem = null;
    } catch (error) {
      const problem = clip(messageOf(error), 200);
      if (board.historyProblem !== problem) log.error(`History is not being kept: ${problem}`);
      board.historyProblem = problem;
    }
  }
}
