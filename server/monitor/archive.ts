import type { Dashboard } from '@/lib/api/dashboard';
import { assess } from '@/lib/assess';
import { joinClusters } from '@/lib/assess/cluster';
import { iso } from '@/lib/format/time';
import type { Revision } from '@/lib/history/event';
import {
  type ClusterMoment,
  type DeploymentMoment,
  eventsAt,
  toSummary,
  toView,
  withMoments,
} from '@/lib/history/moments';
import { toTimeline } from '@/lib/history/record';
import { type TimedMeasures, thin } from '@/lib/history/samples';
import { type DeploymentRef, parseRefKey, refKey } from '@/lib/observation/ref';
import { unseen } from '@/lib/observation/unseen';
import { summarise, worstFirst } from '@/lib/present/summary';
import { defaultSettings } from '@/lib/settings/settings';
import type { DeploymentSummary, Samples, StatusView, Timeline, VersionView } from '@/lib/views';
import { clusterMomentSchema, deploymentMomentSchema, versionMomentSchema } from '../store/parse';
import {
  DamagedMoment,
  intact,
  readFirstMomentAt,
  readMoment,
  readMoments,
  readRevisions,
  readSamples,
} from '../store/reads';
import type { Db } from '../store/schema';
import { withPlatformFindings } from './platform-findings';

const CHART_BUCKETS = 200;

/** Left out, it would look as if the deployment had not existed. */
function unreadable(ref: DeploymentRef, at: number): DeploymentSummary {
  const { view } = assess(unseen(ref, 'loading'), null, defaultSettings, at);
  const blind = 'Its stored view is damaged';
  return { ...summarise(view), health: 'unknown', verdict: `${blind}.`, blind, findings: [] };
}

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
  constructor(
    readonly db: Db,
    /** Before this, history is deleted or about to be. */
    readonly cutoff: () => number,
  ) {}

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

  async fleet(clusters: string[], refs: DeploymentRef[], at: number): ReturnType<Dashboard['fleetAt']> {
    const status = await this.status(clusters, at);
    if (!status) return null;
    return { status, fleet: { deployments: await this.summaries(refs, at) } };
  }

  async deployment(ref: DeploymentRef, at: number): ReturnType<Dashboard['deploymentAt']> {
    const status = await this.status([ref.cluster], at);
    const [moment] = intact(await this.deploymentMoments([ref], at));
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

  protected deploymentMoments(refs: DeploymentRef[], at: number): Promise<(DeploymentMoment | DamagedMoment)[]> {
    const wanted = refs.map((ref) => ({ subject: refKey(ref), build: '' }));
    return readMoments(this.db, wanted, at, deploymentMomentSchema);
  }

  protected async versionMoments(ref: DeploymentRef, moment: DeploymentMoment, at: number): Promise<VersionView[]> {
    const wanted = moment.builds.map((build) => ({ subject: refKey(ref), build }));
    return intact(await readMoments(this.db, wanted, at, versionMomentSchema(moment)));
  }

  protected measures(ref: DeploymentRef, build: string, from: number, to: number): Promise<TimedMeasures[]> {
    return readSamples(this.db, refKey(ref), build, from, to);
  }

  private async summaries(refs: DeploymentRef[], at: number): Promise<DeploymentSummary[]> {
    return (await this.deploymentMoments(refs, at))
      .map((moment) =>
        moment instanceof DamagedMoment ? unreadable(parseRefKey(moment.subject), at) : toSummary(moment),
      )
      .sort(worstFirst);
  }

  private async status(clusters: string[], at: number): Promise<StatusView | null> {
    const stored = await Promise.all(clusters.map((cluster) => this.clusterMoment(cluster, at)));
    const moments = stored.filter((moment) => moment !== null);
    if (moments.length === 0 || at < this.cutoff()) return null;
    return { now: iso(at), ...joinClusters(moments), historyProblem: null };
  }
}
