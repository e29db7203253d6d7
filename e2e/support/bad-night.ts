import { HOUR, iso, MINUTE, SECOND } from '@/lib/format/time';
import type { DeploymentRef } from '@/lib/observation/ref';
import { bothTypes, START } from '@/lib/testing/objects';
import { settled, type World } from '@/lib/testing/world';
import { cluster } from './extremes';
import { Recording } from './recordings';

const BEGIN = START + 2 * HOUR;
const END = BEGIN + 4 * MINUTE;
const SIZE = 80;
const owners = ['growth', 'discovery', 'money', 'platform', undefined];

export const lastWords = 'FATAL: password authentication failed for user "cart"';
/** Before anything went wrong. */
export const calmAt = iso(BEGIN - SECOND);

export function refOf(key: string): DeploymentRef {
  const [namespace = '', name = ''] = key.split('/');
  return { cluster: 'prod', namespace, name };
}

function crash(world: World, quote: string): void {
  world.build('v1').crashLoop();
  const run = { pod: world.build('v1').pod.name, finishedAt: world.now, quote, terminationMessage: [], lines: [quote] };
  const crashLogs = [{ group: 'v1', container: 'worker', exitCode: 1, run, problem: null }];
  const observe = world.observe.bind(world);
  world.observe = () => {
    const observation = observe();
    return { ...observation, kubernetes: { ...observation.kubernetes, crashLogs } };
  };
}

function offer(world: World): World {
  world.deploy('v2', world.build('v1').worker).start();
  return world.run(10 * SECOND);
}

/** By deployment: its owner, and what happens to it. The first eight are problems. */
const stories: Record<string, [string, (world: World) => void]> = {
  'checkout/checkout-abandon': [
    'shop',
    (world) => {
      crash(world.run(30 * SECOND), lastWords);
      world.build('v1').enqueue(420, { name: 'checkout-abandon' });
    },
  ],
  'payments/charges': [
    'money',
    (world) => {
      world.resource.steps = world.resource.steps.map((step) => ({ ...step, pauseMs: HOUR }));
      world.temporal.traffic.send(2 * SECOND).fate = (buildId) => (buildId === 'v2' ? 'failed' : 'completed');
      offer(world).temporal.ramp('v2', 50);
    },
  ],
  'media/transcoder': ['media', (world) => world.build('v1').crashLoop(137, 'OOMKilled')],
  'mail/digest': ['growth', (world) => crash(world.run(), 'panic: SMTP_HOST is not set')],
  'billing/invoicer': [
    'money',
    (world) => offer(world).build('v2').gate({ status: 'Failed', failure: 'ledger schema 41 expected, found 40' }),
  ],
  'search/indexer': [
    'discovery',
    (world) => {
      world.temporal.tellsPartitions = true;
      const build = world.build('v1').scale(3).start();
      world.run(MINUTE);
      build.set({ frozenPods: [build.pod.name] });
    },
  ],
  'media/thumbnails': ['media', (world) => world.deploy('v2').wait('ImagePullBackOff', 'manifest unknown')],
  'search/crawler': ['discovery', (world) => world.build('v1').autoscale({ min: 1 }).scalerError('connection refused')],
  'accounts/refunds': [
    'ledger',
    (world) => {
      offer(world).temporal.promote('v2');
      world.run(30 * SECOND).deploy('v1');
      world.temporal.promote('v1');
    },
  ],
  'accounts/payouts': [
    'ledger',
    (world) => {
      world.resource.strategy = 'Manual';
      offer(world);
    },
  ],
  'old/leaving': [
    'archive',
    (world) => {
      world.resource.deletingAt = world.now;
      world.temporal.promote(null);
      world.build('v1').deleteDeployment();
    },
  ],
  'old/gone': [
    'archive',
    (world) => {
      world.deleted = true;
    },
  ],
};

/** Copies of one world's last moment, since to simulate each one would take too long. */
function recordCalm(recording: Recording, count: number): void {
  const world = settled();
  const shiftMs = END - SECOND - world.now;
  for (let index = 0; index < count; index++) {
    world.resource.owner = owners[index % owners.length];
    const json = JSON.stringify(world.observe(), (key, value) => (/At$/.test(key) && value ? value + shiftMs : value));
    const renamed = json.replaceAll('orders', `service-${index}`).replaceAll('shop', `team-${index % 10}`);
    recording.note(END - SECOND, JSON.parse(renamed));
  }
}

/** Eight problems among the 80 deployments of several teams, and one deployment that was deleted. */
export function badNight(): Recording {
  const recording = new Recording();
  for (const [key, [owner, happen]] of Object.entries(stories)) {
    const ref = refOf(key);
    const world = recording.world(ref, BEGIN - 3 * MINUTE);
    world.resource.owner = owner;
    world.deploy('v1', { queues: bothTypes(ref.name) }).start();
    world.run().temporal.promote('v1');
    happen(world.run(BEGIN - world.now));
    world.run(END - world.now - SECOND);
  }
  recordCalm(recording, SIZE + 1 - Object.keys(stories).length);
  recording.watch(BEGIN - 3 * MINUTE, END, (at) => cluster('prod', at));
  return recording;
}
