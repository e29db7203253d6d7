import { join } from 'node:path';
import { Dashboard } from './dashboard';
import { Fleet } from './fleet/fleet';
import { type Servers, startServers, temporalNamespaces } from './servers';

interface Setting {
  size: number;
  nodeFlag: string[];
  flags?: string[];
}

/** A fleet that shares one namespace of a real Temporal server, and a Rollcall that has just started on it. */
export async function withOneNamespace<Result>(
  { size, nodeFlag, flags = [] }: Setting,
  use: (servers: Servers, fleet: Fleet, dashboard: Dashboard) => Promise<Result>,
): Promise<Result> {
  const servers = await startServers(undefined);
  const fleet = new Fleet(servers, temporalNamespaces.slice(0, 1));
  try {
    await Promise.all([fleet.prepare(), fleet.register(size)]);
    await fleet.publish(size);
    const own = ['--kubeconfig', servers.readOnlyKubeconfig, '--data-dir', join(servers.sandbox.dir, 'data')];
    const dashboard = await Dashboard.start(servers.sandbox, nodeFlag, [...own, ...flags]);
    return await use(servers, fleet, dashboard).finally(() => dashboard.stop());
  } finally {
    fleet.killWorkers();
    await servers.sandbox.close();
  }
}
