import type { Kysely } from 'kysely';
import { emptyMemory } from '@/lib/assess/memory';
import type { Revision } from '@/lib/history/event';
import { eventsAt, toMoment } from '@/lib/history/moments';
import { resumeAfterStop } from '@/lib/history/record';
import { measure, type TimedMeasures } from '@/lib/history/samples';
import { type DeploymentRef, parseRefKey, refKey } from '@/lib/ref';
import type { Tables } from '../../store/schema';
import { Archive } from '../archive';
import type { RemoteCluster } from './remote-cluster';

export interface Clusters {
  find(cluster: string): RemoteCluster | undefined;
  /** What is stored under this name is another cluster's. */
  isNamesake(cluster: string): boolean;
}

/** A monitor records its silence only when it comes back. Until then, the silence is laid over what it stored. */
export class SharedArchive extends Archive {
  constructor(
    db: Kysely<Tables>,
    cutoff: () => number,
    private readonly clusters: Clusters,
  ) {
    super(db, cutoff);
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

  protected override async moment<T>(subject: string, build: string, at: number): Promise<T | null> {
    const { cluster } = parseRefKey(subject);
    if (this.clusters.isNamesake(cluster)) return null;
    const remote = this.clusters.find(cluster);
    if (!remote?.silence || at < remote.silence.sinceAt) return super.moment<T>(subject, build, at);
    if (subject === cluster) return { ...remote.silentAssessment(), listing: 'unwatched' } as T;
    const view = remote.silentView(subject);
    if (!view) return null;
    return (
      build === '' ? toMoment(view) : (view.versions.find(({ buildId }) => buildId === build) ?? null)
    ) as T | null;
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
}
