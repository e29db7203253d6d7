import { expect, test } from 'vitest';
import { iso, MINUTE } from '../format/time';
import { withDraining } from '../testing/stories';

const scaleDowns = (world) => world.timeline().filter(({ kind }) => kind === 'scaled-down');

test('a scale-down that is seen before the news of the drainage keeps its own time', () => {
  const world = withDraining();
  world.statusFrozen = true;
  world.temporal.drain('v1');
  world.build('v1').scale(0);
  world.lookAtKubernetes();
  const seenAt = world.now;
  expect(world.view.versions.find(({ buildId }) => buildId === 'v1').phase).toBe('draining');
  world.statusFrozen = false;
  world.run(MINUTE);
  expect(scaleDowns(world)).toMatchObject([{ buildId: 'v1', at: iso(seenAt), approximate: false }]);
});

test('a version that rested at zero while it drained is not scaled down', () => {
  const world = withDraining();
  world.build('v1').autoscale().scale(0, 'keda');
  world.run(MINUTE);
  world.temporal.drain('v1');
  world.run(MINUTE);
  expect(world.timeline().map(({ kind }) => kind)).toContain('deprecated');
  expect(scaleDowns(world)).toEqual([]);
});
