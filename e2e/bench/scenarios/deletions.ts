import { setTimeout as sleep } from 'node:timers/promises';
import { MINUTE, SECOND } from '@/lib/format/time';
import { defaultSettings } from '@/lib/settings/settings';
import type { Fleet } from '@/lib/views';
import { waitFor } from '../../lab/host/wait';
import type { Dashboard } from '../dashboard';
import { bytes } from '../figures';
import { type Inspected, inspected, type Memory } from '../live-heap';
import type { Options } from '../options';
import { progress, type Report } from '../report';
import { type StandInFleet, withStandInFleet } from '../stand-in/fleet';

/** So that the budget of each does not make a round take minutes. The fleet that stays has a member in each. */
const NAMESPACES = 50;
/** A deleted deployment is listed until its history expires. This leaves time to measure it before that. */
const RETENTION_S = 75;
/** Of the live heap, and of resident memory, of which the allocator keeps a varying part. */
const NOISE = { heap: 0.02, resident: 0.05 };

interface Round {
  full: Memory;
  listed: Memory;
  expired: Memory;
}

async function untilDeleted(dashboard: Dashboard, count: number): Promise<void> {
  const areListed = async (): Promise<boolean> => {
    const { deployments }: Fleet = JSON.parse(await dashboard.text('/api/v1/deployments?deleted=true'));
    const deleted = deployments.filter(({ deletedAt }) => deletedAt).length;
    if (deleted !== count) throw new Error(`${deleted} are listed as deleted`);
    return true;
  };
  await waitFor(`${count} to be listed as deleted`, areListed, { timeoutMs: 3 * MINUTE, intervalMs: SECOND });
}

async function round(fleet: StandInFleet, dashboard: Dashboard, { collect }: Inspected, count: number): Promise<Round> {
  const added = await fleet.add(count);
  await fleet.untilHealthy(dashboard);
  const full = await collect(dashboard);
  progress(`${count} more deployments are healthy`);
  await fleet.remove(added);
  await untilDeleted(dashboard, count);
  // The next verdict packs their versions away.
  await sleep(defaultSettings.pollIntervalMs + 3 * SECOND);
  const listed = await collect(dashboard);
  await untilDeleted(dashboard, 0);
  progress('They are deleted, and their history has expired');
  return { full, listed, expired: await collect(dashboard) };
}

/** The first round also compiles code and fills the database's cache, so the second is the one that is judged. */
export async function deletions(options: Options, report: Report): Promise<void> {
  const count = 2 * options.size;
  const inspector = await inspected(options);
  await withStandInFleet(inspector.options, { size: NAMESPACES, namespaces: NAMESPACES }, async (fleet) => {
    const dashboard = await fleet.startDashboard(['--retention', `${RETENTION_S}s`]);
    await fleet.untilHealthy(dashboard);
    const start = await inspector.collect(dashboard);
    const { expired: before } = await round(fleet, dashboard, inspector, count);
    const { full, listed, expired } = await round(fleet, dashboard, inspector, count);
    for (const [kind, name] of [
      ['heap', 'Live heap'],
      ['resident', 'Resident memory'],
    ] as const) {
      report.add({
        what: `${name}, as ${count} deployments are created and deleted for the second time`,
        figure: `${bytes(before[kind])} before (${bytes(start[kind])} before the first time), ${bytes(full[kind])} with them, ${bytes(listed[kind])} while they are listed as deleted, ${bytes(expired[kind])} once their history has expired`,
        target: `back to within ${NOISE[kind] * 100}%`,
        met: expired[kind] <= (1 + NOISE[kind]) * before[kind],
      });
    }
  });
}
