import { expect, test } from 'vitest';
import { MINUTE, SECOND } from '../format/time';
import { command } from '../testing/command';
import { bothTypes } from '../testing/objects';
import { settled } from '../testing/world';

const activities = { name: 'orders', type: 'activity' };
const outcome = (run) => [run.check().report.result, run.wait().state];

test('the queue of a pod that has just gone holds up neither command', () => {
  const world = settled();
  const pod = 'orders-v1-6d5f8b9c7d-x2k4p';
  const worker = { identity: `1@${pod}`, deploymentName: world.temporal.deploymentName, buildId: 'v1' };
  world.temporal.poll({ name: `files-${pod}`, type: 'activity' }, worker);
  expect(outcome(command(world))).toEqual(['fine', 'done']);
});

test('nor does a queue for sessions that are all in use', () => {
  const world = settled({
    queues: [...bothTypes('orders'), { ...activities, name: 'orders__internal_session_creation' }],
  });
  world.build('v1').set({ queues: bothTypes('orders') });
  expect(outcome(command(world.run(6 * MINUTE)))).toEqual(['fine', 'done']);
});

test.each([
  ['a pod that has run for a while', () => {}, 'done'],
  ['a pod that has just replaced it', (v1) => v1.scale(0).scale(1).start(), 'waiting'],
])('the dispatch rate beside %s leaves wait %s', (_, change, state) => {
  const world = settled({ queues: [activities] });
  const v1 = world.build('v1').set({ saturated: true });
  world.run(6 * MINUTE);
  change(v1.enqueue(5, activities, 0.05));
  expect(command(world).wait().state).toBe(state);
});

test('a worker that has stalled is not done, though its last poll still counts', () => {
  const world = settled({ pollEveryMs: 0 }).run();
  world.build('v1').set({ frozen: true }).enqueue(5);
  const { state, progress } = command(world.run(40 * SECOND)).wait();
  expect([state, progress[0].text]).toEqual(['waiting', expect.stringContaining('No task is being taken')]);
});
