import { homedir } from 'node:os';
import { join } from 'node:path';
import type { Logger } from 'pino';
import { findTargets, type Target } from '../kubernetes/kubeconfig';
import type { RunningMonitor } from '../monitor/assemble';
import type { Feed } from '../monitor/feed';
import { packageFolder } from '../package-folder';
import type { Recorder } from '../recording/recorder';
import { StartupError } from '../startup-error';
import type { Config } from './config';
import { checkAddresses } from './load-config';

/** What the dashboard shows. */
export type Subject = { targets: Target[] } | { recording: string; demo: boolean };

const demo: Subject = { recording: join(packageFolder, 'server', 'recording', 'demo.jsonl'), demo: true };

/** The demo stands in only when nothing at all names a cluster: a broken kubeconfig throws. */
export function chooseSubject(config: Config): Subject {
  if (config.replay) return { recording: config.replay, demo: false };
  if (config.demo) return demo;
  const targets = findTargets(config, { env: process.env, home: homedir() });
  if (targets) {
    checkAddresses(
      config.temporal.addresses,
      targets.map(({ name }) => name),
    );
    return { targets };
  }
  if (process.env.KUBERNETES_SERVICE_HOST) {
    throw new StartupError(
      'This pod has no service account token. Set automountServiceAccountToken, or pass --kubeconfig.',
    );
  }
  if (config.record)
    throw new StartupError('There is no kubeconfig, so there is nothing to record. Name one with --kubeconfig.');
  return demo;
}

/** The clients are slow to load, so this comes after all that can stop the start. */
async function loadFeeds(
  config: Config,
  recorder: Recorder | null,
  log: Logger,
): Promise<(targets: Target[]) => Feed[]> {
  const { WatchedCluster } = await import('../kubernetes/watched-cluster');
  const { withEvents } = await import('../kubernetes/events/emit');
  const { liveFeeds } = await import('../monitor/live-feeds');
  return (targets) => {
    const clusters = targets.map((target) => new WatchedCluster(target, config.namespaces));
    return liveFeeds(clusters, config, log).map((plain, index) => {
      const { api } = clusters[index] as (typeof clusters)[number];
      const feed = withEvents(plain, api, config, log);
      return recorder?.tap(feed) ?? feed;
    });
  };
}

async function watchAlone(
  targets: Target[],
  config: Config,
  recorder: Recorder | null,
  log: Logger,
): Promise<RunningMonitor> {
  const { startMonitor } = await import('../monitor/start');
  const { openSqlite } = await import('../store/sqlite');
  const database = await openSqlite(config.dataDir);
  const newFeeds = await loadFeeds(config, recorder, log);
  const { dashboard, stop } = await startMonitor(newFeeds(targets), database.db, config, log);
  log.info(`Keeping history in ${config.dataDir}`);
  return { dashboard, stop: () => stop().then(database.close) };
}

async function watchAsReplica(
  targets: Target[],
  databaseUrl: string,
  config: Config,
  recorder: Recorder | null,
  log: Logger,
): Promise<RunningMonitor> {
  const { Address } = await import('../store/postgres/address');
  const address = new Address(databaseUrl);
  const { identityOf } = await import('../monitor/replicas/identity');
  const { startReplica } = await import('../monitor/replicas/start');
  // Now, so that a takeover does not wait for it.
  const newFeeds = await loadFeeds(config, recorder, log);
  const candidates = targets.map((target, index) => ({
    cluster: target.name,
    identity: identityOf(target),
    // A feed must know that it is one of several, and does nothing until it is started.
    newFeed: () => newFeeds(targets)[index] as Feed,
  }));
  const replica = await startReplica(candidates, address, config, log);
  log.info(`Keeping history in PostgreSQL at ${address.name}`);
  return replica;
}

async function watch(targets: Target[], config: Config, log: Logger): Promise<RunningMonitor> {
  const { Recorder } = await import('../recording/recorder');
  const names = targets.map(({ name }) => name);
  const recorder = config.record ? new Recorder(config.record, names, config.settings, log) : null;
  const monitor = await (config.databaseUrl
    ? watchAsReplica(targets, config.databaseUrl, config, recorder, log)
    : watchAlone(targets, config, recorder, log));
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

export async function startSubject(subject: Subject, config: Config, log: Logger): Promise<RunningMonitor> {
  if ('targets' in subject) return watch(subject.targets, config, log);
  const { startReplay } = await import('../recording/replay');
  const replay = await startReplay(subject.recording, subject.demo, config, log);
  log.info(
    subject.demo
      ? 'Playing the demo, a recording. To watch a real cluster, pass --kubeconfig FILE'
      : `Showing the recording ${subject.recording}`,
  );
  return replay;
}
