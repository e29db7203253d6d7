import { setTimeout as sleep } from 'node:timers/promises';
import { MINUTE, SECOND } from '@/lib/format/time';
import { pageUrl } from '@/lib/links/urls';
import type { StreamSubject } from '@/lib/views';
import { waitFor } from '../../lab/host/wait';
import type { Dashboard } from '../dashboard';
import { bytes, median, worst } from '../figures';
import type { Options } from '../options';
import type { Report, Row } from '../report';
import { withStandInFleet } from '../stand-in/fleet';
import { openStream } from '../viewer';

const READERS = 200;
const VERSIONS = 35;
const LARGE_FLEET = 2000;
const STEP_MS = 200;
const MOST_BYTES = 50e6;
/** The garbage collector moves resident memory by this much with no viewer at all. */
const NOISE = 0.05;

/** Resident memory, while the deployment is rolled out again and again. */
async function during(dashboard: Dashboard, rollOut: () => Promise<void>, ms: number): Promise<number[]> {
  const resident: number[] = [];
  for (const endAt = Date.now() + ms; Date.now() < endAt; ) {
    await Promise.all([rollOut(), sleep(STEP_MS)]);
    resident.push(dashboard.usage().residentBytes);
  }
  return resident;
}

async function measure(
  dashboard: Dashboard,
  subject: StreamSubject,
  rollOut: () => Promise<void>,
  windowMs: number,
): Promise<Omit<Row, 'what'>> {
  let read = 0;
  const reader = (await openStream(dashboard, subject)).on('data', (chunk: Buffer) => {
    read += chunk.length;
  });
  const before = await during(dashboard, rollOut, windowMs / 4);
  const [stalled, held] = await Promise.all([
    Promise.all(Array.from({ length: READERS }, () => openStream(dashboard, subject))),
    during(dashboard, rollOut, windowMs / 3),
  ]);
  for (const stream of stalled) stream.destroy();
  const after = await during(dashboard, rollOut, windowMs / 4);
  const wasKept = !reader.destroyed;
  reader.destroy();
  const more = worst(held) - worst(before);
  const left = median(after) - worst(before);
  return {
    figure: `peak ${bytes(worst(before))} before, ${bytes(worst(held))} with them, then a median of ${bytes(median(after))}; one that reads got ${bytes(read)}${wasKept ? '' : ', and was dropped'}`,
    target: `at most ${bytes(MOST_BYTES)} more, and back to within ${NOISE * 100}%`,
    met: more <= MOST_BYTES && left <= NOISE * worst(before) && wasKept,
  };
}

export function runStalledReaders(options: Options, report: Report): Promise<void> {
  return withStandInFleet(options, { size: 1, namespaces: 200 }, async (fleet) => {
    const dashboard = await fleet.startDashboard();
    await fleet.untilHealthy(dashboard);
    const [member] = fleet.members;
    if (!member) throw new Error('The fleet is empty');
    await fleet.addPrunedVersions(dashboard, [member], VERSIONS - member.versions.length);
    await dashboard.text(pageUrl.deployment(member.ref));
    const rollOut = (): Promise<void> => fleet.swapVersions(member);
    report.add({
      what: `${READERS} readers never read the stream of a deployment with ${VERSIONS} versions`,
      ...(await measure(dashboard, member.ref, rollOut, options.window)),
    });

    // In trouble, their summaries are several times what a socket takes.
    const others = await fleet.add(LARGE_FLEET - 1);
    await fleet.crashLoopAll(others);
    const isRed = async (): Promise<boolean> =>
      (await dashboard.fleet()).filter(({ health, blind }) => health === 'critical' && !blind).length >= others.length;
    await waitFor('every verdict', isRed, { timeoutMs: 5 * MINUTE, intervalMs: 2 * SECOND });
    report.add({
      what: `${READERS} readers never read the stream of a fleet of ${LARGE_FLEET} in trouble`,
      ...(await measure(dashboard, 'fleet', rollOut, options.window)),
    });
  });
}
