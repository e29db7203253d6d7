import { MINUTE, SECOND } from '@/lib/format/time';
import type { Bench } from '../bench';
import { time } from '../figures';
import { budgetText, measureLoad } from '../temporal-load';

/** Every deployment of the fleet works, so any verdict but `healthy` is not yet the right one. */
export function untilEveryVerdict({ dashboard, fleet }: Bench): Promise<number> {
  return dashboard.untilHealthy(fleet.size, Math.min(4 * MINUTE, 30 * SECOND + fleet.size * SECOND));
}

/** The dashboard has just started on an empty data folder. */
export async function coldStart(bench: Bench): Promise<void> {
  const { report, fleet, servers } = bench;
  const load = await measureLoad(servers, async () => {
    const ms = await untilEveryVerdict(bench);
    const what = `Cold start to every verdict, at ${fleet.size}`;
    report.add({ what, figure: time(ms), target: 'at most 2 min', met: ms <= 2 * MINUTE });
  });
  report.add({
    what: 'Calls a second to the busiest Temporal namespace, during a cold start',
    figure: load.text,
    target: budgetText,
    met: load.withinBudget,
  });
}

/** The dashboard has just become ready on the data folder of an earlier one. */
export async function restart({ dashboard, fleet, report }: Bench): Promise<void> {
  const readyMs = Date.now() - dashboard.startedAt;
  const listed = (await dashboard.fleet()).length;
  const hasRows = (await dashboard.text('/')).includes('data-deployment=');
  report.add({
    what: `A restart, to the fleet page from stored history, at ${fleet.size}`,
    figure: `${time(Date.now() - dashboard.startedAt)} (ready after ${time(readyMs)}); the first reply lists ${listed}`,
    target: 'the first reply lists all',
    met: listed === fleet.size && hasRows,
  });
}
