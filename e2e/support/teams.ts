import { assess } from '@/lib/assess';
import { DAY, iso, MINUTE, SECOND } from '@/lib/format/time';
import type { ClusterObservation, Problem, TemporalStatus, UnservedQueue, WatchStatus } from '@/lib/observation';
import { controllerGroup } from '@/lib/scene/crashes';
import { crashLog } from '@/lib/testing/crash-logs';
import { bothTypes, START } from '@/lib/testing/objects';
import { controller, crashing, installed, managerPod, seen } from '@/lib/testing/platform';
import { World } from '@/lib/testing/world';
import { cluster } from './extremes';
import { Recording } from './recordings';

/** Every name of the other team holds this word: its cluster, namespaces, deployments, builds, queues, pods and owner. */
export const THEIRS = 'zebra';
export const ours = { cluster: 'prod', namespace: 'shop', name: 'orders', buildId: 'v1', owner: 'storefront' };
export const theirs = {
  cluster: 'prod',
  namespace: 'zebra',
  name: 'zebra-ledger',
  buildId: 'zebra-v1',
  owner: 'zebra-team',
};
export const theirsElsewhere = { ...theirs, cluster: 'zebra-eu', namespace: 'shop' };

const CALM = START + 30 * SECOND;
const TROUBLE = START + MINUTE;
const MENDED = START + 5 * MINUTE;
const END = START + 8 * MINUTE;
/** Before anything, while all is well, before findings have lasted for the hold time, and with all of them open. */
export const moments = [START - MINUTE, CALM, TROUBLE + 30 * SECOND, MENDED - 10 * SECOND].map(iso);

function until(world: World, at: number): World {
  return world.run(at - world.now);
}

function serving(world: World, queues: string[]): World {
  world.deploy('v1', { queues: bothTypes(...queues) }).start();
  world.run().temporal.promote('v1');
  return until(world, TROUBLE);
}

/** It crashes, and its next build drops a queue on which tasks wait. */
function recordTheirs(recording: Recording, { cluster, namespace }: typeof theirs): void {
  const world = new World({}, { cluster, namespace, name: 'orders' });
  world.resource.owner = theirs.owner;
  world.judge = (observation, ...rest) => {
    const json = JSON.stringify(observation).replaceAll('orders', theirs.name);
    recording.note(world.now, JSON.parse(json.replace(/\bv\d\b/g, 'zebra-$&')));
    return assess(observation, ...rest);
  };
  serving(world, ['orders', 'zebra-nightly', 'mail']);
  world.deploy('v2', { queues: bothTypes('orders', 'mail') }).start();
  world.run().temporal.promote('v2');
  const queue = { name: 'zebra-nightly', type: 'workflow' } as const;
  world.temporal.waiting.push({ buildId: null, queue, count: 7, sinceAt: world.now, dispatchRate: 0 });
  world.build('v2').crashLoop();
  until(world, END);
}

/** The other team takes the queue that both poll, gives it back, and takes it again. */
function recordOurs(recording: Recording): void {
  const { buildId: _, owner, ...ref } = ours;
  const world = recording.world(ref, START);
  world.resource.owner = owner;
  const { rerouted } = serving(world, ['orders', 'mail']).temporal.leftovers;
  const current = { deploymentName: `${theirs.namespace}/${theirs.name}`, buildId: 'zebra-v2' };
  rerouted.set('mail', { changedAt: world.now, current });
  until(world, MENDED);
  rerouted.clear();
  until(world, MENDED + MINUTE);
  rerouted.set('mail', { changedAt: world.now, current });
  until(world, END);
}

function unserved(name: string, nearest: string | null, at: number): TemporalStatus['unserved'] {
  const queue: UnservedQueue = {
    name,
    nearest,
    type: 'workflow',
    readAt: at,
    steadyAt: at,
    emptyAt: null,
    pollers: [],
    backlog: { count: 3, ageMs: 2 * MINUTE, dispatchRate: 0 },
    routing: { current: null, ramping: null, rampPercentage: 0, changedAt: null },
    run: { workflowId: `${name}-1`, runId: 'run-1', taskQueue: name },
  };
  return { state: 'read', queues: [queue] };
}

function source(namespace: string, deployments: string[], at: number, holder?: string): TemporalStatus {
  const connections = deployments.map((key) => `${key.split('/')[0]}/temporal`);
  const certificate = holder ? { holder, endsAt: END + 3 * DAY } : null;
  const mode = holder ? 'mtls' : 'plaintext';
  return {
    key: `temporal:7233 ${namespace} ${connections.join()}`,
    hostPort: 'temporal:7233',
    address: 'temporal:7233',
    namespace,
    lastGoodAt: at,
    problem: null,
    stretch: 1,
    callsPerSecond: 1,
    deployments,
    access: { connections, mode, credentialsFrom: 'connection', route: 'direct', certificate, missingFeatures: [] },
  };
}

/** A finding of every platform rule, for one team, for the other, and for both. */
function prodAt(at: number): ClusterObservation {
  const [mine, other] = ['shop/orders', 'zebra/zebra-ledger'];
  const isBad = at >= TROUBLE;
  const problem = (kind: Problem['kind'], detail: string): Problem | null =>
    isBad ? { kind, detail, sinceAt: TROUBLE } : null;
  const isDown = isBad && at < MENDED;
  const version = at < MENDED + MINUTE ? '1.11.0' : '1.12.0';
  const own = { namespace: 'zebra-system', name: 'zebra-manager', release: 'zebra-twc' };
  const webhook = { namespace: own.namespace, resources: [], hasCaBundle: !isBad, failsClosed: true, caFrom: null };
  const sound = cluster(
    'prod',
    at,
    installed(version, {
      controllers: [
        controller(version, { ready: Number(!isDown), watchNamespaces: ['shop', 'zebra'] }),
        controller(version, { ...own, ready: Number(!isBad), watchNamespaces: ['zebra-batch'] }),
      ],
      pods: seen(managerPod(version, isDown ? crashing : {}), {
        ...managerPod(version, isBad ? crashing : {}),
        ...own,
        name: 'zebra-manager-1',
      }),
      webhooks: seen({ name: 'zebra-twc-webhook', ...webhook }),
    }),
  );
  const failing = (namespace: string | null, kind: WatchStatus['kind'], resource: string): WatchStatus => ({
    kind,
    resource,
    namespace,
    coverage: isBad ? 'failed' : 'synced',
    lastGoodAt: START,
    problem: problem(namespace ? 'forbidden' : 'other', 'cannot list in the namespace "zebra-batch"'),
  });
  const controllerRun = { group: controllerGroup(managerPod(version)), container: 'manager' };
  const unreadable = problem('other', `deployment ${other} is too large`);
  return {
    ...sound,
    crashLogs: [crashLog(`panic: cannot reconcile ${other}`, TROUBLE, controllerRun)],
    watches: [...sound.watches, failing('zebra-batch', 'pods', 'pods'), failing(null, 'events', 'events')],
    temporal: [
      {
        ...source('default', [mine, other], at, 'zebra/zebra-tls'),
        unserved: isBad ? unserved('zebra-ledgr', theirs.name, at) : undefined,
        ownProblems: unreadable ? [other, mine].map((deployment) => ({ ...unreadable, deployment })) : [],
      },
      { ...source('shared', ['shop/mail', other], at), problem: problem('credentials', 'Secret zebra/key is empty') },
      { ...source('zebra-gone', ['zebra-batch/zebra-export'], at), problem: problem('not-found', 'no zebra-gone') },
      {
        ...source('storefront', ['shop/cart'], at, 'shop/cart-tls'),
        unserved: isBad ? unserved('crat', 'cart', at) : undefined,
      },
    ],
  };
}

/** Two teams that share a cluster, a controller, a Temporal namespace and a queue. */
export function twoTeams(): Recording {
  const recording = new Recording();
  recording.watch(START, END, prodAt);
  recording.watch(START - 2 * MINUTE, END, (at) => ({
    ...cluster(theirsElsewhere.cluster, at),
    temporal: [source('default', ['shop/zebra-ledger'], at)],
  }));
  recordOurs(recording);
  for (const ref of [theirs, theirsElsewhere]) recordTheirs(recording, ref);
  return recording;
}
