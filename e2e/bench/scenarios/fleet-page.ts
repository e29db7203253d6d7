import { setTimeout as sleep } from 'node:timers/promises';
import { iso, MINUTE, SECOND } from '@/lib/format/time';
import { atMoment, pageUrl, uiUrl } from '@/lib/links/urls';
import type { ListOverview } from '@/lib/views';
import { waitFor } from '../../lab/host/wait';
import type { Dashboard } from '../dashboard';
import { bytes, median, time, times, worst } from '../figures';
import type { Options } from '../options';
import type { Report } from '../report';
import { type StandInFleet, withStandInFleet } from '../stand-in/fleet';

const GROWTH = 10;
const NAMESPACES = 50;
const WARM_UPS = 15;
const TURNS = 11;
/** Longer than Rollcall reuses a view of a fleet that has changed. */
const PAUSE_MS = 550;

interface Cost {
  cpuMs: number;
  ms: number;
  bytes: number;
}

type Costs = Record<'live' | 'frozen' | 'again', Cost>;

async function open(dashboard: Dashboard, path: string): Promise<Cost> {
  const before = dashboard.usage();
  const html = await dashboard.text(path);
  const after = dashboard.usage();
  if (!/ of \d+ deployments need attention/.test(html)) throw new Error(`${path} does not show the trouble`);
  return { cpuMs: after.cpuMs - before.cpuMs, ms: after.at - before.at, bytes: Buffer.byteLength(html) };
}

function typical(costs: Cost[]): Cost {
  const all = (name: keyof Cost): number[] => costs.map((cost) => cost[name]);
  return { cpuMs: median(all('cpuMs')), ms: median(all('ms')), bytes: worst(all('bytes')) };
}

/** Half crash, each on a card of its own. The others never started, and share the card of the controller that is down. */
async function measure(fleet: StandInFleet, size: number): Promise<Costs & { first: Cost; leastMs: number }> {
  const half = Math.ceil(size / 2);
  const added = await fleet.add(half - fleet.members.length);
  await fleet.crashLoopAll(added);
  await fleet.addNeverStarted(added.length);
  // Or the shared problem would take a minute to open.
  const dashboard = await fleet.startDashboard(['--hold-time', '5s']);
  const isInTrouble = async (): Promise<void> => {
    const { counts, headline }: ListOverview = JSON.parse(await dashboard.text(uiUrl.overview('')));
    if (counts.attention < 2 * half) throw new Error(`${headline}`);
  };
  await waitFor('trouble everywhere', () => isInTrouble().then(() => true), {
    timeoutMs: 4 * MINUTE,
    intervalMs: SECOND,
  });
  for (let run = 0; run < WARM_UPS; run++) await open(dashboard, pageUrl.fleet());

  const turns: Costs[] = [];
  // The first turn fills what frozen pages share, as the first live page did.
  for (const member of fleet.members.slice(0, 1 + TURNS)) {
    await fleet.recover([member]);
    await fleet.crashLoopAll([member]);
    await sleep(PAUSE_MS);
    const past = atMoment(pageUrl.fleet(), iso(Date.now() - 100));
    const live = await open(dashboard, pageUrl.fleet());
    turns.push({ live, frozen: await open(dashboard, past), again: await open(dashboard, past) });
  }
  await dashboard.stop();
  const of = (name: keyof Costs): Cost => typical(turns.slice(1).map((turn) => turn[name]));
  const first = typical(turns.slice(0, 1).map(({ frozen }) => frozen));
  const leastMs = Math.min(...turns.map(({ live }) => live.cpuMs));
  return { live: of('live'), frozen: of('frozen'), again: of('again'), first, leastMs };
}

export async function fleetPage(options: Options, report: Report): Promise<void> {
  const sizes = { small: options.size, large: options.size * GROWTH };
  await withStandInFleet(options, { size: 0, namespaces: NAMESPACES }, async (fleet) => {
    await fleet.stopController();
    const small = await measure(fleet, sizes.small);
    const { live, frozen, again, first, leastMs } = await measure(fleet, sizes.large);
    const growth = live.cpuMs / small.live.cpuMs;
    const largest = Math.max(live.bytes, frozen.bytes);
    report.add({
      what: `CPU for the fleet page with all in trouble, at ${sizes.small} and ${sizes.large}`,
      figure: `${time(small.live.cpuMs)} and ${time(live.cpuMs)}, ${times(growth)}; the least, ${time(small.leastMs)} and ${time(leastMs)}`,
      target: 'at most 4 times',
      met: growth <= 4,
    });
    report.add({
      what: `Its size, uncompressed, at ${sizes.large}`,
      figure: `${bytes(largest)}; at ${sizes.small}, ${bytes(small.live.bytes)}`,
      target: 'at most 500 kB',
      met: largest <= 500_000,
    });
    report.add({
      what: `The same page frozen at a new moment, against live, at ${sizes.large}`,
      figure: `${time(frozen.ms)} against ${time(live.ms)}; opened again, ${time(again.ms)}; the first of the process, ${time(first.ms)}`,
      target: 'at most twice',
      met: frozen.ms <= 2 * live.ms,
    });
  });
}
