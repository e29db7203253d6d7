import { LRUCache } from 'lru-cache';
import { type ClusterAssessment, joinClusters } from '@/lib/assess/cluster';
import { compareText, messageOf } from '@/lib/format/text';
import { iso, SECOND } from '@/lib/format/time';
import { type DeploymentRef, refKey, refOf } from '@/lib/observation/ref';
import { summarise } from '@/lib/present/summary';
import { withPresentPhases } from '@/lib/replicas/timeline';
import type {
  Comparison,
  DeploymentSummary,
  DeploymentView,
  Finding,
  Fleet,
  StatusView,
  StreamEvent,
  StreamSubject,
  Timeline,
  WebhookView,
} from '@/lib/views';
import { compareHealth } from '@/lib/views/health';
import { withPlatformFindings } from './platform-findings';
import type { Shelved } from './shelved';
import { settlesWithin } from './timeout';

const STATUS_EVERY_MS = 4 * SECOND;
/** How long a view waits for its timeline, so that a page gets both at once. */
const TIMELINE_TIMEOUT_MS = 250;
/** Kept for when the database is away. At about 250 bytes each, that is 2.5 MB of JSON. */
const EVENTS_KEPT = 10_000;

interface Viewer {
  /** `fleet`, `status` or a deployment's key. */
  subject: string;
  send(event: StreamEvent): void;
  /** The reading that its timeline came from, so that a slow one never replaces a later one. */
  timelineSerial: number;
}

interface Entry {
  key: string;
  view: DeploymentView;
  shelved: Shelved | undefined;
  summary: DeploymentSummary;
  summaryJson: string;
  /** False for history from a cluster or namespace that we do not watch now: its URLs open, but it is not listed. */
  listed: boolean;
}

/** The latest verdicts, and the viewers who follow them. */
export class ViewCache {
  recording: StatusView['recording'];
  private readonly entries = new Map<string, Entry>();
  private readonly clusters = new Map<string, ClusterAssessment>();
  private readonly webhooks = new Map<string, WebhookView[]>();
  private readonly viewers = new Set<Viewer>();
  private readonly historyProblems = new Map<object, string>();
  private readonly timelines = new LRUCache<string, Timeline>({
    maxSize: EVENTS_KEPT,
    sizeCalculation: ({ events }) => events.length + 1,
  });
  private readonly changedTimelines = new Set<string>();
  /** Null after a change, until someone asks. */
  private sortedFleet: Fleet | null = null;
  private timelineSerial = 0;
  private statusSent = { at: 0, fingerprint: '' };

  constructor(
    private readonly loadTimeline: (ref: DeploymentRef) => Promise<Timeline>,
    private readonly now: () => number,
  ) {}

  status(): StatusView {
    const webhooks = [...this.webhooks.values()].flat();
    return {
      now: iso(this.now()),
      ...joinClusters([...this.clusters.values()]),
      recording: this.recording,
      ...(webhooks.length > 0 && { webhooks }),
      historyProblem: this.historyProblem(),
    };
  }

  /** Each `owner` sets and clears a problem of its own, and the oldest is shown. */
  setHistoryProblem(owner: object, problem: string | null): void {
    if (problem) this.historyProblems.set(owner, problem);
    else this.historyProblems.delete(owner);
  }

  clusterNames(): string[] {
    return [...this.clusters.keys()];
  }

  /** The same object until the fleet changes, and so is each summary, so that work on either can be remembered. */
  fleet(): Fleet {
    this.sortedFleet ??= {
      deployments: [...this.entries.values()]
        .filter(({ listed }) => listed)
        .sort((a, b) => compareHealth(a.summary.health, b.summary.health) || compareText(a.key, b.key))
        .map(({ summary }) => summary),
    };
    return this.sortedFleet;
  }

  /** Without the platform's findings or shelved versions, and in no order. */
  listed(cluster: string): DeploymentView[] {
    return [...this.entries.values()].flatMap(({ view, listed }) => (listed && view.cluster === cluster ? view : []));
  }

  /** Null before the cluster's first verdict. */
  platformFindings(cluster: string): Finding[] | null {
    return this.clusters.get(cluster)?.findings ?? null;
  }

  refs(): DeploymentRef[] {
    return [...this.entries.values()].map(({ view }) => refOf(view));
  }

  /** Without its shelved versions, which `builds` names. */
  verdict(ref: DeploymentRef): DeploymentView | null {
    const view = this.entries.get(refKey(ref))?.view;
    return view ? withPlatformFindings(view, this.clusters.get(ref.cluster)?.findings ?? []) : null;
  }

  deployment(ref: DeploymentRef): DeploymentView | null {
    const view = this.verdict(ref);
    return view && (this.entries.get(refKey(ref))?.shelved?.complete(view) ?? view);
  }

  /** A build's latest as the new one, even once it is shelved. */
  comparison(ref: DeploymentRef, build: string): Comparison | null {
    const entry = this.entries.get(refKey(ref));
    const version = entry?.view.versions.find(({ buildId }) => buildId === build);
    return version ? version.comparison : (entry?.shelved?.comparisonOf(build) ?? null);
  }

  /** While history is not being kept or cannot be read, each version's present phase is added to what is known. */
  async timeline(ref: DeploymentRef): Promise<Timeline | null> {
    const key = refKey(ref);
    if (!this.entries.has(key)) return null;
    const loaded = await this.loadTimeline(ref).then(
      (timeline) => ({ timeline: this.keepTimeline(key, timeline), problem: this.historyProblem() }),
      (error: unknown) => ({ timeline: this.timelines.get(key) ?? { events: [] }, problem: messageOf(error) }),
    );
    const view = loaded.problem === null ? null : this.deployment(ref);
    if (loaded.problem === null || !view) return loaded.timeline;
    this.changedTimelines.add(key);
    return withPresentPhases(loaded.timeline, view, loaded.problem);
  }

  /** Their stored timelines have changed. Viewers get them with the next view, or with `postTimelines`. */
  noteTimelines(keys: string[]): void {
    for (const key of keys) this.changedTimelines.add(key);
  }

  postTimelines(): void {
    if (this.historyProblems.size > 0) return;
    for (const key of [...this.changedTimelines]) {
      const view = this.entries.get(key)?.view;
      this.changedTimelines.delete(key);
      if (view) void this.sendDeployment(view, this.viewersOf(key), true);
    }
  }

  postDeployment(view: DeploymentView, listed: boolean, timelineChanged: boolean, shelved?: Shelved): void {
    const key = refKey(view);
    const summary = summarise(view);
    const summaryJson = JSON.stringify(summary);
    const before = this.entries.get(key);
    const isSame = before?.summaryJson === summaryJson && before.listed === listed;
    this.entries.set(key, isSame ? { ...before, view, shelved } : { key, view, shelved, summary, summaryJson, listed });
    if (!isSame) this.sortedFleet = null;
    if (listed && !isSame) this.tell('fleet', { type: 'summary', data: summary });
    if (!listed && before?.listed) this.tell('fleet', { type: 'fleet', data: this.fleet() });
    if (timelineChanged) this.changedTimelines.delete(key);
    void this.sendDeployment(view, this.viewersOf(key), timelineChanged);
  }

  remove(...refs: DeploymentRef[]): void {
    for (const ref of refs) {
      this.entries.delete(refKey(ref));
      this.timelines.delete(refKey(ref));
      this.sortedFleet = null;
    }
    if (refs.length > 0) this.tell('fleet', { type: 'fleet', data: this.fleet() });
  }

  removeCluster(cluster: string): void {
    this.clusters.delete(cluster);
    this.webhooks.delete(cluster);
    this.remove(...this.refs().filter((ref) => ref.cluster === cluster));
  }

  postCluster(cluster: string, assessment: ClusterAssessment): void {
    const isNews = JSON.stringify(this.clusters.get(cluster)?.findings) !== JSON.stringify(assessment.findings);
    this.clusters.set(cluster, assessment);
    if (!isNews) return;
    // A deployment's view includes the platform findings that affect it.
    for (const subject of new Set([...this.viewers].map((viewer) => viewer.subject))) {
      const view = this.entries.get(subject)?.view;
      if (view?.cluster === cluster) void this.sendDeployment(view, this.viewersOf(subject), false);
    }
  }

  /** Viewers get them with the next status. */
  postWebhooks(cluster: string, webhooks: WebhookView[]): void {
    this.webhooks.set(cluster, webhooks);
  }

  /** Sends the status when it says something new, and otherwise often enough to prove that the stream lives. */
  postStatus(): void {
    const status = this.status();
    const { now: _, sources, ...rest } = status;
    const fingerprint = JSON.stringify([rest, sources.map(({ state }) => state)]);
    if (fingerprint === this.statusSent.fingerprint && Date.now() - this.statusSent.at < STATUS_EVERY_MS) return;
    this.statusSent = { at: Date.now(), fingerprint };
    for (const viewer of this.viewers) viewer.send({ type: 'status', data: status });
  }

  subscribe(subject: StreamSubject, send: (event: StreamEvent) => void): () => void {
    const key = typeof subject === 'string' ? subject : refKey(subject);
    const viewer = { subject: key, send, timelineSerial: 0 };
    this.viewers.add(viewer);
    send({ type: 'status', data: this.status() });
    if (subject === 'fleet') send({ type: 'fleet', data: this.fleet() });
    else if (subject !== 'status') void this.sendDeployment(subject, [viewer], true);
    return () => void this.viewers.delete(viewer);
  }

  private historyProblem(): string | null {
    return this.historyProblems.values().next().value ?? null;
  }

  private keepTimeline(key: string, timeline: Timeline): Timeline {
    this.timelines.set(key, timeline);
    return timeline;
  }

  private viewersOf(subject: string): Viewer[] {
    return [...this.viewers].filter((viewer) => viewer.subject === subject);
  }

  private tell(subject: string, event: StreamEvent): void {
    for (const viewer of this.viewersOf(subject)) viewer.send(event);
  }

  /** Never rejects, and nobody waits for it: a database that hangs must hold up no verdict. */
  private async sendDeployment(ref: DeploymentRef, viewers: Viewer[], withTimeline: boolean): Promise<void> {
    if (viewers.length === 0) return;
    const present = (): Viewer[] => viewers.filter((viewer) => this.viewers.has(viewer));
    const serial = ++this.timelineSerial;
    const loading = withTimeline ? this.timeline(ref) : null;
    if (loading) await settlesWithin(loading, TIMELINE_TIMEOUT_MS);
    const view = this.deployment(ref);
    if (view) for (const viewer of present()) viewer.send({ type: 'deployment', data: view });
    const timeline = await loading;
    if (!timeline) return;
    for (const viewer of present().filter(({ timelineSerial }) => timelineSerial < serial)) {
      viewer.timelineSerial = serial;
      viewer.send({ type: 'timeline', data: timeline });
    }
  }
}
