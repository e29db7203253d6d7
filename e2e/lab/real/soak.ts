import { setTimeout as sleep } from 'node:timers/promises';
import { SECOND } from '@/lib/format/time';
import { defaultSettings } from '@/lib/settings/settings';
import type { DeploymentView, TimelineEvent } from '@/lib/views';
import { alarmsIn, recordStream } from '../../support/stream-recorder';
import type { Dashboard } from '../dashboard';
import { waitFor } from '../host/wait';
import type { Lab } from '../lab';
import type { TemporalOptions } from '../servers/temporal';
import { RealApp } from './app';
import { mismatches, stepsIn, type TemporalStep } from './temporal-steps';

const ROLLBACKS = 5;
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

/** Collects Temporal's own steps: every second, and whenever the returned function is called. */
function followTemporal(lab: Lab, { deploymentName }: RealApp): () => Promise<TemporalStep[]> {
  const steps = new Map<string, TemporalStep>();
  async function read(): Promise<TemporalStep[]> {
    const request = { namespace: 'default', deploymentName };
    const description = await lab.temporal.call((api) => api.describeWorkerDeployment(request));
    for (const step of stepsIn(description)) steps.set(JSON.stringify(step), step);
    return [...steps.values()];
  }
  let isFollowing = true;
  lab.onStop(() => {
    isFollowing = false;
  });
  void (async () => {
    while ((await sleep(SECOND, true)) && isFollowing) await read().catch(() => {});
  })();
  return () => waitFor("Temporal's steps", read);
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
  const temporalSteps = followTemporal(lab, app);
  const streams = [await recordStream(dashboard)];
  await app.release('1.0');
  streams.push(await recordStream(dashboard, app));
  app.sendTraffic();

  async function release(minor: number, what: string): Promise<void> {
    const build = await app.release(`1.${minor}`);
    await waitFor(`Temporal to have ${build} as current`, async () => {
      const promotions = (await temporalSteps()).filter(({ kind }) => kind === 'current');
      return promotions.toSorted((a, b) => a.at - b.at).at(-1)?.buildId === build;
    });
    narrate(`${what}: ${build} is current`);
  }
  const rollbacks = Math.min(ROLLBACKS, rollouts);
  for (let count = 1; count <= rollouts; count++) await release(count, `Rollout ${count} of ${rollouts}`);
  // The first finds its build still running, and the others find theirs scaled to zero.
  for (let count = 1; count <= rollbacks; count++) await release(rollouts - count, `Rollback ${count} of ${rollbacks}`);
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
  for (const fault of faults) console.log(`  ${fault}`);
  narrate(
    `${faults.length > 0 ? 'FAILED' : 'Passed'}: ${rollouts} rollouts and ${rollbacks} rollbacks, ${alarms.size} alarms, ` +
      `${wrong.length} differences between the timeline and Temporal's ${steps.length} steps`,
  );
  return faults.length === 0;
}
