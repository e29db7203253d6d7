import { HOUR, MINUTE, SECOND } from '@/lib/format/time';
import { START } from '@/lib/testing/objects';
import type { World } from '@/lib/testing/world';
import { cluster } from './extremes';
import { Recording } from './recordings';

const minute = (count: number): number => START + count * MINUTE;
const [STOPPED, STARTED, END] = [30, 40, 60].map(minute) as [number, number, number];

type Script = Record<number, (world: World) => void>;

function release(world: World, id: string): void {
  world.deploy(id).start();
  world.run(10 * SECOND);
}

const scripts: Record<string, Script> = {
  'discovery search indexer': {
    5: (world) => release(world, '1.8.0'),
    6: ({ temporal }) => temporal.ramp('1.8.0', 10),
    7: ({ temporal }) => temporal.promote('1.8.0'),
  },
  'money payments refunds': {
    12: (world) => release(world, '2.4.0'),
    13: ({ temporal }) => temporal.ramp('2.4.0', 10),
    18: (world) => {
      world.deploy('v1');
      world.temporal.ramp(null);
    },
  },
  'shop checkout cart': {
    15: (world) => world.build('v1').crashLoop(137, 'OOMKilled').enqueue(310),
    23: (world) => world.build('v1').start().enqueue(0),
    50: (world) => {
      release(world, '0.13.2');
      world.temporal.promote('0.13.2');
    },
    54: (world) => world.build('0.13.2').crashLoop().enqueue(42),
  },
};

/**
 * An hour of three teams: a promotion, a rollback, an outage that ends, ten minutes without Rollcall, and an outage
 * that follows a rollout and is still open.
 */
export function shift(): Recording {
  const recording = new Recording();
  recording.watch(START, STOPPED, (at) => cluster('prod', at));
  recording.watch(STARTED, END, (at) => cluster('prod', at));
  for (const [names, script] of Object.entries(scripts)) {
    const [owner, namespace = '', name = ''] = names.split(' ');
    const world = recording.world({ cluster: 'prod', namespace, name }, START);
    world.resource.owner = owner;
    world.resource.steps = world.resource.steps.map((step) => ({ ...step, pauseMs: HOUR }));
    release(world, 'v1');
    world.temporal.promote('v1');
    for (let count = 1; minute(count) <= END; count++) {
      world.run(minute(count) - world.now - SECOND);
      if (minute(count) === STOPPED) world.stopRollcall();
      if (minute(count) === STARTED) world.skip(SECOND).startRollcall();
      script[count]?.(world);
    }
  }
  return recording;
}
