import { type ClusterAssessment, joinClusters } from '@/lib/assess/cluster';
import type { StreamSubject } from '@/lib/dashboard';
import { compareFindings } from '@/lib/findings/cards';
import { affects, summarise, worstFirst } from '@/lib/present/summary';
import { type DeploymentRef, refKey, refOf } from '@/lib/ref';
import { iso, SECOND } from '@/lib/time';
import type { DeploymentSummary, DeploymentView, Fleet, StatusView, StreamEvent, Timeline } from '@/lib/views';

const STATUS_EVERY_MS = 4 * SECOND;

interface Viewer {
  /** `fleet`, `status` or a deployment's key. */
  subject: string;
  send(event: StreamEvent): void;
  onShutdown(): void;
}

interface Entry {
  view: DeploymentView;
  summary: DeploymentSummary;
  summaryJson: string;
  /** False for history from a cluster or namespace that we do not watch now: its URLs open, but it is not listed. */
  listed: boolean;
}

/** The latest verdicts, and the viewers who follow them. */
export class Board {
  historyProblem: string | null = null;
  recording: StatusView['recording'];
  private readonly entries = new Map<string, Entry>();
  private readonly clusters = new Map<string, ClusterAssessment>();
  private readonly viewers = new Set<Viewer>();
  private statusSent = { at: 0, gist: '' };

  constructor(
    private readonly loadTimeline: (ref: DeploymentRef) => Promise<Timeline>,
    private readonly now: () => number,
  ) {}

  status(): StatusView {
    return {
      now: iso(this.now()),
      ...joinClusters([...this.clusters.values()]),
      recording: this.recording,
      historyProblem: this.historyProblem,
    };
  }

  fleet(): Fleet {
    const listed = [...this.entries.values()].filter((entry) => entry.listed);
    return { deployments: listed.map(({ summary }) => summary).sort(worstFirst) };
  }

  refs(): DeploymentRef[] {
    return [...this.entries.values()].map(({ view }) => refOf(view));
  }

  deployment(ref: DeploymentRef): DeploymentView | null {
    const view = this.entries.get(refKey(ref))?.view;
    if (!view || view.deletedAt) return view ?? null;
    const platform = this.clusters.get(ref.cluster)?.findings.filter((finding) => affects(finding, ref)) ?? [];
    return { ...view, findings: [...view.findings, ...platform].sort(compareFindings) };
  }

  async timeline(ref: DeploymentRef): Promise<Timeline | null> {
    return this.entries.has(refKey(ref)) ? this.loadTimeline(ref) : null;
  }

  async postDeployment(view: DeploymentView, listed: boolean, timelineChanged: boolean): Promise<void> {
    const key = refKey(view);
    const summary = summarise(view);
    const summaryJson = JSON.stringify(summary);
    const isNews = this.entries.get(key)?.summaryJson !== summaryJson;
    this.entries.set(key, { view, summary, summaryJson, listed });
    if (isNews && listed) this.tell('fleet', { type: 'summary', data: summary });
    await this.sendDeployment(view, this.viewersOf(key), timelineChanged);
  }

  remove(ref: DeploymentRef): void {
    this.entries.delete(refKey(ref));
    this.tell('fleet', { type: 'fleet', data: this.fleet() });
  }

  async postCluster(cluster: string, assessment: ClusterAssessment): Promise<void> {
    const isNews = JSON.stringify(this.clusters.get(cluster)?.findings) !== JSON.stringify(assessment.findings);
    this.clusters.set(cluster, assessment);
    // A deployment's view includes the platform findings that affect it.
    for (const subject of isNews ? new Set([...this.viewers].map((viewer) => viewer.subject)) : []) {
      const view = this.entries.get(subject)?.view;
      if (view?.cluster === cluster) await this.sendDeployment(view, this.viewersOf(subject), false);
    }
  }

  /** Sends the status when it says something new, and otherwise often enough to prove that the stream lives. */
  postStatus(): void {
    const status = this.status();
    const { now: _, sources, ...rest } = status;
    const gist = JSON.stringify([rest, sources.map(({ state }) => state)]);
    if (gist === this.statusSent.gist && Date.now() - this.statusSent.at < STATUS_EVERY_MS) return;
    this.statusSent = { at: Date.now(), gist };
    for (const viewer of this.viewers) viewer.send({ type: 'status', data: status });
  }

  subscribe(subject: StreamSubject, send: (event: StreamEvent) => void, onShutdown: () => void): () => void {
    const viewer = { subject: typeof subject === 'string' ? subject : refKey(subject), send, onShutdown };
    this.viewers.add(viewer);
    send({ type: 'status', data: this.status() });
    if (subject === 'fleet') send({ type: 'fleet', data: this.fleet() });
    else if (subject !== 'status') void this.sendDeployment(subject, [viewer], true);
    return () => void this.viewers.delete(viewer);
  }

  close(): void {
    for (const viewer of this.viewers) viewer.onShutdown();
    this.viewers.clear();
  }

  private viewersOf(subject: string): Viewer[] {
    return [...this.viewers].filter((viewer) => viewer.subject === subject);
  }

  private tell(subject: string, event: StreamEvent): void {
    for (const viewer of this.viewersOf(subject)) viewer.send(event);
  }

  private async sendDeployment(ref: DeploymentRef, viewers: Viewer[], withTimeline: boolean): Promise<void> {
    if (viewers.length === 0) return;
    // Verdicts go on without history, and the status says so.
    const timeline = withTimeline ? await this.timeline(ref).catch(() => null) : null;
    const view = this.deployment(ref);
    for (const viewer of viewers.filter((each) => this.viewers.has(each))) {
      if (view) viewer.send({ type: 'deployment', data: view });
      if (timeline) viewer.send({ type: 'timeline', data: timeline });
    }
  }
}
