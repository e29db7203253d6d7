import { setTimeout as sleep } from 'node:timers/promises';
import { MINUTE, SECOND } from '@/lib/format/time';
import { pageUrl } from '@/lib/links/urls';
import type { StreamSubject } from '@/lib/views';
import { waitFor } from '../../lab/host/wait';
import type { Dashboard } from '../dashboard';
import { bytes, worst } from '../figures';
import { type Inspected, inspected } from '../live-heap';
import type { Options } from '../options';
import type { Report, Row } from '../report';
import { withStandInFleet } from '../stand-in/fleet';
import { openStream } from '../viewer';

const READERS = 200;
const VERSIONS = 35;
const EACH_NAMESPACE = 50;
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

/** Resident memory once it is down to `most`, or after `ms`. V8 gives memory back only when it has little to do. */
async function settled(dashboard: Dashboard, most: number, ms: number): Promise<number> {
  const endAt = Date.now() + ms;
  while (dashboard.usage().residentBytes > most && Date.now() < endAt) await sleep(STEP_MS);
  return dashboard.usage().residentBytes;
}

async function measure(
  dashboard: Dashboard,
  subject: StreamSubject,
  rollOut: () => Promise<void>,
  { options: { window: windowMs }, collect }: Inspected,
): Promise<Omit<Row, 'what'>> {
  let read = 0;
  const reader = (await openStream(dashboard, subject)).on('data', (chunk: Buffer) => {
    read += chunk.length;
  });
  const first = await collect(dashboard);
  // The heap needs that long to grow back to its usual size.
  const before = await during(dashboard, rollOut, windowMs / 2);
  const [stalled, held] = await Promise.all([
    Promise.all(Array.from({ length: READERS }, () => openStream(dashboard, subject))),
    during(dashboard, rollOut, windowMs / 4),
  ]);
  for (const stream of stalled) stream.destroy();
  const after = await settled(dashboard, (1 + NOISE) * worst(before), windowMs / 2);
  const last = await collect(dashboard);
  const wasKept = !reader.destroyed;
  reader.destroy();
  const more = worst(held) - worst(before);
  return {
    figure: `peak ${bytes(worst(before))} before, ${bytes(worst(held))} with them, then ${bytes(after)}; with the garbage collected, ${bytes(first.resident)} before and ${bytes(last.resident)} after; one that reads got ${bytes(read)}${wasKept ? '' : ', and was dropped'}`,
    target: `at most ${bytes(MOST_BYTES)} more, and back to within ${NOISE * 100}%`,
    met: more <= MOST_BYTES && after <= (1 + NOISE) * worst(before) && wasKept,
  };
}

export async function runStalledReaders(options: Options, report: Report): Promise<void> {
  const size = 2 * options.size;
  const inspector = await inspected(options);
  await withStandInFleet(
    inspector.options,
    { size: 1, namespaces: Math.ceil(size / EACH_NAMESPACE) },
    async (fleet) => {
      const dashboard = await fleet.startDashboard();
      await fleet.untilHealthy(dashboard);
      const [member] = fleet.members;
      if (!member) throw new Error('The fleet is empty');
      await fleet.addPrunedVersions(dashboard, [member], VERSIONS - member.versions.length);
      await dashboard.text(pageUrl.deployment(member.ref));
      const rollOut = (): Promise<void> => fleet.swapVersions(member);
      report.add({
        what: `${READERS} readers never read the stream of a deployment with ${VERSIONS} versions`,
        ...(await measure(dashboard, member.ref, rollOut, inspector)),
      });

      // In trouble, their summaries are more than a socket takes.
      const others = await fleet.add(size - 1);
      await fleet.crashLoopAll(others);
      const isRed = async (): Promise<boolean> =>
        (await dashboard.fleet()).filter(({ health, blind }) => health === 'critical' && !blind).length >=
        others.length;
      await waitFor('every verdict', isRed, { timeoutMs: 5 * MINUTE, intervalMs: 2 * SECOND });
      report.add({
        what: `${READERS} readers never read the stream of a fleet of ${size} in trouble`,
        ...(await measure(dashboard, 'fleet', rollOut, inspector)),
      });
    },
  );
}
