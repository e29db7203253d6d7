import type { Logger } from 'pino';
import { messageOf } from '@/lib/format/text';
import { formatDuration, HOUR, MINUTE, SECOND } from '@/lib/format/time';
import type { DeploymentRef } from '@/lib/observation/ref';
import type { Settings } from '@/lib/settings/settings';
import type { Config } from '../config/config';
import { acceptWaiting, untilIdle } from '../event-loop';
import type { Db } from '../store/schema';
import { assemble, type RunningMonitor } from './assemble';
import type { Feed } from './feed';
import { type Monitor, SUSPENDED_MS, TICK_MS } from './monitor';
import { Repeater } from './repeater';
import { sweep } from './sweeper';
import type { ViewCache } from './view-cache';

/** Changes that come together, such as a pod's and its Deployment's, are judged together. */
const GATHER_MS = 20;
/** The longest that new connections can put off a pass. */
const ACCEPT_MS = 25;
/**
 * The longest that watches and Temporal's answers can put off a pass while more wait. They go first, because a deployment
 * that waits takes in all its news with one verdict.
 */
const YIELD_MS = 50;
/** A suspended process uses no CPU. A busy one uses at least this much of a core, even under a tight limit. */
const STALLED_CPU_SHARE = 0.08;

export interface RunOptions {
  monitor: Monitor;
  views: ViewCache;
  settings: Settings;
  log: Logger;
  /** What retention may delete, and through which connection. Null while it may delete nothing. */
  owned(): { db: Db; clusters: string[]; refs: DeploymentRef[] } | null;
}

/** Starts a monitor, and runs its passes and retention. Returns the way to end those. */
export async function runMonitor({ monitor, views, settings, log, owned }: RunOptions): Promise<() => Promise<void>> {
  let last = { at: Infinity, cpu: process.cpuUsage() };
  const passes = new Repeater(async () => {
    await acceptWaiting(ACCEPT_MS);
    const gapMs = Date.now() - last.at;
    if (gapMs > SUSPENDED_MS) {
      const { user, system } = process.cpuUsage(last.cpu);
      const cpuMs = (user + system) / 1000;
      const stalled = cpuMs >= STALLED_CPU_SHARE * gapMs;
      const why = stalled
        ? `was too busy to watch for ${formatDuration(gapMs)}, in which it used ${formatDuration(cpuMs)} of CPU. It may need more CPU`
        : `was suspended for ${formatDuration(gapMs)}, or its clock jumped`;
      log.warn(`Rollcall ${why}. History has a gap there`);
      await monitor.resumeAfterSuspension(last.at, stalled);
    }
    last = { at: Date.now(), cpu: process.cpuUsage() };
    if (!(await monitor.pass())) return TICK_MS;
    await untilIdle(0, YIELD_MS);
    return 0;
  });
  const sweepEveryMs = Math.min(HOUR, Math.max(SECOND, settings.retentionMs / 10));
  const firstSweepMs = Math.min(sweepEveryMs, MINUTE);
  const sweeps: Repeater = new Repeater(async () => {
    const history = owned();
    if (!history) return firstSweepMs;
    await sweep({
      ...history,
      views,
      now: Date.now(),
      retentionMs: settings.retentionMs,
      onForgotten: (ref) => monitor.forget(ref),
      isStopped: () => sweeps.isStopped,
    }).catch((error: unknown) => log.error(`Could not delete old history: ${messageOf(error)}`));
    return sweepEveryMs;
  });
  await monitor.start(() => passes.runWithin(GATHER_MS));
  passes.runWithin(0);
  sweeps.runWithin(firstSweepMs);
  return async () => void (await Promise.all([passes.stop(), sweeps.stop()]));
}

/** On a database that nobody else writes to. */
export async function startMonitor(
  feeds: Feed[],
  db: Db,
  config: Pick<Config, 'settings' | 'publicUrl'>,
  log: Logger,
): Promise<RunningMonitor & { views: ViewCache }> {
  const { settings, publicUrl } = config;
  const { monitor, views, dashboard } = assemble({ feeds, db, settings, log, now: Date.now, publicUrl });
  const clusters = feeds.map(({ cluster }) => cluster);
  const halt = await runMonitor({ monitor, views, settings, log, owned: () => ({ db, clusters, refs: views.refs() }) });
  return {
    dashboard,
    views,
    db,
    async stop() {
      await halt();
      await monitor.stop();
    },
  };
}
