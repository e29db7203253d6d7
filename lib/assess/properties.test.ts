import fc from 'fast-check';
import { beforeAll, expect, test } from 'vitest';
import { HOUR, MINUTE, SECOND } from '../format/time';
import { watchKinds } from '../observation';
import { uniformCoverage } from '../observation/unseen';
import { bothTypes, condition, newController } from '../testing/objects';
import { asleep, withCandidate, withDraining } from '../testing/stories';
import { settled, World } from '../testing/world';
import { phaseSchema, queueStateSchema } from '../views/common';
import { deploymentSchema } from '../views/deployment';
import { compareHealth, isServing } from '../views/health';
import { timelineEventSchema } from '../views/timeline';
import { assess } from './index';

const pick = (items, n) => items[n % items.length];
const onPod = (act) => (world, build, n) => build.pods.length > 0 && act(build, n, world);

// Nothing here keeps to what a real controller would do: `assess` must bear any order.
const actions = {
  deploy: (world, _, n) =>
    world.deploy(pick(['v2', 'v3', '__proto__'], n), { queues: bothTypes('orders', pick(['mail', 'constructor'], n)) }),
  start: (_, build) => build.start(),
  scale: (_, build, n) => build.scale(n % 3),
  crash: onPod((build, n) => build.crashLoop(137, pick(['Error', 'OOMKilled'], n))),
  exit: onPod((build, n) => build.exit(n % 2, 'Error', build.container(pick(['worker', 'worker', 'proxy'], n)))),
  block: onPod((build) => build.wait('ImagePullBackOff')),
  freeze: (_, build) => build.set({ frozen: !build.worker.frozen }),
  saturate: (_, build, n) => build.set({ saturated: true, heartbeats: n % 2 === 0 }).enqueue(3, { type: 'activity' }),
  stray: (_, build, n) =>
    build.set({
      pollsAs: pick(
        [
          { deploymentName: null, buildId: null },
          { deploymentName: 'x', buildId: 'y' },
        ],
        n,
      ),
    }),
  enqueue: (_, build) => build.enqueue(2),
  gate: (_, build, n) => build.gate({ status: pick(['Running', 'Failed', 'Completed'], n) }),
  scaler: (_, build, n) => build.autoscale({ paused: n % 3 === 0 }).scalerError(pick([null, 'x509'], n)),
  misconfigure: (world, build) => {
    world.resource.replicas = 1;
    world.templates.push({
      name: `t${world.templates.length}`,
      kind: 'HorizontalPodAutoscaler',
      conditions: [],
      versions: [{ buildId: build.id, resourceName: null, error: null }],
    });
    build.autoscale({ triggers: [{ taskQueue: null, queueTypes: [], buildId: null }] });
    Object.assign(build.workload?.containers[0] ?? {}, { image: 'orders' });
  },
  ramp: ({ temporal }, build, n) => temporal.ramp(build.id, pick([0, 10, 33.3, 100], n)),
  promote: ({ temporal }, build) => temporal.promote(build.id),
  drain: ({ temporal }, build) => temporal.drain(build.id),
  reroute: ({ temporal }, _, n) =>
    temporal.leftovers.rerouted.set(pick(['orders', 'mail'], n), {
      current: pick([{ deploymentName: 'b/new', buildId: 'n1' }, null], n >> 1),
    }),
  strand: ({ temporal }, build, n) =>
    temporal.leftovers.stranded.set(pick([build.id, 'v0'], n), { count: n, waits: n > 17 }),
  prune: (world, build) => [build.deleteDeployment(), world.temporal.deleteVersion(build.id)],
  lock: (world) => [
    Object.assign(world.temporal.routing, { managerIdentity: 'alice' }),
    world.controllers.push({ ...newController(), namespace: 'other' }),
  ],
  fail: (world) =>
    Object.assign(world, { statusFrozen: true }).resource.conditions.splice(
      0,
      1,
      condition('Ready', false, 'InvalidSpec'),
    ),
  skew: ({ temporal }, _, n) => Object.assign(temporal, { skewMs: pick([-HOUR, HOUR], n) }),
  loseTemporal: (world) => Object.assign(world, { temporalDown: true }),
  loseWatch: ({ coverage }, _, n) => Object.assign(coverage, { [pick(watchKinds, n)]: pick(['failed', 'loading'], n) }),
  malform: (world, _, n) => world.malformed.push({ kind: pick(watchKinds, n), name: `bad-${n}`, reason: 'no spec' }),
  delete: (world, _, n) =>
    n % 2 ? Object.assign(world, { deleted: true }) : Object.assign(world.resource, { deletingAt: world.now }),
  mend: (world) =>
    Object.assign(world, {
      temporalDown: false,
      statusFrozen: false,
      deleted: false,
      malformed: [],
      coverage: uniformCoverage('synced'),
    }),
  restart: (world) => world.stopRollcall().startRollcall(),
};

const first = () => {
  const world = new World();
  world.deploy('v1');
  return world;
};
/** With three pods that each poll a queue of their own too. */
const stalling = () => {
  const world = settled({ ownQueue: (pod) => `files-${pod}`, pollEveryMs: 0 });
  const v1 = world.build('v1').scale(3).start();
  world.run(20 * SECOND);
  v1.set({ frozen: true }).enqueue(3);
  return world.run(35 * SECOND);
};
const overtaken = () => {
  const world = settled();
  actions.reroute(world, null, 0);
  return world.run(20 * SECOND);
};
const step = fc.record({
  action: fc.constantFrom(...Object.keys(actions), 'start', 'promote', 'mend', 'mend'),
  build: fc.nat(5),
  n: fc.nat(35),
  waitMs: fc.constantFrom(0, 5 * SECOND, 20 * SECOND, 70 * SECOND, 3 * MINUTE, 26 * HOUR),
});
const story = fc.record({
  from: fc.constantFrom(first, settled, withCandidate, withDraining, asleep, stalling, overtaken),
  steps: fc.array(step, { minLength: 6, maxLength: 14 }),
});

/** Every call of `assess` in the stories. */
const calls = [];

function freeze(value) {
  if (typeof value === 'object' && value !== null && !Object.isFrozen(value))
    Object.values(Object.freeze(value)).forEach(freeze);
  return value;
}

beforeAll(() => {
  const play = ({ from, steps }) => {
    const world = from();
    // Frozen inputs make a mutation throw.
    world.judge = (...args) => {
      const result = assess(...freeze(args));
      calls.push({ args, result });
      return result;
    };
    for (const { action, build, n, waitMs } of steps) {
      actions[action](world, pick([...world.builds.values()], build), n);
      world
        .tick()
        .look()
        .skip(waitMs + 100);
    }
  };
  fc.assert(fc.property(story, play), { seed: 20260105, numRuns: 80 });
});

const views = () => calls.map(({ result }) => result.view);

test('it never throws or changes its inputs, in stories that reach every state', () => {
  const versions = views().flatMap((view) => view.versions);
  const findings = views().flatMap((view) => view.findings);
  const reached = (items, field) => [...new Set(items.map((item) => item[field]))].sort();
  expect(reached(versions, 'phase')).toEqual(phaseSchema.options.toSorted());
  expect(
    reached(
      versions.flatMap(({ taskQueues }) => taskQueues),
      'state',
    ),
  ).toEqual(queueStateSchema.options.toSorted());
  expect(reached(views(), 'health')).toHaveLength(5);
  expect(reached(findings, 'stale')).toEqual([false, true]);
  expect(reached(findings, 'rule').length).toBeGreaterThanOrEqual(18);
});

test('views and events satisfy their schemas, and their sentences have no holes', () => {
  for (const { result } of calls) {
    deploymentSchema.parse(result.view);
    for (const { event } of result.events) timelineEventSchema.parse(event);
    expect(/undefined|NaN|Infinity/.exec(JSON.stringify([result.view, result.events]))?.input).toBeUndefined();
  }
}, 30_000);

test('nothing is healthy without a fresh reading', () => {
  for (const { args, result } of calls) {
    const [{ temporal, kubernetes }, , { pollIntervalMs }, now] = args;
    const isFresh = (reading) => Boolean(reading) && now - reading.readAt <= 3 * pollIntervalMs;
    const isRead = ({ name, type }) =>
      isFresh(temporal?.queues.find((each) => each.name === name && each.type === type));
    const seesAll = isFresh(temporal?.routing) && kubernetes.coverage.workerDeployments === 'synced';
    const { versions, health, workersHealthy } = result.view;
    const serving = versions.filter(({ phase }) => isServing(phase));
    const greenQueues = [
      ...versions.flatMap(({ taskQueues }) => taskQueues).filter((queue) => queue.health === 'healthy'),
      ...versions.filter((version) => version.health === 'healthy').flatMap(({ taskQueues }) => taskQueues),
      ...(health === 'healthy' || workersHealthy.status === 'True'
        ? serving.flatMap(({ taskQueues }) => taskQueues)
        : []),
    ];
    expect(greenQueues.every(isRead)).toBe(true);
    expect(seesAll || [result.view, ...versions].every((each) => each.health !== 'healthy')).toBe(true);
  }
});

test('a parent is never better than its worst serving child or its findings', () => {
  const isNoBetter = (parent, children) =>
    children.every((child) => child === 'info' || compareHealth(parent, child) <= 0);
  for (const { health, versions, findings } of views()) {
    const serving = versions.filter(({ phase }) => isServing(phase));
    expect(
      isNoBetter(health, [...serving.map((each) => each.health), ...findings.map(({ severity }) => severity)]),
    ).toBe(true);
    for (const version of versions) {
      const own = findings.filter(({ buildId }) => buildId === version.buildId).map(({ severity }) => severity);
      expect(isNoBetter(version.health, [...version.taskQueues.map((queue) => queue.health), ...own])).toBe(true);
    }
  }
});

test('neither the order of the inputs nor storing the memory as JSON matters', () => {
  const ordered = ['steps', 'containers', 'conditions'];
  const reversed = (value) => {
    for (const [key, part] of Object.entries(value)) {
      if (Array.isArray(part) && !ordered.includes(key)) part.reverse();
      if (typeof part === 'object' && part !== null) reversed(part);
    }
    return value;
  };
  const outcome = ({ view, events, recheckAt }) => JSON.stringify([view, events, recheckAt]);
  for (const { args, result } of calls.filter((_, index) => index % 3 === 0)) {
    const [observation, memory, ...rest] = JSON.parse(JSON.stringify(args));
    expect(outcome(assess(reversed(observation), memory, ...rest))).toBe(outcome(result));
  }
}, 30_000);
