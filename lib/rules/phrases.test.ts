import { expect, test } from 'vitest';
import { MINUTE } from '../format/time';
import { condition } from '../testing/objects';
import { withCandidate } from '../testing/stories';
import { settled } from '../testing/world';

test('the current version is said to serve only while its pollers can be seen', () => {
  const world = withCandidate();
  world.build('v2').gate({ status: 'TimedOut' });
  expect(world.run().finding('GateFailed')).toMatchObject({
    impact: 'The controller will not retry. v1 still serves.',
    evidence: [{ text: expect.stringContaining('orders timed out.') }],
  });
  world.temporalDown = true;
  expect(world.run(MINUTE).finding('GateFailed').impact).toBe('The controller will not retry. v1 stays current.');
});

const template = { name: 'keda', kind: 'ScaledObject', conditions: [condition('Ready', false)], versions: [] };

test.each([
  ['ScalerNotReady', (world) => world.templates.push(template)],
  [
    'ReconcileBlocked',
    (world) => Object.assign(world, { statusFrozen: true }).resource.conditions.push(condition('Stalled', true)),
  ],
  [
    'PodsCannotStart',
    (world) => world.build('v1').scale(2).workload.conditions.push(condition('ReplicaFailure', true)),
  ],
])('%s has words for a condition that has no reason or message', (rule, change) => {
  const world = settled();
  change(world);
  expect(world.run(1.5 * MINUTE).finding(rule).summary).toMatch(/: no reason is given$/);
});
