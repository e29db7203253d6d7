import type { Logger } from 'pino';
import { type Assessment, assess } from '@/lib/assess';
import { assessCluster } from '@/lib/assess/cluster';
import type { Memory } from '@/lib/assess/memory';
import type { TrackedFinding } from '@/lib/findings/track';
import { resumeAfterStop } from '@/lib/history/record';
import type { Observation } from '@/lib/observation';
import { unseen } from '@/lib/observation/unseen';
import { type DeploymentRef, refKey } from '@/lib/ref';
import type { Settings } from '@/lib/settings';
import { clip } from '@/lib/text';
import { SECOND } from '@/lib/time';
import type { Store } from '../store/store';
import type { Board } from './board';
import type { Feed } from './feed';
import { Journal } from './journal';

/** Changes that come together, such as a pod and its Deployment, are judged together. */
const GATHER_MS = 20;
const TICK_MS = SECOND;
/** Pages are served between batches. */
const BATCH = 100;

export interface MonitorOptions {
  feeds: Feed[];
  store: Store;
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
  private timer: NodeJS.Timeout | undefined;
  private timerAt = Infinity;
  private working: Promise<void> | null = null;
  private stopped = false;

  constructor(private readonly options: MonitorOptions) {
    this.feeds = new Map(options.feeds.map((feed) => [feed.cluster, feed]));
    this.journal = new Journal(options.store, [...this.feeds.keys()], options.now());
  }

  /** Shows stored history at once, as unknown until the feeds have answered. */
  async start(): Promise<void> {
    const { store, board, now } = this.options;
    const clusters = await store.clusters();
    for (const [cluster, { findings }] of clusters) this.clusterMemories.set(cluster, findings);
    for (const { ref, memory: stored } of await store.memories()) {
      const { memory, events } = resumeAfterStop(
        stored,
        Math.min(now(), clusters.get(ref.cluster)?.stoppedAt ?? now()),
      );
      this.journal.noteEvents(ref, events);
      const covered = this.feeds.get(ref.cluster)?.covers(ref.namespace) ?? false;
      const assessment = this.judge(unseen(ref, covered ? 'loading' : 'failed'), memory);
      if (covered) this.followed.set(refKey(ref), { ref, memory: assessment.memory, recheckAt: 0 });
      await board.postDeployment(assessment.view, covered, false);
    }
    for (const feed of this.feeds.values()) feed.start((ref) => this.touch(ref));
    await this.work();
  }

  async stop(): Promise<void> {
    this.stopped = true;
    clearTimeout(this.timer);
    this.options.board.close();
    await this.working;
    for (const feed of this.feeds.values()) feed.stop();
    await this.commit(this.options.now());
  }

  private touch(ref: DeploymentRef): void {
    const key = refKey(ref);
    if (!this.followed.has(key)) this.followed.set(key, { ref, memory: null, recheckAt: 0 });
    this.dirty.add(key);
    this.wakeIn(GATHER_MS);
  }

  private wakeIn(delayMs: number): void {
    if (this.stopped || this.working || Date.now() + delayMs >= this.timerAt) return;
    clearTimeout(this.timer);
    this.timerAt = Date.now() + delayMs;
    this.timer = setTimeout(() => void this.work(), delayMs);
  }

  private async work(): Promise<void> {
    clearTimeout(this.timer);
    this.timerAt = Infinity;
    this.working = this.pass();
    await this.working;
    this.working = null;
    this.wakeIn(this.dirty.size > 0 ? 0 : TICK_MS);
  }

  private async pass(): Promise<void> {
    const { board, settings, now } = this.options;
    for (const [key, { recheckAt }] of this.followed) if (recheckAt <= now()) this.dirty.add(key);
    const assessments = [...this.dirty].slice(0, BATCH).flatMap((key) => this.reassess(key));
    const clusters = [...this.feeds].map(([cluster, feed]) => {
      const assessment = assessCluster(feed.observeCluster(), this.clusterMemories.get(cluster) ?? [], settings, now());
      this.clusterMemories.set(cluster, assessment.memory);
      this.journal.noteCluster(cluster, assessment.memory);
      return { cluster, assessment };
    });
    // After a crash we count as having watched until the next pass would have run.
    await this.commit(now() + TICK_MS);
    for (const { cluster, assessment } of clusters) {
      // The list is not complete while deployments that it brought have yet to be judged.
      const isBehind = assessment.listing === 'synced' && this.hasUnjudged();
      board.postCluster(
        cluster,
        isBehind && board.status().listing !== 'synced' ? { ...assessment, listing: 'loading' } : assessment,
      );
    }
    for (const { view, events } of assessments) await board.postDeployment(view, true, events.length > 0);
    board.postStatus();
  }

  private hasUnjudged(): boolean {
    return [...this.dirty].some((key) => this.followed.get(key)?.memory === null);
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
    entry.memory = assessment.memory;
    entry.recheckAt = assessment.recheckAt;
    if (assessment.plan) feed.follow(entry.ref, assessment.plan);
    return [assessment];
  }

  private judge(observation: Observation, memory: Memory | null): Assessment {
    const { settings, log, now } = this.options;
    let assessment: Assessment;
    try {
      assessment = assess(observation, memory, settings, now());
    } catch (error) {
      // A fault of ours on one deployment must neither stop the others nor leave this one green.
      log.error({ err: error }, `Cannot assess ${refKey(observation.ref)}`);
      assessment = assess(unseen(observation.ref, 'failed'), memory, settings, now());
    }
    this.journal.noteAssessment(observation.ref, assessment);
    return assessment;
  }

  private async commit(endedAt: number): Promise<void> {
    const { board, log } = this.options;
    try {
      await this.journal.commit(endedAt);
      board.historyProblem = null;
    } catch (error) {
      const problem = clip(error instanceof Error ? error.message : String(error), 200);
      if (board.historyProblem !== problem) log.error(`History is not being kept: ${problem}`);
      board.historyProblem = problem;
    }
  }
}
