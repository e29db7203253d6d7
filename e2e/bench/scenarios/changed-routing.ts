import { setTimeout as sleep } from 'node:timers/promises';
import { MINUTE, SECOND } from '@/lib/format/time';
import { apiUrl } from '@/lib/links/urls';
import type { DeploymentRef } from '@/lib/observation/ref';
import { defaultSettings } from '@/lib/settings/settings';
import type { DeploymentView, TimelineEvent } from '@/lib/views';
import { waitFor } from '../../lab/host/wait';
import type { Dashboard } from '../dashboard';
import { spread, time, timed, worst } from '../figures';
import type { Options } from '../options';
import type { Report } from '../report';
import { withStandInFleet } from '../stand-in/fleet';
import { budgetText, measureLoad } from '../temporal-load';

const NEVER_STARTED = 2000;
const SERVING = 10;
const CHANGES = 5;
const { pollIntervalMs } = defaultSettings;
export const SEEN_WITHIN_MS = 2 * pollIntervalMs;

/** Until the build is current both on the page and in the timeline. */
export function untilCurrent(dashboard: Dashboard, ref: DeploymentRef, buildId: string): Promise<number> {
  const changedAt = Date.now();
  const isSeen = async (): Promise<boolean> => {
    const view: DeploymentView = JSON.parse(await dashboard.text(apiUrl.deployment(ref)));
    if (!view.versions.some((version) => version.buildId === buildId && version.phase === 'current')) return false;
    const { events }: { events: TimelineEvent[] } = JSON.parse(
      await dashboard.text(`${apiUrl.deployment(ref)}/timeline`),
    );
    return events.some(
      (event) => event.kind === 'current' && event.buildId === buildId && Date.parse(event.at) > changedAt - MINUTE,
    );
  };
  return timed(() => waitFor(`${buildId} to be current`, isSeen, { timeoutMs: 4 * MINUTE, intervalMs: SECOND / 2 }));
}

/** At different moments of one poll interval. */
export function acrossInterval<T>(items: T[], change: (item: T) => Promise<number>): Promise<number[]> {
  return Promise.all(
    items.map((item, index) => sleep((index * pollIntervalMs) / items.length).then(() => change(item))),
  );
}

export function changedRouting(options: Options, report: Report): Promise<void> {
  return withStandInFleet(options, { size: SERVING, namespaces: 1 }, async (fleet) => {
    const [late] = (await fleet.addNeverStarted(NEVER_STARTED)).slice(-1);
    if (!late) throw new Error('No deployment was added');
    await fleet.stopController();
    const dashboard = await fleet.startDashboard();
    await fleet.untilHealthy(dashboard);
    await sleep(pollIntervalMs);

    let delays: number[] = [];
    let starts: number[] = [];
    const load = await measureLoad(fleet.temporal, async () => {
      fleet.temporal.register(late.app.temporalNamespace, late.registration);
      [delays, starts] = await Promise.all([
        acrossInterval(fleet.members.slice(0, CHANGES), (member) =>
          untilCurrent(dashboard, member.ref, member.routeToBuildWithoutPods()),
        ),
        acrossInterval([late], ({ ref, registration, current }) => {
          registration.makeCurrent(late.draining);
          registration.makeCurrent(current);
          return untilCurrent(dashboard, ref, current.buildId);
        }),
      ]);
    });
    const changed = new Set(fleet.members.slice(0, CHANGES).map(({ ref }) => ref.name));
    const green = (await dashboard.fleet()).filter(({ name, health }) => changed.has(name) && health === 'healthy');
    report.add({
      what: `Routing changed while the controller is down, among ${NEVER_STARTED} that never started, to the page and history`,
      figure: `${spread(delays)}, and ${green.length} are still green; one of those starts: ${time(worst(starts))}`,
      target: 'two poll intervals, 30 s',
      met: worst([...delays, ...starts]) <= SEEN_WITHIN_MS && green.length === 0,
    });
    report.add({ what: 'Calls a second meanwhile', figure: load.text, target: budgetText, met: load.withinBudget });
  });
}
