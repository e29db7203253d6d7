// How long a cluster goes without a monitor when its replica is killed, or frozen. All timings are the defaults.
import { cpus, loadavg } from 'node:os';
import type { DeploymentView } from '@/lib/views';
import { type App, type Dashboard, startDashboard, startLab, waitFor } from '../lab/index';
import { startPostgres } from '../lab/servers/postgres';

const FAULTS = ['SIGKILL', 'SIGKILL', 'SIGKILL', 'SIGSTOP'] as const;
const TARGET_SECONDS = 15;

/** Healthy, on readings from Temporal that were all taken after `since`. */
async function isFresh({ url }: Dashboard, app: App, since: number): Promise<boolean> {
  const response = await fetch(`${url}/api/v1/deployments/lab/${app.deploymentName}`);
  const { health, versions }: DeploymentView = await response.json();
  const queues = versions.flatMap(({ taskQueues }) => taskQueues);
  return health === 'healthy' && queues.every(({ readAt }) => Date.parse(readAt ?? '') > since);
}

const lab = await startLab({ temporal: { stock: true } });
const database = await startPostgres(lab.programs);
try {
  const app = await lab.createDeployment({ namespace: 'bench', name: 'orders' });
  await app.release('1');
  const options = { fast: false, flags: ['--database-url', database.url] };
  let leader = await startDashboard(lab, options);
  const results: { fault: string; seconds: number }[] = [];
  for (const fault of FAULTS) {
    const follower = await startDashboard(lab, options);
    await waitFor('the follower to serve', () => isFresh(follower, app, 0));
    const faultAt = Date.now();
    if (fault === 'SIGKILL') await leader.kill();
    else leader.freeze();
    const goneAt = Date.now();
    await waitFor('a fresh verdict', () => isFresh(follower, app, goneAt));
    results.push({ fault, seconds: (Date.now() - faultAt) / 1000 });
    await leader.kill();
    leader = follower;
  }
  console.table(results);
  console.log(`${cpus().length} × ${cpus()[0]?.model}, load ${loadavg()[0]?.toFixed(1)}, Node ${process.version}`);
  const met = results.every(({ seconds }) => seconds <= TARGET_SECONDS);
  console.log(`A fresh verdict from the other replica within ${TARGET_SECONDS} s: ${met ? 'met' : 'MISSED'}`);
  process.exitCode = met ? 0 : 1;
} finally {
  await database.close();
  await lab.stop();
}
