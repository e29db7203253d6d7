import type { Logger } from 'pino';
import type { Config } from '../config/config';
import type { Target } from '../kubernetes/kubeconfig';
import type { RunningMonitor } from '../monitor/assemble';
import type { Feed } from '../monitor/feed';
import type { Recorder } from '../recording/recorder';

type LoadFeedMaker = () => Promise<(target: Target) => Feed>;

/** The clients are slow to load, so this comes after all that can stop the start. */
async function loadFeedMaker(
  config: Config,
  clusterCount: number,
  recorder: Recorder | null,
  log: Logger,
): ReturnType<LoadFeedMaker> {
  const { WatchedCluster } = await import('../kubernetes/watched-cluster');
  const { withEvents } = await import('../feeds/emit-events');
  const { liveFeedMaker } = await import('../feeds/live');
  const liveFeed = liveFeedMaker(config, clusterCount, log);
  return (target) => {
    const cluster = new WatchedCluster(target, config.namespaces);
    const feed = withEvents(liveFeed(cluster), cluster.api, config, log);
    return recorder?.tap(feed) ?? feed;
  };
}

async function watchAlone(
  targets: Target[],
  load: LoadFeedMaker,
  config: Config,
  log: Logger,
): Promise<RunningMonitor> {
  const { startMonitor } = await import('../monitor/start');
  const { openSqlite } = await import('../store/sqlite');
  const database = await openSqlite(config.dataDir);
  const newFeed = await load();
  const { dashboard, stop } = await startMonitor(targets.map(newFeed), database.db, config, log);
  log.info(`Keeping history in ${config.dataDir}`);
  return { dashboard, stop: () => stop().then(database.close) };
}

async function watchAsReplica(
  targets: Target[],
  load: LoadFeedMaker,
  databaseUrl: string,
  config: Config,
  log: Logger,
): Promise<RunningMonitor> {
  const { Address } = await import('../store/postgres/address');
  const address = new Address(databaseUrl);
  const { identityOf } = await import('../replicas/identity');
  const { startReplica } = await import('../replicas/start');
  // Now, so that a takeover does not wait for it.
  const newFeed = await load();
  const candidates = targets.map((target) => ({
    cluster: target.name,
    identity: identityOf(target),
    newFeed: () => newFeed(target),
  }));
  const replica = await startReplica(candidates, address, config, log);
  log.info(`Keeping history in PostgreSQL at ${address.name}`);
  return replica;
}

/** Starts monitoring real clusters, over the history that the settings name. */
export async function watch(targets: Target[], config: Config, log: Logger): Promise<RunningMonitor> {
  const { Recorder } = await import('../recording/recorder');
  const names = targets.map(({ name }) => name);
  const recorder = config.record ? new Recorder(config.record, names, config.settings, log) : null;
  const load: LoadFeedMaker = () => loadFeedMaker(config, targets.length, recorder, log);
  const monitor = await (config.databaseUrl
    ? watchAsReplica(targets, load, config.databaseUrl, config, log)
    : watchAlone(targets, load, config, log));
  for (const { name, server } of targets) log.info(`Watching ${name} at ${server}`);
  if (config.record) log.info(`Recording to ${config.record}`);
  return {
    dashboard: monitor.dashboard,
    async stop() {
      await monitor.stop();
      recorder?.close();
    },
  };
}
