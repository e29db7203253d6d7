import { expect, test } from 'vitest';
import { HOUR, MINUTE } from '../format/time';
import { withDraining } from '../testing/stories';

function under(version) {
  const world = withDraining();
  world.controllers[0].version = version;
  return world;
}

test.each([
  ['1.14.0', 0, 'It becomes current'],
  ['1.14.0', 2 * HOUR, 'It ramps to 10%'],
  ['1.16.0', 0, 'It ramps to 10%, unless the controller takes it for a rollback'],
  ['1.16.0', 2 * HOUR, 'It ramps to 10%, unless the controller takes it for a rollback'],
])('under controller %s, a build that comes back %i ms after it was replaced: %s', (version, waitMs, sentence) => {
  const world = under(version);
  world.temporal.promote('v1');
  world.deploy('v1');
  world.run().temporal.promote('v2');
  world.deploy('v2');
  world
    .run()
    .skip(waitMs + MINUTE)
    .deploy('v1');
  expect(world.run().view.rollout.next.sentence).toBe(sentence);
});

test.each([
  ['1.13.0', true],
  ['1.14.0', false],
])("whether another build's poller is said to mislead controller %s: %s", (version, isSaid) => {
  const world = under(version);
  world.build('v2').crashLoop();
  const { evidence } = world.run().finding('NoActivePollers');
  const clue = evidence.find(({ text }) => text.includes('cannot take these tasks'));
  expect(clue.text.includes('makes the controller say ActivePollers')).toBe(isSaid);
});
