import { setTimeout as sleep } from 'node:timers/promises';
import { SECOND } from '@/lib/format/time';
import { defaultSettings } from '@/lib/settings/settings';
import type { DeploymentView, TimelineEvent } from '@/lib/views';
import { alarmsIn, recordStream } from '../../support/stream-recorder';
import type { Description } from '../controller/status';
import type { Workflows } from '../controller/workflows';
import type { Dashboard } from '../dashboard';
import { waitFor } from '../host/wait';
import type { Lab } from '../lab';
import type { TemporalOptions } from '../servers/temporal';
import { RealApp } from './app';
import { keyOf, mismatches, stepsIn, type TemporalStep } from './temporal-steps';

const ROLLBACKS = 5;
const SETTLE_MS = 2 * SECOND;
/** Long enough for whatever the last step left behind to outlast the hold time. */
const REST_MS = defaultSettings.holdTimeMs + 30 * SECOND;

/** Stock polls and limits. With stock drainage too, dozens of workers would run at once. */
export const soakTemporal: TemporalOptions = {
  stock: true,
  dynamicConfig: {
    'matching.wv.VersionDrainageStatusVisibilityGracePeriod': '5s',
    'matching.wv.VersionDrainageStatusRefreshInterval': '5s',
  },
};

/**
 * Returns a function that adds Temporal's latest steps to those read before. Call it seldom: while Temporal is busy with
 * a deployment it takes one read at a time, and a controller that is refused waits for 30 s.
 */
function stepReader(lab: Lab, { deploymentName }: RealApp): () => Promise<TemporalStep[]> {
  const steps = new Map<string, TemporalStep>();
  const request = { namespace: 'default', deploymentName };
  const describe = (): Promise<Description> => lab.temporal.call((api) => api.describeWorkerDeployment(request));
  return async () => {
    const description = await waitFor('Temporal to describe the deployment', describe, { intervalMs: SECOND });
    for (const step of stepsIn(description)) steps.set(keyOf(step), step);
    return [...steps.values()];
  };
}

async function refusedPasses(lab: Lab): Promise<number> {
  const path = '/api/v1/events?fieldSelector=reason%3DTemporalStateFetchFailed';
  const { items } = await lab.kube.request<{ items: { count?: number }[] }>('GET', path);
  return items.reduce((sum, { count = 1 }) => sum + count, 0);
}

/**
 * All-at-once rollouts and then rollbacks, back to back and under traffic, while a core is kept busy.
 * True if the dashboard raised no alarm and its timeline is Temporal's.
 */
export async function playSoak(
  lab: Lab,
  dashboard: Dashboard,
  rollouts: number,
  narrate: (line: string) => void,
): Promise<boolean> {
  lab.sandbox.spawn(process.execPath, ['-e', 'for (;;);']);
  const app = await RealApp.create(lab, {
    namespace: 'shop',
    name: 'orders',
    queues: ['orders', 'refunds'],
    rollout: { strategy: 'AllAtOnce' },
    sunset: { scaledownDelay: '0s', deleteDelay: '3m' },
  });
  const get = async <T>(path: string): Promise<T> =>
    (await fetch(`${dashboard.url}/api/v1/deployments/lab/${app.deploymentName}${path}`)).json();
  const temporalSteps = stepReader(lab, app);
  const streams = [await recordStream(dashboard)];
  const builds = [await app.release('1.0')];
  streams.push(await recordStream(dashboard, app));
  app.sendTraffic();

  async function release(minor: number, what: string): Promise<void> {
    builds[minor] = await app.release(`1.${minor}`);
    narrate(`${what}: ${builds[minor]} is current`);
  }
  let pinned: Workflows | undefined;
  for (let count = 1; count <= rollouts; count++) {
    if (count === rollouts) pinned = await app.startWorkflow({ build: builds[count - 1] });
    await release(count, `Rollout ${count} of ${rollouts}`);
    // A later controller has Temporal forget a build soon after its Deployment is deleted.
    if (count % 5 === 0) await sleep(SETTLE_MS).then(temporalSteps);
  }
  // The first finds its build still draining, and the others find theirs drained and scaled to zero.
  const rollbacks = Math.min(ROLLBACKS, rollouts);
  for (let count = 1; count <= rollbacks; count++) {
    const minor = rollouts - count;
    if (count > 1) await app.until(builds[minor] ?? '', 'to drain', (version) => version?.status !== 'Draining');
    await sleep(SETTLE_MS).then(temporalSteps);
    await release(minor, `Rollback ${count} of ${rollbacks}`);
    if (count === 1) await pinned?.end();
  }
  narrate(`Resting for ${REST_MS / SECOND} s`);
  await sleep(REST_MS);

  const steps = await temporalSteps();
  const { events } = await get<{ events: TimelineEvent[] }>('/timeline');
  const { health, verdict } = await get<DeploymentView>('');
  for (const stream of streams) stream.stop();
  const alarms = new Set([...streams.flatMap((stream) => stream.alarms()), ...alarmsIn(events)]);
  const wrong = mismatches(steps, events);
  // A dashboard that sees nothing raises no alarm either.
  const faults = [...alarms, ...wrong, ...(health === 'healthy' ? [] : [`It ends ${health}: ${verdict}`])];
  narrate(`Temporal refused ${await refusedPasses(lab)} of the controller's reads`);
  for (const fault of faults) console.log(`  ${fault}`);
  narrate(
    `${faults.length > 0 ? 'FAILED' : 'Passed'}: ${rollouts} rollouts and ${rollbacks} rollbacks, ${alarms.size} alarms, ` +
      `${wrong.length} differences between the timeline and Temporal's ${steps.length} steps`,
  );
  return faults.length === 0;
}
