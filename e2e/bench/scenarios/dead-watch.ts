import { setTimeout as sleep } from 'node:timers/promises';
import { MINUTE, SECOND } from '@/lib/format/time';
import { apiUrl } from '@/lib/links/urls';
import type { StatusView } from '@/lib/views';
import { waitFor } from '../../lab/host/wait';
import { type ApiProxy, startApiProxy } from '../../support/api-proxy';
import type { Dashboard } from '../dashboard';
import { time, timed } from '../figures';
import type { Options } from '../options';
import type { Report } from '../report';
import { type StandInFleet, withStandInFleet } from '../stand-in/fleet';

const TARGET_MS = 30 * SECOND;

interface Watcher {
  proxy: ApiProxy;
  dashboard: Dashboard;
}

async function startWatcher(fleet: StandInFleet, cleanups: (() => unknown)[]): Promise<Watcher> {
  const { readOnlyKubeconfig, kube, sandbox } = fleet.cluster;
  const onStop = (cleanup: () => unknown): void => void cleanups.push(cleanup);
  const proxy = await startApiProxy({ readOnlyKubeconfig, kube, dir: sandbox.dir, onStop });
  const dashboard = await fleet.startDashboard(['--kubeconfig', proxy.kubeconfig]);
  await fleet.untilHealthy(dashboard);
  return { proxy, dashboard };
}

/** At the worst moment: just after every watch has been renewed. */
async function untilNoGreen({ proxy, dashboard }: Watcher, die: () => unknown): Promise<number> {
  proxy.reset();
  await sleep(SECOND);
  const isOver = async (): Promise<boolean> => (await dashboard.fleet()).every(({ health }) => health !== 'healthy');
  if (await isOver()) throw new Error('Nothing was green before the watch died');
  return timed(async () => {
    await die();
    await waitFor('green to end', isOver, { timeoutMs: 2 * MINUTE, intervalMs: SECOND / 5 });
  });
}

async function watchQuietly({ proxy, dashboard }: Watcher, report: Report): Promise<void> {
  const [startedAt, before] = [Date.now(), proxy.requests()];
  const failed = new Set<string>();
  while (Date.now() - startedAt < 45 * SECOND) {
    const { sources }: StatusView = JSON.parse(await dashboard.text(apiUrl.status()));
    for (const { name, state } of sources) if (state === 'failed') failed.add(name);
    await sleep(SECOND / 5);
  }
  const perSecond = ((proxy.requests() - before) * SECOND) / (Date.now() - startedAt);
  report.add({
    what: 'Watches that are called dead on a quiet cluster',
    figure: `${[...failed].join(', ') || 'none'}, at ${perSecond.toFixed(1)} requests a second to the API server`,
    target: 'none',
    met: failed.size === 0,
  });
}

/** Three dashboards watch one cluster, each through a proxy that can lose what it carries. */
export function deadWatch(options: Options, report: Report): Promise<void> {
  return withStandInFleet(options, { size: 5, namespaces: 1 }, async (fleet) => {
    const cleanups: (() => unknown)[] = [];
    try {
      const quiet = await startWatcher(fleet, cleanups);
      const cutOff = await startWatcher(fleet, cleanups);
      const deaf = await startWatcher(fleet, cleanups);
      const timeDeaths = async (): Promise<void> => {
        const allMs = await untilNoGreen(cutOff, cutOff.proxy.swallow);
        const oneMs = await untilNoGreen(deaf, () => {
          deaf.proxy.silence('pods');
          return fleet.crashLoopAll();
        });
        report.add({
          what: 'Green outlasts a silently dead Kubernetes watch',
          figure: `${time(allMs)} when the network dies; ${time(oneMs)} when only the watch of pods does, and they crash`,
          target: 'at most 30 s',
          met: Math.max(allMs, oneMs) <= TARGET_MS,
        });
      };
      await Promise.all([watchQuietly(quiet, report), timeDeaths()]);
    } finally {
      for (const cleanup of cleanups) cleanup();
    }
  });
}
