import { HOUR, iso, MINUTE, SECOND } from '@/lib/format/time';
import type { DeploymentRef } from '@/lib/observation/ref';
import { START } from '@/lib/testing/objects';
import type { Fate } from '@/lib/testing/work';
import type { World } from '@/lib/testing/world';
import { cluster, longest } from './extremes';
import { Recording } from './recordings';

const BEGIN = START + 2 * HOUR;
const END = BEGIN + 5 * MINUTE;

const refOf = (name: string): DeploymentRef => ({ cluster: 'prod', namespace: 'payments', name });
export const refs = {
  /** Its ramping build fails most workflows. */
  bad: refOf('charges'),
  /** Its new build leaves them stuck, and was promoted all at once. It has long names and no heartbeats. */
  stuck: refOf(longest('settlement-and-chargeback-')),
  /** Both builds fail. */
  together: refOf('refunds'),
  sound: refOf('invoices'),
  /** A ramp with no traffic. */
  idle: refOf('exports'),
  /** Promoted over an hour ago. */
  resting: refOf('ledger'),
};
export const builds = { old: '1.0.0-9996', new: '1.1.0-7bbf' };
export const longBuilds = { old: longest('2026.01.12-release-'), new: longest('2026.01.12-hotfix-') };
export const markup = `<img src=x onerror=alert(1)> ${longest('com.example.ledger.')} is not defined`;
/** When the bad build had its first traffic, but too little. */
export const earlyAt = iso(BEGIN + 50 * SECOND);

interface Options {
  ids?: typeof builds;
  everyMs?: number;
  heartbeats?: boolean;
  startAt?: number;
  pauseMs?: number;
}

/** The old build has served for ten minutes, and the new one has registered. */
function ready(recording: Recording, ref: DeploymentRef, options: Options = {}): World {
  const { ids = builds, everyMs = SECOND, heartbeats = true, startAt = BEGIN, pauseMs = HOUR } = options;
  const world = recording.world(ref, startAt - 10 * MINUTE);
  world.resource.steps = world.resource.steps.map((step) => ({ ...step, pauseMs }));
  world.deploy(ids.old, { heartbeats }).start();
  world.run().temporal.promote(ids.old);
  world.temporal.traffic.send(everyMs);
  world
    .skip(10 * MINUTE)
    .deploy(ids.new, { heartbeats })
    .start();
  return world.run(10 * SECOND);
}

function ramp(world: World, percentage: number): World {
  world.temporal.ramp(builds.new, percentage);
  return world;
}

function fail(world: World, fate: Fate, shareOf: (buildId: string) => number): World {
  world.temporal.traffic.fate = (buildId, chance) => (chance < shareOf(buildId) ? fate : 'completed');
  return world;
}

/** Rollouts under traffic, one for each thing that the comparison can say. */
export function ramps(): Recording {
  const recording = new Recording();
  const bad = fail(ready(recording, refs.bad, { pauseMs: 3 * MINUTE }), 'failed', (id) =>
    id === builds.new ? 0.85 : 0.02,
  );
  ramp(ramp(bad, 10).run(3 * MINUTE), 50);

  const stuck = ready(recording, refs.stuck, { ids: longBuilds, heartbeats: false });
  fail(stuck, 'stuck', (id) => Number(id === longBuilds.new)).temporal.promote(longBuilds.new);
  stuck.temporal.traffic.message = markup;

  const together = fail(ramp(ready(recording, refs.together), 50).run(MINUTE), 'failed', () => 0.9);
  const sound = ramp(ready(recording, refs.sound), 50);
  const idle = ramp(ready(recording, refs.idle, { everyMs: Infinity }), 10);

  const resting = ready(recording, refs.resting, { everyMs: 10 * SECOND, startAt: BEGIN - 70 * MINUTE });
  resting.temporal.promote(builds.new);
  resting
    .run()
    .skip(10 * MINUTE)
    .run()
    .skip(HOUR);

  for (const world of [bad, stuck, together, sound, idle, resting]) world.run(END - world.now - SECOND);
  recording.watch(BEGIN - 80 * MINUTE, END, (at) => cluster('prod', at));
  return recording;
}
