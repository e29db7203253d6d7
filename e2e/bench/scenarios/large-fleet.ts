import { setTimeout as sleep } from 'node:timers/promises';
import { MINUTE, SECOND } from '@/lib/format/time';
import { apiUrl } from '@/lib/links/urls';
import type { DeploymentView } from '@/lib/views';
import { waitFor } from '../../lab/host/wait';
import type { Dashboard } from '../dashboard';
import { bytes, spread, time, worst } from '../figures';
import type { Options } from '../options';
import { progress, type Report } from '../report';
import { type StandInFleet, withStandInFleet } from '../stand-in/fleet';
import type { StandInMember } from '../stand-in/member';
import { budgetText, measureLoad } from '../temporal-load';
import { openViewer } from '../viewer';
import { measureRest, type Rest, reportGrowth } from './rest';

const GROWTH = 10;
const NAMESPACES = 50;
const CRASHES = 5;
const COLD_START_MS = 3 * MINUTE;

interface Settled {
  dashboard: Dashboard;
  startMs: number | undefined;
  rest: Rest;
  calls: string;
  withinBudget: boolean;
}

/** A cold start that never ends is a missed row, and the rest is still measured. */
async function settle(
  fleet: StandInFleet,
  options: Options,
  report: Report,
  meanwhile?: (dashboard: Dashboard) => Promise<void>,
): Promise<Settled> {
  const size = fleet.members.length;
  const dashboard = await fleet.startDashboard();
  if (meanwhile) await report.attempt('a crash loop in a cold start', () => meanwhile(dashboard));
  const startMs = await report.attempt(`every verdict, at ${size}`, () =>
    fleet.untilHealthy(dashboard, COLD_START_MS + MINUTE),
  );
  if (startMs !== undefined) progress(`${size} deployments are healthy after ${time(startMs)}`);
  // The calls that queued up in the cold start are still being made.
  await sleep(options.window);
  const resting = measureRest({ dashboard, fleet: { size }, options });
  const { text, withinBudget } = await measureLoad(fleet.temporal, () => resting);
  return { dashboard, startMs, rest: await resting, calls: text, withinBudget };
}

/** From the pod's first exit, once its verdict `isReady`, to a critical verdict on the deployment's stream. */
async function timeToRed(
  fleet: StandInFleet,
  dashboard: Dashboard,
  member: StandInMember,
  isReady = ({ health }: DeploymentView): boolean => health === 'healthy',
): Promise<number> {
  const { heard, close } = await openViewer(dashboard, member.ref);
  const firstAt = (is: (view: DeploymentView) => boolean): number | undefined =>
    heard.find((event) => event.type === 'deployment' && is(event.data))?.at;
  try {
    await waitFor('a verdict before the crash', () => firstAt(isReady), { timeoutMs: COLD_START_MS });
    const crashedAt = Date.now();
    await fleet.crashLoop(member);
    const redAt = (): number | undefined => firstAt(({ health }) => health === 'critical');
    return (await waitFor('a critical verdict', redAt, { timeoutMs: MINUTE })) - crashedAt;
  } finally {
    close();
  }
}

function reportRed(report: Report, when: string, delays: number[]): void {
  const what = `A crash loop, to a critical verdict, ${when}`;
  report.add({ what, figure: spread(delays), target: 'at most 5 s', met: worst(delays) <= 5 * SECOND });
}

/** As soon as Kubernetes is listed, when all that the deployment needs from Temporal waits behind the fleet. */
async function crashInColdStart(fleet: StandInFleet, dashboard: Dashboard, member: StandInMember): Promise<number> {
  const isKnown = (): Promise<string> => dashboard.text(apiUrl.deployment(member.ref));
  await waitFor('its first verdict', isKnown, { timeoutMs: COLD_START_MS, intervalMs: SECOND / 2 });
  const isListed = ({ facts }: DeploymentView): boolean => facts?.loading === false;
  return timeToRed(fleet, dashboard, member, isListed).finally(() => fleet.recover([member]));
}

/** The members crash one by one, once all the others are red. */
async function crashInOutage(fleet: StandInFleet, dashboard: Dashboard, members: StandInMember[]): Promise<number[]> {
  const others = fleet.members.filter((member) => !members.includes(member));
  const startedAt = Date.now();
  await fleet.crashLoopAll(others);
  const areRed = async (): Promise<boolean> =>
    (await dashboard.fleet()).filter(({ health }) => health === 'critical').length >= others.length;
  await waitFor('the fleet to be red', areRed, { timeoutMs: COLD_START_MS, intervalMs: 5 * SECOND });
  progress(`${others.length} crash loops were written and red in ${time(Date.now() - startedAt)}`);
  const delays: number[] = [];
  for (const member of members) delays.push(await timeToRed(fleet, dashboard, member));
  progress(`At most ${bytes(dashboard.usage().peakBytes)} have been resident`);
  return delays;
}

function reportCost(report: Report, where: string, { dashboard, startMs, rest, calls, withinBudget }: Settled): void {
  if (startMs !== undefined) {
    const what = `Cold start to every verdict, ${where}`;
    report.add({ what, figure: time(startMs), target: 'at most 3 min', met: startMs <= COLD_START_MS });
  }
  const { peakBytes } = dashboard.usage();
  report.add({
    what: `Resident memory, ${where}`,
    figure: `${bytes(rest.residentBytes)} at rest, and ${bytes(peakBytes)} at most since the start`,
    target: 'at most 1 GB',
    met: peakBytes <= 1e9,
  });
  report.add({
    what: `CPU at rest, ${where}`,
    figure: `${rest.cores.toFixed(2)} of a core`,
    target: 'at most 1',
    met: rest.cores <= 1,
  });
  const what = `Calls a second to the busiest Temporal namespace at rest, ${where}`;
  report.add({ what, figure: calls, target: budgetText, met: withinBudget });
}

/** Ten times `--size`, and a tenth of that in a tenth of the namespaces. Each has a cluster of its own. */
function withFleets(options: Options, use: (large: StandInFleet, tenth: StandInFleet) => Promise<void>): Promise<void> {
  const { size } = options;
  return withStandInFleet(options, { size: size * GROWTH, namespaces: NAMESPACES }, (large) =>
    withStandInFleet(options, { size, namespaces: NAMESPACES / GROWTH }, (tenth) => use(large, tenth)),
  );
}

export async function largeFleet(options: Options, report: Report): Promise<void> {
  const where = `at ${options.size * GROWTH} in ${NAMESPACES} namespaces of a stand-in`;
  await withFleets(options, async (fleet, tenth) => {
    const crashMeanwhile = async (dashboard: Dashboard): Promise<void> => {
      const late = fleet.members.at(-CRASHES - 1);
      if (late) reportRed(report, `in the cold start, ${where}`, [await crashInColdStart(fleet, dashboard, late)]);
    };
    const [large, small] = await Promise.all([
      settle(fleet, options, report, crashMeanwhile),
      settle(tenth, options, report).finally(() => tenth.stopDashboards()),
    ]);
    reportCost(report, where, large);
    reportGrowth(report, small.rest, large.rest, [small.startMs, large.startMs]);
    const delays: number[] = [];
    for (const member of fleet.members.slice(-CRASHES)) delays.push(await timeToRed(fleet, large.dashboard, member));
    reportRed(report, where, delays);
    const inOutage = await crashInOutage(fleet, large.dashboard, fleet.members.slice(0, CRASHES));
    reportRed(report, `while all the others crash too, ${where}`, inOutage);
  });
}
