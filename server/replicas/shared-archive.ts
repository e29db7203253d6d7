import type { Revision } from '@/lib/history/event';
import { type ClusterMoment, type DeploymentMoment, eventsAt, toMoment } from '@/lib/history/moments';
import { resumeAfterStop } from '@/lib/history/record';
import { measure, type TimedMeasures } from '@/lib/history/samples';
import { type DeploymentRef, parseRefKey, refKey } from '@/lib/observation/ref';
import { emptyMemory } from '@/lib/scene/memory';
import type { VersionView } from '@/lib/views';
import { Archive } from '../monitor/archive';
import type { Wanted } from '../monitor/frozen-fleets';
import type { Db } from '../store/schema';
import type { RemoteCluster } from './remote-cluster';

export interface Clusters {
  find(cluster: string): RemoteCluster | undefined;
  /** What is stored under this name is another cluster's. */
  isNamesake(cluster: string): boolean;
}

/** A monitor records its silence only when it comes back. Until then, the silence is laid over what it stored. */
export class SharedArchive extends Archive {
  constructor(
    db: Db,
    cutoff: () => number,
    private readonly clusters: Clusters,
  ) {
    super(db, cutoff);
  }

  override holds(cluster: string): boolean {
    return !this.clusters.isNamesake(cluster);
  }

  override silentSince(cluster: string): number | null {
    return this.clusters.find(cluster)?.silence?.sinceAt ?? null;
  }

  override start(subjects: string[]): Promise<number | null> {
    return super.start(subjects.filter((subject) => !this.clusters.isNamesake(parseRefKey(subject).cluster)));
  }

  protected override async revisions(ref: DeploymentRef): Promise<Revision[]> {
    if (this.clusters.isNamesake(ref.cluster)) throw new Error(`The stored history is another cluster's`);
    const stored = await super.revisions(ref);
    const remote = this.clusters.find(ref.cluster);
    if (!remote?.silence || remote.silentView(refKey(ref))?.deletedAt !== null) return stored;
    if (eventsAt(stored, Infinity).some(({ kind, until }) => kind === 'not-watching' && until === null)) return stored;
    const { sinceAt } = remote.silence;
    return [...stored, ...resumeAfterStop(emptyMemory, sinceAt).events.map((gap) => ({ ...gap, recordedAt: sinceAt }))];
  }

  protected override async clusterMoment(cluster: string, at: number): Promise<ClusterMoment | null> {
    if (this.clusters.isNamesake(cluster)) return null;
    const silent = this.silentAt(cluster, at)?.silentAssessment();
    return silent ? { ...silent, listing: 'unwatched' } : super.clusterMoment(cluster, at);
  }

  protected override partsAt(refs: DeploymentRef[], at: number): ReturnType<Wanted['parts']> {
    const ours = refs.filter(({ cluster }) => !this.clusters.isNamesake(cluster));
    const watched = ours.filter(({ cluster }) => !this.silentAt(cluster, at));
    const silent = ours.flatMap((ref) => this.silentAt(ref.cluster, at)?.silentView(refKey(ref)) ?? []);
    return { stored: watched, overlaid: silent.map(toMoment) };
  }

  protected override async versionMoments(
    ref: DeploymentRef,
    moment: DeploymentMoment,
    at: number,
  ): Promise<VersionView[]> {
    const remote = this.silentAt(ref.cluster, at);
    if (!remote) return super.versionMoments(ref, moment, at);
    const view = remote.silentView(refKey(ref));
    return view ? remote.shelved(refKey(ref)).complete(view).versions : [];
  }

  protected override async measures(
    ref: DeploymentRef,
    build: string,
    from: number,
    to: number,
  ): Promise<TimedMeasures[]> {
    if (this.clusters.isNamesake(ref.cluster)) return [];
    const stored = await super.measures(ref, build, from, to);
    const remote = this.clusters.find(ref.cluster);
    const version = remote?.silentView(refKey(ref))?.versions.find(({ buildId }) => buildId === build);
    if (!remote?.silence || !version || remote.silence.sinceAt > to) return stored;
    const at = Math.max(from, remote.silence.sinceAt);
    return [...stored.filter((sample) => sample.at < at), { at, measures: measure(version, true) }];
  }

  /** The cluster, if its monitor is silent now and already was at `at`. */
  private silentAt(cluster: string, at: number): RemoteCluster | null {
    const remote = this.clusters.find(cluster);
    return remote?.silence && at >= remote.silence.sinceAt ? remote : null;
  }
}
