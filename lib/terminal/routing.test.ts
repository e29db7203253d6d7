import { expect, test } from 'vitest';
import { MINUTE } from '../format/time';
import { command } from '../testing/command';
import { bothTypes } from '../testing/objects';
import { alarms, withCandidate, withDraining } from '../testing/stories';
import { settled } from '../testing/world';

test("wait ends, and nothing warns, while Temporal's in-progress flag sticks", () => {
  const world = withCandidate();
  world.temporal.promote('v2');
  world.temporal.routing.propagating = true;
  const run = command(world.run(5 * MINUTE));
  expect([run.waitToEnd().state, run.checkToEnd().result]).toEqual(['done', 'fine']);
  expect(world.finding('RoutingDisagrees').severity).toBe('info');
  expect(alarms(world)).toEqual([]);
});

test('wait says so when a queue of the current build goes to another deployment', () => {
  const world = settled();
  world.temporal.leftovers.rerouted.set('orders', { current: { deploymentName: 'b/new', buildId: 'n1' } });
  expect(command(world).waitToEnd().progress).toMatchObject([
    { state: 'done', text: expect.stringContaining('v1 is current, but orders is routed to b/new') },
  ]);
});

test('wait goes on until every queue has heard of the promotion', () => {
  const world = withDraining(withCandidate());
  world.temporal.leftovers.rerouted.set('orders', { current: { deploymentName: 'shop/orders', buildId: 'v1' } });
  const run = command(world.run(2 * MINUTE));
  expect(run.wait().progress).toMatchObject([
    { state: 'waiting', text: 'v2 is current, but Temporal does not route orders to it yet' },
  ]);
  world.temporal.leftovers.rerouted.clear();
  expect(run.waitToEnd().state).toBe('done');
});

test('check is critical for work on a dropped queue, and so is wait on request', () => {
  const before = settled({ queues: [...bothTypes('orders'), ...bothTypes('nightly')] });
  const world = withDraining(withCandidate({}, before));
  const queue = { name: 'nightly', type: 'workflow' };
  world.temporal.waiting.push({ buildId: null, queue, count: 3, sinceAt: world.now, dispatchRate: 0 });
  const run = command(world);
  expect([run.checkToEnd().result, run.wait({ failOnCritical: true }).state]).toEqual(['critical', 'failed']);
});

test('check waits for the answer on stranded workflows', () => {
  const world = settled();
  const run = command(world);
  const observation = world.observe();
  const { pinnedBuilds: _, ...unasked } = observation.temporal.leftovers;
  world.feed({ ...observation, temporal: { ...observation.temporal, leftovers: unasked } });
  expect(run.check().awaited).toEqual([expect.stringContaining('old builds left behind')]);
  world.temporal.leftovers.stranded.set('v0', { count: 1, waits: true });
  world.run(MINUTE);
  expect(run.checkToEnd().result).toBe('critical');
});

test('wait does not end on a build whose pods all fail, though its queue goes to another deployment', () => {
  const world = settled();
  world.temporal.leftovers.rerouted.set('orders', { current: { deploymentName: 'b/new', buildId: 'n1' } });
  world.build('v1').crashLoop();
  const run = command(world.run(MINUTE));
  world.run(MINUTE);
  expect(run.wait().progress).toMatchObject([{ state: 'waiting', text: expect.stringContaining('pods are failing') }]);
});
