import { assessCluster } from '@/lib/assess/cluster';
import { suggest } from '@/lib/format/nearest';
import type { Observation } from '@/lib/observation';
import { type DeploymentRef, refKey } from '@/lib/observation/ref';
import type { Settings } from '@/lib/settings/settings';
import { type DeploymentSnapshot, type FleetSnapshot, type Named, nextSnapshot } from '@/lib/terminal/snapshot';
import type { Config } from '../config/config';
import { liveFeeds } from '../feeds/live';
import { WatchedCluster } from '../kubernetes/watched-cluster';
import type { Feed } from '../monitor/feed';
import { startMonitor } from '../monitor/start';
import { StartupError, UsageError } from '../startup-error';
import { openSqlite } from '../store/sqlite';
import { createLog } from './log';
import type { VerdictSource } from './settle';
import { chooseSubject } from './subject';

const LOOK_EVERY_MS = 200;

/** Follows only the named deployment, which spares Temporal, and keeps each verdict with its facts. */
function tap(feed: Feed, named: Named | null, settings: Settings, deployments: Map<string, DeploymentSnapshot>): Feed {
  const observations = new Map<string, Observation>();
  const isNamed = ({ namespace, name }: DeploymentRef): boolean =>
    named === null || (namespace === named.namespace && name === named.name);
  return {
    ...feed,
    start: (onChange) => feed.start((ref) => isNamed(ref) && onChange(ref)),
    observe(ref) {
      const observation = feed.observe(ref);
      observations.set(refKey(ref), observation);
      return observation;
    },
    announce(assessment) {
      const key = refKey(assessment.view);
      const observation = observations.get(key);
      if (observation) deployments.set(key, nextSnapshot(deployments.get(key), assessment, observation, settings));
    },
  };
}

/** Starts the dashboard's own monitor over a store in memory. It runs until the process ends. */
export async function startOneShot(config: Config, named: Named | null): Promise<VerdictSource> {
  const subject = chooseSubject(config);
  if (!('targets' in subject)) throw new StartupError('There is no kubeconfig. Name one with --kubeconfig.');
  const names = subject.targets.map(({ name }) => name);
  if (named?.cluster && !names.includes(named.cluster)) {
    throw new UsageError(`"${named.cluster}" is not a cluster that we watch. ${suggest(named.cluster, names)}`);
  }
  const log = createLog(config, process.stderr);
  const namespaces = named ? [named.namespace] : config.namespaces;
  const clusters = subject.targets.map((target) => new WatchedCluster(target, namespaces, config.ownerLabels));
  const deployments = new Map<string, DeploymentSnapshot>();
  // Every cluster goes in, because their number decides whether a cluster-local address may be dialled.
  const feeds = liveFeeds(clusters, config, log)
    .filter(({ cluster }) => cluster === (named?.cluster ?? cluster))
    .map((feed) => tap(feed, named, config.settings, deployments));
  const { db } = await openSqlite(null);
  const { dashboard } = await startMonitor(feeds, db, config, log);
  const impatient = { ...config.settings, holdTimeMs: 0 };
  const startedAt = Date.now();
  const look = async (): Promise<FleetSnapshot> => {
    const now = Date.now();
    const observed = feeds.map((feed) => feed.observeCluster());
    const suspected = observed.flatMap((cluster) => assessCluster(cluster, [], impatient, now).findings);
    const status = dashboard.status();
    return { startedAt, now, status, deployments: [...deployments.values()], clusters: observed, suspected };
  };
  return { look, everyMs: LOOK_EVERY_MS };
}
