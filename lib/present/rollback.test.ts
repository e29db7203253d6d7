import { expect, it } from 'vitest';
import { MINUTE } from '../format/time';
import { withCandidate, withDrained, withDraining } from '../testing/stories';

function promote(world, id) {
  world.deploy(id).start();
  world.run().temporal.promote(id);
  return world.run(MINUTE);
}

it('tells of a return to the build before, until the next rollout', () => {
  const world = withDraining();
  expect(world.view.rollout.rolledBack).toBeUndefined();
  const before = world.now;
  const { rollout, verdict } = promote(world, 'v1').view;
  expect(rollout).toMatchObject({ state: 'complete', rolledBack: { buildId: 'v2', approximate: false } });
  expect(Date.parse(rollout.rolledBack.at)).toBeGreaterThan(before);
  expect(verdict).toMatch(/^v1 is current, after a rollback from v2\./);
  world.deploy('v3').start();
  expect(world.run().view.rollout.rolledBack).toBeUndefined();
  expect(promote(world, 'v3').view.rollout.rolledBack).toBeUndefined();
});

it('tells of a ramp that was taken back', () => {
  const world = withCandidate();
  world.temporal.ramp('v2', 10);
  world.run(MINUTE).deploy('v1');
  world.temporal.ramp(null);
  expect(world.run(MINUTE).view.rollout.rolledBack?.buildId).toBe('v2');
});

it('takes neither a second try nor a build that never had traffic for a rollback', () => {
  expect(promote(promote(withDraining(), 'v1'), 'v2').view.rollout.rolledBack).toBeUndefined();
  const abandoned = withCandidate();
  abandoned.deploy('v1');
  expect(abandoned.run(MINUTE).view.rollout).toEqual(expect.not.objectContaining({ rolledBack: expect.anything() }));
});

it('still tells of it once the build is pruned', () => {
  const world = promote(withDrained(), 'v1');
  world.temporal.drain('v2');
  world.run().temporal.deleteVersion('v2');
  world.build('v2').deleteDeployment();
  expect(world.run(10 * MINUTE).version('v2').phase).toBe('pruned');
  expect(world.view.rollout.rolledBack?.buildId).toBe('v2');
});
