import type { Logger } from 'pino';
import { isWebUrl } from '@/lib/links/urls';
import type { Config } from '../config/config';
import { withEvents } from '../feeds/emit-events';
import { liveFeedMaker } from '../feeds/live';
import { linkBaseOf } from '../http/site';
import type { Target } from '../kubernetes/kubeconfig';
import { WatchedCluster } from '../kubernetes/watched-cluster';
import type { RunningMonitor } from '../monitor/assemble';
import type { Feed } from '../monitor/feed';
import { startMonitor } from '../monitor/start';
import { Notifier, type Notify } from '../notify/notifier';
import { Recorder } from '../recording/recorder';
import { identityOf } from '../replicas/identity';
import { startReplica } from '../replicas/start';
import { Address } from '../store/postgres/address';
import { openSqlite } from '../store/sqlite';

type NewFeed = (target: Target) => Feed;

function notifyOf(config: Config): Notify {
  return { webhooks: config.notify, linkBase: linkBaseOf(config) };
}

async function watchAlone(targets: Target[], newFeed: NewFeed, config: Config, log: Logger): Promise<RunningMonitor> {
  const { db, close } = await openSqlite(config.dataDir);
  const { dashboard, views, stop } = await startMonitor(targets.map(newFeed), db, config, log);
  const shared = { ...notifyOf(config), views, db: () => db, isShared: false, settings: config.settings, log };
  const notifiers = targets.map(({ name }) => new Notifier({ ...shared, cluster: name }).start());
  log.info(`Keeping history in ${config.dataDir}`);
  return { dashboard, db, stop: () => Promise.all([stop(), ...notifiers.map((each) => each.stop())]).then(close) };
}

async function watchAsReplica(
  targets: Target[],
  newFeed: NewFeed,
  databaseUrl: string,
  config: Config,
  log: Logger,
): Promise<RunningMonitor> {
  const address = new Address(databaseUrl);
  const candidates = targets.map((target) => ({
    cluster: target.name,
    identity: identityOf(target),
    newFeed: () => newFeed(target),
  }));
  const replica = await startReplica(candidates, address, { ...config, notify: notifyOf(config) }, log);
  log.info(`Keeping history in PostgreSQL at ${address.name}`);
  return replica;
}

/** Starts monitoring real clusters, over the history that the settings name. */
export async function watch(targets: Target[], config: Config, log: Logger): Promise<RunningMonitor> {
  const names = targets.map(({ name }) => name);
  const recorder = config.record ? new Recorder(config.record, names, config.settings, log) : null;
  const liveFeed = liveFeedMaker(config, targets.length, log);
  const newFeed: NewFeed = (target) => {
    const cluster = new WatchedCluster(target, config.namespaces, config.ownerLabels);
    const feed = withEvents(liveFeed(cluster), cluster.api, config, log);
    return recorder?.tap(feed) ?? feed;
  };
  const monitor = await (config.databaseUrl
    ? watchAsReplica(targets, newFeed, config.databaseUrl, config, log)
    : watchAlone(targets, newFeed, config, log));
  for (const { name, server } of targets) log.info(`Watching ${name} at ${server}`);
  if (config.notify.length > 0 && !config.publicUrl) {
    const base = linkBaseOf(config);
    log.warn(`Chat messages will ${isWebUrl(base) ? `link to ${base}` : 'hold a path, not a link'}. Set --public-url`);
  }
  if (config.record) log.info(`Recording to ${config.record}`);
  return {
    ...monitor,
    async stop() {
      await monitor.stop();
      recorder?.close();
    },
  };
}
