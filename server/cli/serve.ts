import { format } from 'node:util';
import type { Logger } from 'pino';
import { SECOND } from '@/lib/format/time';
import { createGate } from '../auth/gate';
import { SignOuts } from '../auth/sign-outs';
import type { Config } from '../config/config';
import { preparePages } from '../http/pages';
import { listen } from '../http/server';
import { readSite } from '../http/site';
import { withMetrics } from '../metrics/exporter';
import { packageFolder } from '../package-folder';
import { createLog } from './log';
import { chooseSubject, startSubject } from './subject';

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
export async function serve(config: Config): Promise<void> {
  const log = createLog(config);
  const site = readSite(config, packageFolder, process.env.ROLLCALL_BASE_PATH, (message) => log.warn(message));
  const subject = chooseSubject(config);
  const signOuts = new SignOuts(log);
  const server = await listen(site, createGate(site, signOuts, log), log);
  exitOnCrash(log);

  const monitor = await startSubject(subject, { ...config, port: server.port }, log);
  if (config.auth.mode === 'oidc') signOuts.start({ db: monitor.db, isShared: config.databaseUrl !== null });
  exitOnSignal(log, async () => {
    await server.close();
    signOuts.stop();
    await monitor.stop();
  });

  // Next prints remarks there, which would be lines of text among those of JSON.
  console.log = (...parts: unknown[]): void => log.debug(format(...parts));
  const pages = await preparePages(site, server.port);
  server.serve({ ...pages, handle: withMetrics(pages.handle) }, monitor.dashboard);
  log.info(`Rollcall is ready at ${server.url}`);
}
