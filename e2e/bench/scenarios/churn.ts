import { setTimeout as sleep } from 'node:timers/promises';
import { formatDuration, SECOND } from '@/lib/format/time';
import type { Bench } from '../bench';
import { coresBetween } from '../dashboard';
import { bytes, median, worst } from '../figures';
import { progress } from '../report';
import { openStream } from '../viewer';

const QUARTERS = 4;
const MEMORY_DRIFT = 1.05;
const MOST_RESIDENT = 400e6;
const CPU_DRIFT = 1.25;

/** Replaces a pod a second. The first quarter is a warm-up, and other scenarios may run in it. */
export async function churn({ dashboard, fleet, options, report }: Bench): Promise<void> {
  const members = fleet.untouched();
  const versions = [...members.map(({ current }) => current), ...members.map(({ draining }) => draining)];
  const viewer = (await openStream(dashboard, 'fleet')).resume();
  const quarters: { resident: number; peak: number; cores: number }[] = [];
  let replaced = 0;
  while (quarters.length < QUARTERS) {
    const first = dashboard.usage();
    const resident: number[] = [];
    while (Date.now() < first.at + options.churn / QUARTERS) {
      await Promise.all([versions[replaced++ % versions.length]?.replacePod(), sleep(SECOND)]);
      resident.push(dashboard.usage().residentBytes);
      if (replaced % 60 === 0) progress(`churn: ${replaced} pods replaced, ${bytes(resident.at(-1) ?? 0)} resident`);
    }
    const quarter = {
      resident: median(resident),
      peak: worst(resident),
      cores: coresBetween(first, dashboard.usage()),
    };
    quarters.push(quarter);
    progress(`churn, quarter ${quarters.length}: ${bytes(quarter.resident)}, ${quarter.cores.toFixed(3)} of a core`);
  }
  viewer.destroy();
  const [, second, , last] = quarters;
  if (!second || !last) return;
  const during = `${formatDuration(options.churn)} of churn (${replaced} pods replaced), by quarter`;
  const peak = worst(quarters.map((each) => each.peak));
  report.add({
    what: `Resident memory over ${during}`,
    figure: `${quarters.map(({ resident }) => bytes(resident)).join(', ')}; peak ${bytes(peak)}`,
    target: `flat: the last at most ${MEMORY_DRIFT} times the second; at most ${bytes(MOST_RESIDENT)}`,
    met: last.resident <= second.resident * MEMORY_DRIFT && peak <= MOST_RESIDENT,
  });
  report.add({
    what: `CPU over ${during}`,
    figure: `${quarters.map(({ cores }) => cores.toFixed(3)).join(', ')} of a core`,
    target: `flat: the last at most ${CPU_DRIFT} times the second`,
    met: last.cores <= second.cores * CPU_DRIFT,
  });
}
