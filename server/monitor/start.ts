import type { Logger } from 'pino';
import type { Dashboard } from '@/lib/dashboard';
import { toTimeline } from '@/lib/history/record';
import type { Config } from '../cli/config';
import type { KubernetesSource } from '../kubernetes/source';
import { openSqlite } from '../store/sqlite';
import { Store } from '../store/store';
import { Board } from './board';
import { liveFeeds } from './live-feeds';
import { Monitor } from './monitor';

export interface RunningMonitor {
  dashboard: Dashboard;
  stop(): Promise<void>;
}

export async function startMonitor(options: {
  config: Config;
  clusters: KubernetesSource[];
  log: Logger;
}): Promise<RunningMonitor> {
  const { config, clusters, log } = options;
  const database = await openSqlite(config.dataDir);
  const store = new Store(database.db);
  const board = new Board(async (ref) => ({ events: toTimeline(await store.events(ref)) }), Date.now);
  const feeds = liveFeeds(clusters, config, log);
  const monitor = new Monitor({ feeds, store, board, settings: config.settings, log, now: Date.now });
  await monitor.start();
  return {
    dashboard: {
      publicUrl: config.publicUrl,
      status: () => board.status(),
      fleet: () => board.fleet(),
      deployment: async (ref) => board.deployment(ref),
      timeline: (ref) => board.timeline(ref),
      subscribe: (subject, send, onShutdown) => board.subscribe(subject, send, onShutdown),
    },
    async stop() {
      await monitor.stop();
      await database.close();
    },
  };
}
