import { setTimeout as sleep } from 'node:timers/promises';
import { MINUTE, SECOND } from '@/lib/format/time';
import { defaultSettings } from '@/lib/settings/settings';
import type { Fleet } from '@/lib/views';
import { freePort } from '../../lab/host/sandbox';
import { waitFor } from '../../lab/host/wait';
import type { Dashboard } from '../dashboard';
import { bytes } from '../figures';
import { liveHeapBytes } from '../live-heap';
import type { Options } from '../options';
import { progress, type Report } from '../report';
import { type StandInFleet, withStandInFleet } from '../stand-in/fleet';

/** So that the budget of each does not make a round take minutes. The fleet that stays has a member in each. */
const NAMESPACES = 50;
/** Of what the deployments took while they existed. */
const KEPT_SHARE = 0.1;

interface Memory {
  heap: number;
  resident: number;
}

interface Round {
  full: Memory;
  after: Memory;
}

async function measure(dashboard: Dashboard, port: number): Promise<Memory> {
  const heap = await liveHeapBytes(port);
  // Another thread gives the freed pages back.
  await sleep(SECOND);
  return { heap, resident: dashboard.usage().residentBytes };
}

async function round(fleet: StandInFleet, dashboard: Dashboard, port: number, count: number): Promise<Round> {
  const added = await fleet.add(count);
  await fleet.untilHealthy(dashboard);
  const full = await measure(dashboard, port);
  progress(`${count} more deployments are healthy`);
  await fleet.remove(added);
  const names = new Set(added.map(({ ref }) => ref.name));
  const areListedAsDeleted = async (): Promise<boolean> => {
    const { deployments }: Fleet = JSON.parse(await dashboard.text('/api/v1/deployments?deleted=true'));
    const deleted = deployments.filter(({ name, deletedAt }) => deletedAt && names.has(name)).length;
    if (deleted < count) throw new Error(`${deleted} of ${count} are listed as deleted`);
    return true;
  };
  await waitFor('every deletion', areListedAsDeleted, { timeoutMs: 2 * MINUTE, intervalMs: SECOND });
  // The next verdict packs their versions away.
  await sleep(defaultSettings.pollIntervalMs + 3 * SECOND);
  const after = await measure(dashboard, port);
  progress(`Live heap: ${bytes(full.heap)} with ${count} more deployments, and ${bytes(after.heap)} without`);
  return { full, after };
}

/** The first round also compiles code and fills the database's cache, so the second is the one that is judged. */
export async function deletions(options: Options, report: Report): Promise<void> {
  const count = 2 * options.size;
  const port = await freePort();
  const inspected = { ...options, nodeFlag: [...options.nodeFlag, `--inspect=127.0.0.1:${port}`] };
  await withStandInFleet(inspected, { size: NAMESPACES, namespaces: NAMESPACES }, async (fleet) => {
    const dashboard = await fleet.startDashboard();
    await fleet.untilHealthy(dashboard);
    const start = await measure(dashboard, port);
    const first = await round(fleet, dashboard, port, count);
    const second = await round(fleet, dashboard, port, count);
    const course = (kind: keyof Memory): string =>
      `${bytes(start[kind])} at first; ` +
      [first, second].map(({ full, after }) => `${bytes(full[kind])}, then ${bytes(after[kind])}`).join('; ');
    const kept = (kind: keyof Memory): number => second.after[kind] - first.after[kind];
    report.add({
      what: `Live heap, as ${count} deployments are created and deleted, twice`,
      figure: `${course('heap')}. Each that is listed as deleted keeps ${bytes(kept('heap') / count)}`,
      target: 'the second round gives back nine tenths of what it took',
      met: kept('heap') <= KEPT_SHARE * (second.full.heap - first.after.heap),
    });
    report.add({
      what: 'Resident memory, at the same moments',
      figure: course('resident'),
      target: 'the second round leaves at most a tenth more than the first',
      met: kept('resident') <= KEPT_SHARE * first.after.resident,
    });
  });
}
