import { setTimeout as sleep } from 'node:timers/promises';
import { defaultSettings } from '@/lib/settings/settings';
import type { Bench } from '../bench';
import { coresBetween } from '../dashboard';
import { bytes, time, times, worst } from '../figures';
import type { Report } from '../report';

export interface Rest {
  size: number;
  cores: number;
  residentBytes: number;
}

/** New versions are read more often for the startup grace, and those reads queue. A short trial run does not wait. */
export async function untilRest({ fleet, options }: Bench): Promise<void> {
  const graceMs = Math.min(defaultSettings.startupGraceMs + 2 * defaultSettings.pollIntervalMs, 2.5 * options.window);
  await sleep(Math.max(options.window / 6, fleet.publishedAt + graceMs - Date.now()));
}

export async function measureRest({
  dashboard,
  fleet,
  options,
}: Pick<Bench, 'dashboard' | 'options'> & { fleet: { size: number } }): Promise<Rest> {
  const first = dashboard.usage();
  const resident: number[] = [];
  for (let look = 0; look < 20; look++) {
    await sleep(options.window / 20);
    resident.push(dashboard.usage().residentBytes);
  }
  return { size: fleet.size, cores: coresBetween(first, dashboard.usage()), residentBytes: worst(resident) };
}

export function reportRest(report: Report, { size, cores, residentBytes }: Rest): void {
  report.add({
    what: `Resident memory at rest, at ${size} with 90 days of history`,
    figure: bytes(residentBytes),
    target: 'at most 400 MB',
    met: residentBytes <= 400e6,
  });
  report.add({
    what: `CPU at rest, at ${size} with 90 days of history`,
    figure: `${cores.toFixed(3)} of a core`,
    target: 'at most 0.1',
    met: cores <= 0.1,
  });
}

export function reportGrowth(report: Report, small: Rest, large: Rest, startsMs: (number | undefined)[]): void {
  const [smallStartMs, largeStartMs] = startsMs;
  const grown = [
    { name: 'memory', from: bytes(small.residentBytes), ratio: large.residentBytes / small.residentBytes },
    { name: 'CPU', from: small.cores.toFixed(3), ratio: large.cores / small.cores },
    ...(smallStartMs && largeStartMs
      ? [{ name: 'every verdict', from: time(smallStartMs), ratio: largeStartMs / smallStartMs }]
      : []),
  ];
  const most = large.size / small.size;
  report.add({
    what: `Growth from ${small.size} to ${large.size}`,
    figure: grown.map(({ name, from, ratio }) => `${name} ${times(ratio)}, from ${from}`).join('; '),
    target: `at most ${times(most)}`,
    met: grown.every(({ ratio }) => ratio <= most),
  });
}
