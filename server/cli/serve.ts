import { homedir } from 'node:os';
import type { Logger } from 'pino';
import { SECOND } from '@/lib/time';
import { listen } from '../http/server';
import { findTargets } from '../kubernetes/kubeconfig';
import { provideDashboard } from '../monitor/accessor';
import { StartupError } from '../startup-error';
import { checkAddresses, loadConfig } from './load-config';
import { createLog } from './log';
import type { Layer } from './options';

const STOP_DEADLINE_MS = 10 * SECOND;

/** Next logs these and lives on, which would leave a dead monitor behind a live page. */
function exitOnCrash(log: Logger): void {
  const crash = (err: unknown): void => {
    log.fatal({ err }, 'Rollcall met a fault of its own and is stopping');
    process.exit(1);
  };
  process.on('uncaughtException', crash).on('unhandledRejection', crash);
}

function exitOnSignal(log: Logger, stop: () => Promise<void>): void {
  let stopping = false;
  for (const signal of ['SIGTERM', 'SIGINT']) {
    process.on(signal, () => {
      // Under npm, one Ctrl-C arrives twice.
      if (stopping) return;
      stopping = true;
      log.info('Stopping');
      setTimeout(() => {
        log.error('Could not stop cleanly in time');
        process.exit(1);
      }, STOP_DEADLINE_MS);
      void stop().then(() => process.exit(0));
    });
  }
}

/** What can be wrong is checked cheapest first, and history is opened only once the port is ours. */
export async function serve(flags: Layer, variables: Layer): Promise<void> {
  const config = loadConfig(flags, variables);
  const targets = findTargets(config, { env: process.env, home: homedir() });
  if (!targets) {
    throw new StartupError('There is no kubeconfig, and this is not a pod. Name one with --kubeconfig or KUBECONFIG.');
  }
  checkAddresses(
    config.temporal.addresses,
    targets.map(({ name }) => name),
  );
  const log = createLog();
  const server = await listen(config, log);
  exitOnCrash(log);

  const { WatchedCluster } = await import('../kubernetes/watched-cluster');
  const { startMonitor } = await import('../monitor/start');
  const { liveFeeds } = await import('../monitor/live-feeds');
  const clusters = targets.map((target) => new WatchedCluster(target, config.namespaces));
  const monitor = await startMonitor(liveFeeds(clusters, config, log), config, log);
  provideDashboard(monitor.dashboard);
  exitOnSignal(log, () => server.close(() => monitor.stop()));

  const { preparePages } = await import('../http/pages');
  server.serve(await preparePages(config.host, server.port));
  for (const { name, server } of targets) log.info(`Watching ${name} at ${server}`);
  log.info(`Keeping history in ${config.dataDir}`);
  log.info(`Rollcall is ready at ${server.url}`);
}
