import { DAY, iso, MINUTE, SECOND } from '@/lib/format/time';
import type { ClusterObservation, Problem, TemporalAccess, TemporalStatus, WatchStatus } from '@/lib/observation';
import { uniformCoverage } from '@/lib/observation/unseen';
import { bothTypes, START } from '@/lib/testing/objects';
import { blind, controller, crashing, crdsOf, installed, managerPod, seen } from '@/lib/testing/platform';
import { asleep, withCandidate } from '@/lib/testing/stories';
import { settled, type World } from '@/lib/testing/world';
import { Recording } from './recordings';

/** As long as Kubernetes allows, with no hyphen to break at near its end. */
export function longest(start: string): string {
  return start.padEnd(63, 'withoutanyplacetobreak');
}

const END = START + 7 * DAY;
const RECENT = END - 2 * MINUTE;
const EARLY_END = START + 6 * MINUTE;

export const wide = {
  ref: {
    cluster: longest('arn-aws-eks-eu-central-1-cluster-'),
    namespace: longest('payments-reconciliation-'),
    name: longest('settlement-and-chargeback-'),
  },
  current: longest('2026.01.12-release-'),
  ramping: longest('2026.01.12-hotfix-'),
  queues: Array.from({ length: 40 }, (_, index) => longest(`ledger-${index + 10}-`)),
};
export const veteran = {
  ref: { cluster: 'prod', namespace: 'shop', name: 'orders' },
  /** Pruned a week before the recording ends. */
  oldBuild: '1.3.0',
  oldAt: iso(START + 14 * SECOND),
  unwatchedAt: iso(START + DAY),
};
export const versionlessRef = { ...veteran.ref, name: 'returns' };
export const legacyRef = { cluster: 'staging', namespace: 'shop', name: 'invoices' };

function until(world: World, at: number): World {
  return world.run(at - world.now - SECOND);
}

function watch(kind: WatchStatus['kind'], resource: string, at: number, problem: Problem | null = null): WatchStatus {
  return { kind, resource, namespace: null, coverage: problem ? 'failed' : 'synced', lastGoodAt: at, problem };
}

function temporal(hostPort: string, at: number, access: Partial<TemporalAccess> = {}): TemporalStatus {
  const plain = { mode: 'plaintext', credentialsFrom: 'connection', route: 'direct', certificate: null } as const;
  const reading = { lastGoodAt: at, problem: null, stretch: 1, callsPerSecond: 2.4, deployments: ['shop/orders'] };
  const names = { key: hostPort, hostPort, address: hostPort, namespace: 'default' };
  return { ...names, ...reading, access: { connections: ['shop/temporal'], missingFeatures: [], ...plain, ...access } };
}

export function cluster(name: string, at: number, sound = installed('1.12.0')): ClusterObservation {
  const watches = [
    watch('workerDeployments', 'workerdeployments.temporal.io', at),
    watch('pods', 'pods', at),
    watch('scaledObjects', 'scaledobjects.keda.sh', at),
    watch('controllers', 'deployments.apps', at),
  ];
  return { ...sound, cluster: name, context: name, watches, temporal: [temporal('temporal.example:7233', at)] };
}

/** Every kind of row that the Platform page has for a connection. */
function wideCluster(at: number): ClusterObservation {
  const { namespace } = wide.ref;
  const connections = Array.from({ length: 12 }, (_, index) => `team-${index}/temporal`);
  const certificate = { holder: `${namespace}/${longest('client-certificate-')}`, endsAt: END + 5 * DAY };
  const missingFeatures = ['worker heartbeats', 'backlog per version'];
  return {
    ...cluster(wide.ref.cluster, at),
    temporal: [
      { ...temporal(`${namespace}.tmprl.cloud:7233`, at, { mode: 'mtls', certificate, connections }), stretch: 2.5 },
      temporal('frontend.temporal.svc:7233', at, { route: 'tunnel', missingFeatures }),
      temporal('eu.example:7233', at, { mode: 'api-key', credentialsFrom: 'settings', route: 'mapped' }),
    ],
  };
}

function withControllerDown(at: number): ClusterObservation {
  const controllers = [controller('1.7.0', { ready: 0 })];
  const broken = { controllers, pods: seen(managerPod('1.7.0', crashing)), ...crdsOf('1.6.0', false) };
  return cluster('staging', at, installed('1.7.0', { ...broken, webhooks: blind('forbidden') }));
}

function recordVeteran(recording: Recording): void {
  const world = recording.world(veteran.ref, START);
  for (let minor = 0; minor < 100; minor++) {
    const id = `1.${minor}.0`;
    world.deploy(id).start();
    world.tick().temporal.promote(id);
    world.temporal.drain(`1.${minor - 1}.0`);
    world.now += 3 * SECOND;
    // To look at each of them would take several seconds.
    if (minor > 4 && minor % 10 !== 9) continue;
    world.tick().look();
    for (const old of [...world.builds.values()].filter((build) => build.id !== id)) {
      world.temporal.deleteVersion(old.id);
      old.deleteDeployment();
    }
  }
  until(world, EARLY_END).stopRollcall().now = RECENT;
  until(world.startRollcall(), END);
}

function recordWide(recording: Recording): void {
  const world = recording.world(wide.ref, END - MINUTE);
  const queues = bothTypes(...wide.queues);
  world.deploy(wide.current, { queues }).start();
  world.run().temporal.promote(wide.current);
  world.deploy(wide.ramping, { queues }).start().autoscale({ min: 1 });
  world.run().temporal.ramp(wide.ramping, 10);
  world.skip(20 * SECOND);
  world.build(wide.current).crashLoop(137, 'OOMKilled').enqueue(123_456);
  world.skip(25 * SECOND);
}

function recordLegacy(recording: Recording): void {
  const world = recording.world(legacyRef, END - MINUTE);
  world.resource.legacy = { hasTwin: false };
  world.deploy('v1').start();
  world.run().temporal.promote('v1');
  until(world, END);
}

/** Copies of a few worlds' last moment, since to simulate each one would take too long. */
function recordCrowd(recording: Recording, count: number): void {
  const ramping = withCandidate();
  ramping.temporal.ramp('v2', 50);
  const broken = settled();
  broken.build('v1').crashLoop();
  const gated = withCandidate();
  gated.build('v2').gate({ status: 'Failed', failure: 'ledger schema 41 expected, found 40' });
  const worlds = [broken.run(), ramping.run(), gated.run(30 * SECOND), asleep(), settled()];
  for (let index = 0; index < count; index++) {
    const world = worlds[index % 60] ?? worlds.at(-1);
    if (!world) continue;
    const shiftMs = END - SECOND - world.now;
    const json = JSON.stringify(world.observe(), (key, value) => (/At$/.test(key) && value ? value + shiftMs : value));
    const renamed = json.replaceAll('orders', `service-${index}`).replaceAll('shop', `team-${index % 25}`);
    recording.note(END - SECOND, JSON.parse(renamed));
  }
}

/** 500 deployments in three clusters, with a week of history. */
export function crowded(): Recording {
  const recording = new Recording();
  for (const observe of [(at: number) => cluster('prod', at), wideCluster, withControllerDown]) {
    recording.watch(RECENT, END, observe);
  }
  recording.watch(START, EARLY_END, (at) => cluster('prod', at));
  recordVeteran(recording);
  recordWide(recording);
  recordLegacy(recording);
  recordCrowd(recording, 497);
  return recording;
}

export function empty(): Recording {
  const recording = new Recording();
  recording.watch(START, START, (at) => ({ ...cluster('prod', at), temporal: [] }));
  return recording;
}

/** Only its own namespace may be listed. */
export function partial(): Recording {
  const recording = new Recording();
  const world = recording.world(veteran.ref, START);
  world.deploy('v1').start();
  world.run().temporal.promote('v1');
  const problem = { kind: 'forbidden', detail: 'cannot list at the cluster scope', sinceAt: START } as const;
  recording.watch(START, world.run(2 * MINUTE).now, (at) => {
    const list = watch('workerDeployments', 'workerdeployments.temporal.io', at);
    const refused = { ...list, coverage: 'failed', lastGoodAt: null, problem, narrowedTo: 'shop' } as const;
    return { ...cluster('prod', at), watches: [refused, { ...list, namespace: 'shop' }] };
  });
  return recording;
}

/** One deployment has no version yet, and the other's only version has no pod. */
export function unstarted(): Recording {
  const recording = new Recording();
  recording.world(versionlessRef, START).run(30 * SECOND);
  const world = recording.world(veteran.ref, START);
  world.deploy('v1').scale(0);
  recording.watch(START, world.run(30 * SECOND).now, (at) => cluster('prod', at));
  return recording;
}

/** Kubernetes and Temporal both stop answering. */
export function silent(): Recording {
  const recording = new Recording();
  const world = recording.world(veteran.ref, START);
  world.deploy('v1').start();
  world.run().temporal.promote('v1');
  const sinceAt = world.run(30 * SECOND).now;
  Object.assign(world, { temporalDown: true, coverage: uniformCoverage('failed') });
  const problem = { kind: 'timeout', detail: 'no answer in 8 s', sinceAt } as const;
  recording.watch(START, world.run(3 * MINUTE).now, (at) => {
    const sound = cluster('prod', Math.min(at, sinceAt));
    if (at <= sinceAt) return sound;
    const watches = sound.watches.map((each) => ({ ...each, coverage: 'failed' as const, problem }));
    const lost = blind('timeout');
    const unread = { pods: lost, served: lost, definitions: lost, webhooks: lost, keda: lost, certManager: lost };
    const { platform } = installed('1.12.0', unread);
    return { ...sound, platform, watches, temporal: sound.temporal.map((each) => ({ ...each, problem })) };
  });
  return recording;
}

/** Two builds that share one queue. The newer has a queue of its own, and a name that means something to Next. */
export function awkward(): Recording {
  const recording = new Recording();
  const world = recording.world(veteran.ref, START);
  world.deploy('v1', { queues: bothTypes('orders') }).start();
  world.run().temporal.promote('v1');
  world.run(30 * SECOND);
  world.deploy('v2.rsc', { queues: bothTypes('audit', 'orders') }).start();
  world.run(10 * SECOND).temporal.ramp('v2.rsc', 50);
  world.run(MINUTE).temporal.promote('v2.rsc');
  recording.watch(START, world.run(30 * SECOND).now, (at) => cluster('prod', at));
  return recording;
}
