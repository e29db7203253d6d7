import { expect, test } from 'vitest';
import { SECOND } from '../format/time';
import { withDrained } from '../testing/stories';

/** Kubernetes is out of sight while the deployment is deleted, and created again with `v3`. */
function recreatedUnseen() {
  const world = withDrained();
  world.temporal.routing.revision = 5;
  world.run(20 * SECOND);
  const stale = structuredClone(world.observe());
  stale.kubernetes.coverage.workerDeployments = 'failed';
  world.now += 2 * SECOND;
  const never = { firstActivatedAt: null, lastCurrentAt: null, lastDeactivatedAt: null, drainedAt: null };
  const v3 = { buildId: 'v3', status: 'inactive', createdAt: world.now - SECOND, ...never };
  const see = (routing) => {
    const reading = { ...stale.temporal.routing, readAt: world.now, rampChangedAt: null, ...routing };
    return world.feed({ ...stale, temporal: { ...stale.temporal, routing: reading } }).version('v3').phase;
  };
  return { see, v3, at: world.now - 100 };
}

test('a deployment that is created again counts its revisions from one, and that is no late answer', () => {
  const { see, v3, at } = recreatedUnseen();
  const versions = [{ ...v3, status: 'current', firstActivatedAt: at, lastCurrentAt: at }];
  expect(see({ revision: 1, current: 'v3', currentChangedAt: at, versions })).toBe('current');
});

test('a build whose owner is out of sight is not pruned for lack of a Deployment', () => {
  const { see, v3 } = recreatedUnseen();
  expect(see({ revision: 0, current: null, currentChangedAt: null, versions: [v3] })).not.toBe('pruned');
});
