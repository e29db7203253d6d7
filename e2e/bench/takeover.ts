import { SECOND } from '@/lib/format/time';
import type { DeploymentView } from '@/lib/views';
import { type App, type Dashboard, type Lab, startDashboard, startLab, waitFor } from '../lab/index';
import { startPostgres } from '../lab/servers/postgres';
import { time } from './figures';
import type { Report } from './report';

const FAULTS = ['SIGKILL', 'SIGKILL', 'SIGKILL', 'SIGSTOP'] as const;

/** Healthy, on readings from Temporal that were all taken after `since`. */
async function isFresh({ url }: Dashboard, app: App, since: number): Promise<boolean> {
  const response = await fetch(`${url}/api/v1/deployments/lab/${app.deploymentName}`);
  const { health, versions }: DeploymentView = await response.json();
  const queues = versions.flatMap(({ taskQueues }) => taskQueues);
  return health === 'healthy' && queues.every(({ readAt }) => Date.parse(readAt ?? '') > since);
}

async function takeovers(lab: Lab, databaseUrl: string): Promise<{ fault: string; ms: number }[]> {
  const app = await lab.createDeployment({ namespace: 'bench', name: 'orders' });
  await app.release('1');
  const options = { fast: false, flags: ['--database-url', databaseUrl] };
  let leader = await startDashboard(lab, options);
  const results = [];
  for (const fault of FAULTS) {
    const follower = await startDashboard(lab, options);
    await waitFor('the follower to serve', () => isFresh(follower, app, 0));
    const faultAt = Date.now();
    if (fault === 'SIGKILL') await leader.kill();
    else leader.freeze();
    const goneAt = Date.now();
    await waitFor('a fresh verdict', () => isFresh(follower, app, goneAt));
    results.push({ fault, ms: Date.now() - faultAt });
    await leader.kill();
    leader = follower;
  }
  return results;
}

/** How long a cluster goes without a monitor when its replica is killed, or frozen. All timings are the defaults. */
export async function runTakeover(report: Report): Promise<void> {
  const lab = await startLab({ temporal: { stock: true } });
  try {
    const database = await startPostgres(lab.programs);
    const results = await takeovers(lab, database.url).finally(() => database.close());
    report.add({
      what: 'The monitoring replica is killed or frozen, to a fresh verdict from the other',
      figure: results.map(({ fault, ms }) => `${fault} ${time(ms)}`).join(', '),
      target: 'at most 15 s',
      met: results.every(({ ms }) => ms <= 15 * SECOND),
    });
  } finally {
    await lab.stop();
  }
}
