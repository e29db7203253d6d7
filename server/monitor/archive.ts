import type { Dashboard } from '@/lib/api/dashboard';
import { joinClusters } from '@/lib/assess/cluster';
import { iso } from '@/lib/format/time';
import type { Revision } from '@/lib/history/event';
import { type ClusterMoment, type DeploymentMoment, eventsAt, toView, withMoments } from '@/lib/history/moments';
import { toTimeline } from '@/lib/history/record';
import { type TimedMeasures, thin } from '@/lib/history/samples';
import { type DeploymentRef, refKey } from '@/lib/observation/ref';
import type { Samples, StatusView, Timeline, VersionView } from '@/lib/views';
import { clusterMomentSchema, deploymentMomentSchema, versionMomentSchema } from '../store/parse';
import { readFirstMomentAt, readMoment, readMoments, readRevisions, readSamples } from '../store/reads';
import type { Db } from '../store/schema';
import { FrozenFleets, type Wanted } from './frozen-fleets';
import { withPlatformFindings } from './platform-findings';

const CHART_BUCKETS = 200;

/** No more than a chart can draw. The first stays, because it says what held at the chart's left edge. */
function drawable(samples: TimedMeasures[], spanMs: number): TimedMeasures[] {
  if (samples.length <= CHART_BUCKETS) return samples;
  return [...new Set([...samples.slice(0, 1), ...thin(samples, spanMs / CHART_BUCKETS)])];
}

function isMeasured({ measures }: TimedMeasures): boolean {
  return measures.trafficPercentage !== null || measures.queues.length > 0;
}

/** The past, as it was stored. Nothing here judges again. */
export class Archive {
  private readonly fleets: FrozenFleets;

  constructor(
    readonly db: Db,
    /** Before this, history is deleted or about to be. */
    readonly cutoff: () => number,
  ) {
    this.fleets = new FrozenFleets(db);
  }

  /** Whether what is stored under that name is this cluster's. */
  holds(_cluster: string): boolean {
    return true;
  }

  /** Since when nobody has watched a cluster, where that is not on record yet. */
  silentSince(_cluster: string): number | null {
    return null;
  }

  async start(subjects: string[]): Promise<number | null> {
    const firsts = await Promise.all(subjects.map((subject) => readFirstMomentAt(this.db, subject)));
    const known = firsts.filter((at) => at !== null);
    return known.length > 0 ? Math.max(Math.min(...known), this.cutoff()) : null;
  }

  async timeline(ref: DeploymentRef, at = Infinity): Promise<Timeline> {
    const events = eventsAt(await this.revisions(ref), at);
    const start = await this.start([refKey(ref)]);
    const startsAt = start === null ? null : iso(start);
    return { events: withMoments(toTimeline(events, startsAt), start), ...(startsAt && { startsAt }) };
  }

  /** `refs` are none, or the whole fleet: its summaries are shared among all who ask for the instant. */
  async fleet(clusters: string[], refs: DeploymentRef[], at: number, now = at): ReturnType<Dashboard['fleetAt']> {
    const moments = await this.clusterMoments(clusters, at);
    const status = this.status(moments, at);
    if (!status || refs.length === 0) return status && { status, fleet: { deployments: [] } };
    // A stretch in which nobody watched is recorded only afterwards, and replaces what seemed to hold.
    const unwatched = [...moments].flatMap(([cluster, { listing }]) => (listing === 'unwatched' ? cluster : []));
    const key = JSON.stringify([at, refs.length, unwatched]);
    return { status, fleet: await this.fleets.get(key, { at, now, parts: () => this.partsAt(refs, at) }) };
  }

  async deployment(ref: DeploymentRef, at: number): ReturnType<Dashboard['deploymentAt']> {
    const status = this.status(await this.clusterMoments([ref.cluster], at), at);
    const { stored, overlaid } = this.partsAt([ref], at);
    const wanted = stored.map((each) => ({ subject: refKey(each), build: '' }));
    const [moment] = [...overlaid, ...(await readMoments(this.db, wanted, at, deploymentMomentSchema))];
    if (!status || !moment) return null;
    const versions = await this.versionMoments(ref, moment, at);
    const view = toView(moment, new Map(versions.map((version) => [version.buildId, version])));
    const deployment = withPlatformFindings(view, status.findings);
    return { status, deployment, timeline: await this.timeline(ref, at) };
  }

  async samples(ref: DeploymentRef, builds: string[], from: number, to: number): Promise<Samples> {
    const start = Math.max(from, this.cutoff());
    const versions: Samples['versions'] = [];
    for (const buildId of start <= to ? builds : []) {
      const drawn = drawable(await this.measures(ref, buildId, start, to), to - start);
      if (drawn.some(isMeasured))
        versions.push({ buildId, samples: drawn.map(({ at, measures }) => ({ at: iso(at), ...measures })) });
    }
    return { from: iso(from), to: iso(to), versions };
  }

  protected revisions(ref: DeploymentRef): Promise<Revision[]> {
    return readRevisions(this.db, refKey(ref));
  }

  protected clusterMoment(cluster: string, at: number): Promise<ClusterMoment | null> {
    return readMoment(this.db, cluster, '', at, clusterMomentSchema);
  }

  protected partsAt(refs: DeploymentRef[], _at: number): ReturnType<Wanted['parts']> {
    return { stored: refs, overlaid: [] };
  }

  protected versionMoments(ref: DeploymentRef, moment: DeploymentMoment, at: number): Promise<VersionView[]> {
    const wanted = moment.builds.map((build) => ({ subject: refKey(ref), build }));
    return readMoments(this.db, wanted, at, versionMomentSchema(moment));
  }

  protected measures(ref: DeploymentRef, build: string, from: number, to: number): Promise<TimedMeasures[]> {
    return readSamples(this.db, refKey(ref), build, from, to);
  }

  private async clusterMoments(clusters: string[], at: number): Promise<Map<string, ClusterMoment>> {
    const stored = await Promise.all(clusters.map(async (name) => [name, await this.clusterMoment(name, at)] as const));
    return new Map(stored.flatMap(([name, moment]) => (moment ? [[name, moment]] : [])));
  }

  private status(moments: Map<string, ClusterMoment>, at: number): StatusView | null {
    if (moments.size === 0 || at < this.cutoff()) return null;
    return { now: iso(at), ...joinClusters([...moments.values()]), historyProblem: null };
  }
}
