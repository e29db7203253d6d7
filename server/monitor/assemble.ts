import type { Dashboard } from '@/lib/api/dashboard';
import { type Scope, wholeScope } from '@/lib/api/scope';
import { refKey } from '@/lib/observation/ref';
import type { StatusView } from '@/lib/views';
import { buildsOf } from '@/lib/views/builds';
import type { Db } from '../store/schema';
import { ActivityReader } from './activity-reader';
import { Archive } from './archive';
import { Monitor, type MonitorOptions } from './monitor';
import { localStore, type MonitorStore } from './monitor-store';
import { Overviews } from './overviews';
import { ViewCache } from './view-cache';

export interface RunningMonitor {
  dashboard: Dashboard;
  /** For what is kept beside the history. */
  db: Db;
  stop(): Promise<void>;
}

export function dashboardOf(
  views: ViewCache,
  archive: Archive,
  clusters: () => string[],
  publicUrl: string | null,
): Dashboard {
  const labelled = <T extends { status: StatusView }>(past: T | null): T | null =>
    past && { ...past, status: { ...past.status, recording: views.recording } };
  const activity = new ActivityReader(archive, views, clusters);
  const clustersIn = (scope?: Scope): string[] => clusters().filter((cluster) => scope?.seesPartOf(cluster) ?? true);
  const dashboard: Dashboard = {
    publicUrl,
    status: () => views.status(),
    fleet: () => views.fleet(),
    deployment: async (ref) => views.deployment(ref),
    verdict: (ref) => views.verdict(ref),
    timeline: (ref) => views.timeline(ref),
    async fleetAt(at, scope) {
      const now = Date.parse(views.status().now);
      const past = labelled(await archive.fleet(clustersIn(scope), views.fleet().deployments, at, now));
      if (!past || !scope || scope.seesEverything) return past;
      const deployments = past.fleet.deployments.filter(({ cluster, namespace }) => scope.sees(cluster, namespace));
      return { ...past, fleet: { deployments } };
    },
    statusAt: async (at, scope) => labelled(await archive.fleet(clustersIn(scope), [], at))?.status ?? null,
    overview: (query, at, scope = wholeScope()) => overviews.get(query, at, scope),
    followOverview: (query, send, onFault, scope = wholeScope()) => overviews.follow(query, send, onFault, scope),
    deploymentAt: async (ref, at) => labelled(await archive.deployment(ref, at)),
    historyStart: (ref, scope) => archive.start(ref ? [refKey(ref)] : clustersIn(scope)),
    async samples(ref, from, to) {
      const view = views.verdict(ref);
      return view && archive.samples(ref, buildsOf(view), from, to);
    },
    activity: (query, scope) => activity.page(query, scope),
    subscribe: (subject, send) => views.subscribe(subject, send),
  };
  const overviews = new Overviews(dashboard);
  return dashboard;
}

/** The parts that a live cluster and a recording share. The caller starts the monitor and runs its passes. */
export function assemble(
  options: Omit<MonitorOptions, 'views' | 'store'> & { db: Db; publicUrl: string | null; store?: MonitorStore },
): {
  monitor: Monitor;
  views: ViewCache;
  dashboard: Dashboard;
} {
  const { db, feeds, settings, now, publicUrl, store = localStore(db) } = options;
  const archive = new Archive(db, () => now() - settings.retentionMs);
  const views = new ViewCache((ref) => archive.timeline(ref), now);
  const dashboard = dashboardOf(views, archive, () => feeds.map(({ cluster }) => cluster), publicUrl);
  return { monitor: new Monitor({ ...options, views, store }), views, dashboard };
}
