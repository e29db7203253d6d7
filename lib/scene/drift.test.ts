import { expect, test } from 'vitest';
import { settled, World } from '../testing/world';

function withoutVariable(customBuildId) {
  const world = new World();
  const [worker] = world.deploy('v1').workload.containers;
  worker.env = [{ name: 'LEVEL', hash: 'h' }];
  world.resource.customBuildId = customBuildId;
  settled({}, world).stopRollcall();
  worker.env = [];
  return { world: world.startRollcall(), worker };
}

test('a variable that is removed from the Deployment is a change until it is back', () => {
  const { world, worker } = withoutVariable(false);
  expect(world.version().changes).toMatchObject({
    from: 'v1',
    items: [{ area: 'env', container: 'worker', name: 'LEVEL', change: 'removed', drift: { by: null } }],
  });
  worker.env = [{ name: 'LEVEL', hash: 'h' }];
  expect(world.run().version().changes).toBeNull();
});

test('under a custom build ID, where the controller edits the Deployment, it is not', () => {
  expect(withoutVariable(true).world.version().changes).toBeNull();
});
