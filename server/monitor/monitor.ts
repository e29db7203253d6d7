import type { Logger } from 'pino';
import { type Assessment, assess } from '@/lib/assess';
import { assessCluster, type ClusterAssessment } from '@/lib/assess/cluster';
import { dormantUntil } from '@/lib/assess/deleted';
import { clip, messageOf } from '@/lib/format/text';
import { HOUR } from '@/lib/format/time';
import { unwatched } from '@/lib/history/moments';
import { resumeAfterStop } from '@/lib/history/record';
import type { Observation } from '@/lib/observation';
import { type DeploymentRef, refKey } from '@/lib/observation/ref';
import { unseen } from '@/lib/observation/unseen';
import type { Memory } from '@/lib/scene/memory';
import { openFindings, type TrackedFinding } from '@/lib/scene/tracked-findings';
import type { Settings } from '@/lib/settings/settings';
import type { Health } from '@/lib/views';
import { whyUnwatched } from '@/lib/views/unwatched';
import { packer } from '../store/shelf';
import { FairQueue } from './fair-queue';
import type { Cause, Feed } from './feed';
import { Journal } from './journal';
import type { MonitorStore } from './monitor-store';
import { Shelved } from './shelved';
import { settlesWithin } from './timeout';
import type { ViewCache } from './view-cache';

/** The longest time between two passes. After a crash, we count as having watched for this long past the last. */
export const TICK_MS = 1000;
/** No pass for this long means that the process stalled, or was suspended as on a laptop that sleeps. */
export const SUSPENDED_MS = 15_000;
/** A pass takes no more deployments after either, so that watches are read and pages served in between. */
const BATCH = { count: 100, ms: 25 };
/** A cluster's own verdict costs in step with its fleet, and so does the pause between two: half a second at most. */
const CLUSTER_PAUSE = { msPerDeployment: 0.1, mostMs: TICK_MS / 2 };
/** How long a verdict waits to be stored before it is shown anyway. */
const STORE_TIMEOUT_MS = 500;

export interface MonitorOptions {
  feeds: Feed[];
  store: MonitorStore;
  views: ViewCache;
  settings: Settings;
  log: Logger;
  now(): number;
}

interface Followed {
  ref: DeploymentRef;
  memory: Memory | null;
  health: Health;
  recheckAt: number;
}

/** Judges each deployment when its facts change or its clock runs out, stores the result, and then shows it. */
export class Monitor {
  private readonly feeds: Map<string, Feed>;
  private readonly journal: Journal;
  private readonly followed = new Map<string, Followed>();
  private readonly waiting = new FairQueue();
  private readonly clusterMemories = new Map<string, TrackedFinding[]>();
  /** The clusters whose first list is complete. */
  private readonly listed = new Set<string>();
  private clustersAssessedAt = -Infinity;
  private saving: Promise<void> | null = null;
  private problem: string | null = null;
  private isAbandoned = false;

  constructor(private readonly options: MonitorOptions) {
    this.feeds = new Map(options.feeds.map((feed) => [feed.cluster, feed]));
    this.journal = new Journal(async (writes) => {
      await options.store.save(writes);
      options.views.noteTimelines(writes.flatMap((write) => (write.table === 'events' ? write.deployment : [])));
    }, options.settings.pollIntervalMs);
  }

  /** Shows stored history at once, as unknown until the feeds have answered. `onChange` calls for a pass. */
  async start(onChange: () => void): Promise<void> {
    const { store, log, now } = this.options;
    const { clusters, memories } = await store.load();
    const lastPassAt = Math.max(...[...clusters.values()].map(({ aliveAt }) => aliveAt - TICK_MS));
    // A clock that was far ahead was wrong, and to follow it would misdate all history until then.
    if (lastPassAt > now() && lastPassAt < now() + HOUR) this.journal.writeAfter(lastPassAt);
    const stoppedAt = (cluster: string): number => Math.min(now() - 1, clusters.get(cluster)?.aliveAt ?? Infinity);
    for (const [cluster, { findings, isDamaged }] of clusters) {
      if (isDamaged) log.error(`The stored findings of ${cluster} are damaged, and are judged anew`);
      this.clusterMemories.set(cluster, findings);
      this.noteUnwatched(cluster, stoppedAt(cluster));
    }
    for (const { ref, memory, isDamaged } of memories) this.resume(ref, memory, stoppedAt(ref.cluster), { isDamaged });
    for (const feed of this.feeds.values()) {
      feed.start((ref, cause = 'reading') => {
        const key = refKey(ref);
        const entry = this.followed.get(key) ?? { ref, memory: null, health: 'unknown', recheckAt: Infinity };
        this.followed.set(key, entry);
        this.enqueue(key, entry, cause);
        onChange();
      });
    }
  }

  /** One at a time. Returns whether more is waiting. */
  async pass(withClusters = this.areClustersDue()): Promise<boolean> {
    const { views, store, now } = this.options;
    const assessments = this.assessBatch();
    const clusters = withClusters ? this.assessClusters() : [];
    this.noteAlive(now() + TICK_MS);
    for (const { view, events } of assessments) store.shareDeployment?.(view, true, events.length > 0);
    for (const [cluster, assessment] of clusters) store.shareCluster?.(cluster, assessment);
    if (!this.saving) await settlesWithin(this.commit(), STORE_TIMEOUT_MS);
    for (const assessment of assessments) this.feeds.get(assessment.view.cluster)?.announce?.(assessment);
    for (const { view, memory, events } of assessments)
      views.postDeployment(view, true, events.length > 0, this.shelved(memory));
    for (const [cluster, assessment] of clusters) views.postCluster(cluster, assessment);
    views.postTimelines();
    if (withClusters) views.postStatus();
    return !this.waiting.isEmpty;
  }

  /** Between passes. Treats the time since the last one as it would a restart. A `stalled` process was busy, not suspended. */
  async resumeAfterSuspension(lastPassAt: number, stalled = false): Promise<void> {
    const stoppedAt = lastPassAt + TICK_MS;
    for (const cluster of this.feeds.keys()) this.noteUnwatched(cluster, stoppedAt, stalled);
    for (const { ref, memory } of [...this.followed.values()])
      if (memory) this.resume(ref, memory, stoppedAt, { stalled });
  }

  /** After the last pass. */
  async stop(): Promise<void> {
    this.assessClusters();
    this.noteAlive(this.options.now());
    for (const feed of this.feeds.values()) feed.stop();
    await this.stored();
    await this.commit();
  }

  /** Waits for a write that a pass did not wait for. */
  async stored(): Promise<void> {
    await this.saving;
  }

  /** After the last pass, when another monitor has taken over: nothing more is written or shown. */
  abandon(): void {
    this.isAbandoned = true;
    for (const feed of this.feeds.values()) feed.stop();
    this.options.views.setHistoryProblem(this, null);
  }

  /** Of the WorkerDeployments that it has seen. */
  uids(): string[] {
    return [...this.followed.values()].flatMap(({ memory }) => memory?.uid ?? []);
  }

  forget(ref: DeploymentRef): void {
    this.followed.delete(refKey(ref));
    this.journal.forget(refKey(ref));
    this.options.store.unshare?.(ref);
    this.options.views.remove(ref);
  }

  private noteUnwatched(cluster: string, at: number, stalled = false): void {
    const memory = this.clusterMemories.get(cluster) ?? [];
    const findings = openFindings(memory).map((finding) => ({ ...finding, stale: true }));
    this.journal.noteCluster(
      cluster,
      { listing: 'unwatched', ...(stalled && { stalled }), sources: [], findings, memory },
      at,
    );
  }

  private resume(ref: DeploymentRef, stored: Memory, stoppedAt: number, { isDamaged = false, stalled = false }): void {
    const { views, store, log, now } = this.options;
    const covered = this.feeds.get(ref.cluster)?.covers(ref.namespace) ?? false;
    if (isDamaged) log.error(`The stored state of ${refKey(ref)} is damaged. What cannot be used is judged anew`);
    // Only a later reading replaces the routing, and the clock that dated it may have been ahead of ours.
    const routing = stored.routing && { ...stored.routing, asOfAt: Math.min(stored.routing.asOfAt, now()) };
    const { memory, events } = resumeAfterStop({ ...stored, routing }, stoppedAt, stalled);
    const assessment = this.judge(unseen(ref, covered ? 'loading' : 'failed'), memory);
    const blind = stalled ? whyUnwatched(stalled) : undefined;
    const view = assessment.view.deletedAt ? assessment.view : unwatched(assessment.view, stoppedAt, blind);
    this.journal.noteEvents(refKey(ref), events, now());
    if (!isDamaged) this.journal.assumePrunedWritten(view);
    this.journal.noteAssessment({ ...assessment, view });
    const { health } = assessment.view;
    if (covered) this.followed.set(refKey(ref), { ref, memory: assessment.memory, health, recheckAt: 0 });
    const shown = covered ? assessment.view : view;
    store.shareDeployment?.(shown, covered, true);
    views.postDeployment(shown, covered, false, this.shelved(assessment.memory));
  }

  private shelved(memory: Memory): Shelved | undefined {
    return memory.shelf && new Shelved(() => memory, this.options.settings);
  }

  /** It waits only behind those that have the same cause and show the same, however many others are due or red. */
  private enqueue(key: string, { health }: Followed, cause: Cause | 'clock'): void {
    this.waiting.add(key, `${cause} ${health}`);
  }

  private assessBatch(): Assessment[] {
    const { now } = this.options;
    const startedAt = now();
    this.followed.forEach((entry, key) => {
      if (entry.recheckAt > startedAt) return;
      entry.recheckAt = Infinity;
      this.enqueue(key, entry, 'clock');
    });
    const assessments: Assessment[] = [];
    for (let count = 0; count < BATCH.count && now() - startedAt < BATCH.ms; count++) {
      const key = this.waiting.take();
      if (key === undefined) break;
      assessments.push(...this.reassess(key));
    }
    return assessments;
  }

  private areClustersDue(): boolean {
    const pauseMs = Math.min(Math.floor(this.followed.size * CLUSTER_PAUSE.msPerDeployment), CLUSTER_PAUSE.mostMs);
    return Math.abs(this.options.now() - this.clustersAssessedAt) >= pauseMs;
  }

  private noteAlive(until: number): void {
    for (const cluster of this.feeds.keys()) {
      this.journal.noteAlive(cluster, this.clusterMemories.get(cluster) ?? [], this.options.now(), until);
    }
  }

  private assessClusters(): [string, ClusterAssessment][] {
    const { settings, now } = this.options;
    this.clustersAssessedAt = now();
    return [...this.feeds].map(([cluster, feed]) => {
      const assessment = assessCluster(feed.observeCluster(), this.clusterMemories.get(cluster) ?? [], settings, now());
      const isBehind = (): boolean =>
        [...this.followed.values()].some(({ ref, memory }) => ref.cluster === cluster && memory === null);
      // The first list is not complete until all that it brought is judged.
      if (assessment.listing === 'synced' && !this.listed.has(cluster) && isBehind()) assessment.listing = 'loading';
      if (assessment.listing === 'synced') this.listed.add(cluster);
      this.clusterMemories.set(cluster, assessment.memory);
      this.journal.noteCluster(cluster, assessment, now());
      return [cluster, assessment];
    });
  }

  private reassess(key: string): Assessment[] {
    const entry = this.followed.get(key);
    const feed = entry && this.feeds.get(entry.ref.cluster);
    if (!entry || !feed) return [];
    const observation = feed.observe(entry.ref);
    const { resource, malformed } = observation.kubernetes;
    if (!entry.memory && !resource && malformed.length === 0) {
      this.followed.delete(key);
      feed.forget?.(entry.ref);
      return [];
    }
    const assessment = this.judge(observation, entry.memory);
    this.journal.noteAssessment(assessment);
    entry.memory = assessment.memory;
    entry.health = assessment.view.health;
    const wakesAt = dormantUntil(observation, assessment, this.options.settings);
    entry.recheckAt = wakesAt ?? assessment.recheckAt;
    if (wakesAt !== null) {
      feed.forget?.(entry.ref);
      this.journal.forget(key);
    }
    if (assessment.plan) feed.follow(entry.ref, assessment.plan);
    return [assessment];
  }

  /** A fault of ours on one deployment must neither stop the others nor leave this one green. */
  private judge(observation: Observation, memory: Memory | null): Assessment {
    const { settings, log, now } = this.options;
    try {
      return assess(observation, memory, settings, now(), packer);
    } catch (error) {
      log.error({ err: error }, `Cannot assess ${refKey(observation.ref)}`);
    }
    const blind = unseen(observation.ref, 'failed');
    try {
      return assess(blind, memory, settings, now());
    } catch {
      return assess(blind, null, settings, now());
    }
  }

  /** Never rejects. */
  private commit(): Promise<void> {
    this.saving = this.journal
      .commit()
      .then(
        () => null,
        (error: unknown) => clip(messageOf(error), 400),
      )
      .then((problem) => {
        this.saving = null;
        if (!this.isAbandoned) this.noteOutcome(problem);
      });
    return this.saving;
  }

  private noteOutcome(problem: string | null): void {
    const { views, log } = this.options;
    if (problem && problem !== this.problem) log.error(`History is not being kept: ${problem}`);
    if (!problem && this.problem) log.info('History is being kept again');
    this.problem = problem;
    views.setHistoryProblem(this, problem);
  }
}
