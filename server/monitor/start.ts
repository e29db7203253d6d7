import type { Kysely } from 'kysely';
import type { Logger } from 'pino';
import { HOUR, SECOND } from '@/lib/time';
import type { Config } from '../cli/config';
import type { Tables } from '../store/schema';
import { assemble, type RunningMonitor } from './assemble';
import type { Feed } from './feed';
import { SUSPENDED_MS, TICK_MS } from './monitor';
import { Repeater } from './repeater';
import { sweep } from './sweeper';

/** Changes that come together, such as a pod's and its Deployment's, are judged together. */
const GATHER_MS = 20;

export async function startMonitor(
  feeds: Feed[],
  db: Kysely<Tables>,
  config: Pick<Config, 'settings' | 'publicUrl'>,
  log: Logger,
): Promise<RunningMonitor> {
  const { settings, publicUrl } = config;
  const { monitor, board, dashboard } = assemble({ feeds, db, settings, log, now: Date.now, publicUrl });
  let lastPassAt = Infinity;
  const passes = new Repeater(async () => {
    if (Date.now() - lastPassAt > SUSPENDED_MS) await monitor.resumeAfterSuspension(lastPassAt);
    lastPassAt = Date.now();
    return (await monitor.pass()) ? 0 : TICK_MS;
  });
  const sweepEveryMs = Math.min(HOUR, Math.max(SECOND, settings.retentionMs / 10));
  const sweeps: Repeater = new Repeater(async () => {
    await sweep({
      db,
      board,
      clusters: feeds.map(({ cluster }) => cluster),
      now: Date.now(),
      retentionMs: settings.retentionMs,
      onForgotten: (ref) => monitor.forget(ref),
      isStopped: () => sweeps.isStopped,
    }).catch((err: unknown) => log.error({ err }, 'Could not delete old history'));
    return sweepEveryMs;
  });
  await monitor.start(() => passes.runWithin(GATHER_MS));
  passes.runWithin(0);
  sweeps.runWithin(Math.min(sweepEveryMs, 60 * SECOND));
  return {
    dashboard,
    async stop() {
      board.close();
      await Promise.all([passes.stop(), sweeps.stop()]);
      await monitor.stop();
    },
  };
}
