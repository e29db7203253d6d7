import { setTimeout as sleep } from 'node:timers/promises';
import { MINUTE, SECOND } from '@/lib/format/time';
import type { Dashboard } from '../dashboard';
import { spread, worst } from '../figures';
import type { Fleet } from '../fleet/fleet';
import { withOneNamespace } from '../one-namespace';
import type { Options } from '../options';
import type { Report, Row } from '../report';
import type { Servers } from '../servers';
import { measureLoad } from '../temporal-load';
import { acrossInterval, SEEN_WITHIN_MS, untilCurrent } from './changed-routing';

const SIZE = 100;
const CHANGES = 5;
/** New versions are read more often for the startup grace. This one has passed before the cold start ends. */
const GRACE = ['--startup-grace', '30s'];
/** For the last calls of the cold start. */
const SETTLING_MS = 15 * SECOND;

async function measure(servers: Servers, fleet: Fleet, dashboard: Dashboard, windowMs: number): Promise<Row[]> {
  await dashboard.untilHealthy(SIZE, 4 * MINUTE);
  await sleep(SETTLING_MS);
  const load = await measureLoad(servers, () => sleep(windowMs));
  const healthy = (await dashboard.fleet()).filter(({ health }) => health === 'healthy').length;
  const members = Array.from({ length: CHANGES }, () => fleet.take());
  const delays = await acrossInterval(members, async ({ temporal, ref, draining }) => {
    await temporal.route(draining.buildId, 'current');
    return untilCurrent(dashboard, ref, draining.buildId);
  });
  return [
    {
      what: `Deployment reads a second, with ${SIZE} at rest in one Temporal namespace`,
      figure: `${load.deploymentReads.toFixed(2)}, with ${healthy} healthy; in all ${load.text}`,
      target: 'at most 1',
      met: load.deploymentReads <= 1 && healthy === SIZE,
    },
    {
      what: 'Their routing changes in Temporal alone, to the page and history',
      figure: spread(delays),
      target: 'two poll intervals, 30 s',
      met: worst(delays) <= SEEN_WITHIN_MS,
    },
  ];
}

/** On real servers. */
export async function restingReads({ nodeFlag, window }: Options, report: Report): Promise<void> {
  const rows = await withOneNamespace({ size: SIZE, nodeFlag, flags: GRACE }, (...stage) => measure(...stage, window));
  for (const row of rows) report.add(row);
}
