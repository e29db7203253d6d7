import type { Dashboard } from '@/lib/api/dashboard';
import { refKey } from '@/lib/observation/ref';
import type { StatusView } from '@/lib/views';
import type { Db } from '../store/schema';
import { Archive } from './archive';
import { Monitor, type MonitorOptions } from './monitor';
import { type Keeper, soleKeeper } from './monitor-store';
import { Board } from './view-cache';

export interface RunningMonitor {
  dashboard: Dashboard;
  stop(): Promise<void>;
}

export function dashboardOf(
  board: Board,
  archive: Archive,
  clusters: () => string[],
  publicUrl: string | null,
): Dashboard {
  const labelled = <T extends { status: StatusView }>(past: T | null): T | null =>
    past && { ...past, status: { ...past.status, recording: board.recording } };
  return {
    publicUrl,
    status: () => board.status(),
    fleet: () => board.fleet(),
    deployment: async (ref) => board.deployment(ref),
    timeline: (ref) => board.timeline(ref),
    fleetAt: async (at) => labelled(await archive.fleet(clusters(), board.fleet().deployments, at)),
    deploymentAt: async (ref, at) => labelled(await archive.deployment(ref, at)),
    historyStart: (ref) => archive.start(ref ? [refKey(ref)] : clusters()),
    async samples(ref, from, to) {
      const builds = board.deployment(ref)?.versions.map(({ buildId }) => buildId);
      return builds ? archive.samples(ref, builds, from, to) : null;
    },
    subscribe: (subject, send, onShutdown) => board.subscribe(subject, send, onShutdown),
  };
}

/** The parts that a live cluster and a recording share. The caller starts the monitor and runs its passes. */
export function assemble(
  options: Omit<MonitorOptions, 'board' | 'keeper'> & { db: Db; publicUrl: string | null; keeper?: Keeper },
): {
  monitor: Monitor;
  board: Board;
  dashboard: Dashboard;
} {
  const { db, feeds, settings, now, publicUrl, keeper = soleKeeper(db) } = options;
  const archive = new Archive(db, () => now() - settings.retentionMs);
  const board = new Board((ref) => archive.timeline(ref), now);
  const dashboard = dashboardOf(board, archive, () => feeds.map(({ cluster }) => cluster), publicUrl);
  return { monitor: new Monitor({ ...options, board, keeper }), board, dashboard };
}
