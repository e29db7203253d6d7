import { setTimeout as sleep } from 'node:timers/promises';
import { defaultSettings } from '@/lib/settings/settings';
import type { Bench } from '../bench';
import { coresBetween } from '../dashboard';
import type { Options } from '../options';
import { budgetText, type Load, measureLoad } from '../temporal-load';
import { openStream } from '../viewer';

const VIEWERS = 200;
/** Two windows catch different parts of the slower rounds of reading. */
const SAME_WITHIN = 0.1;

/** Queues are read in bursts, so a window holds whole poll intervals. */
function windowMs({ window }: Options): number {
  return Math.ceil(window / defaultSettings.pollIntervalMs) * defaultSettings.pollIntervalMs;
}

export async function loadAlone({ servers, options, report }: Bench): Promise<Load> {
  const load = await measureLoad(servers, () => sleep(windowMs(options)));
  report.add({
    what: 'Calls a second to the busiest Temporal namespace, no viewer',
    figure: load.text,
    target: budgetText,
    met: load.withinBudget,
  });
  return load;
}

/** Half follow the fleet and half a deployment. Their arrival is inside the window. */
export async function loadWithViewers(bench: Bench, alone: Load): Promise<void> {
  const { servers, options, report, dashboard, fleet } = bench;
  const before = dashboard.usage();
  let kept = 0;
  const load = await measureLoad(servers, async () => {
    const opening = Array.from({ length: VIEWERS }, async (_, index) => {
      await sleep((index * windowMs(options)) / 10 / VIEWERS);
      const ref = index % 2 === 0 ? fleet.members[(index / 2) % fleet.size]?.ref : undefined;
      return (await openStream(dashboard, ref ?? 'fleet')).resume();
    });
    const [streams] = await Promise.all([Promise.all(opening), sleep(windowMs(options))]);
    kept = streams.filter((stream) => !stream.destroyed).length;
    for (const stream of streams) stream.destroy();
  });
  const cores = coresBetween(before, dashboard.usage());
  report.add({
    what: `Calls a second to the busiest Temporal namespace, ${VIEWERS} viewers`,
    figure: `${load.text}; in all ${load.perSecond.toFixed(1)} against ${alone.perSecond.toFixed(1)} with none; ${kept} streams stayed open, on ${cores.toFixed(2)} of a core`,
    target: `${budgetText}, and the same within ${SAME_WITHIN * 100}%`,
    met: load.withinBudget && kept === VIEWERS && Math.abs(load.perSecond / alone.perSecond - 1) <= SAME_WITHIN,
  });
}
