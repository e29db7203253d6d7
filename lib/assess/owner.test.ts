import { expect, it } from 'vitest';
import { MINUTE } from '../format/time';
import { deploymentFingerprint, toMoment, toSummary } from '../history/moments';
import { settled } from '../testing/world';

function outage(owner) {
  const world = settled();
  world.resource.owner = owner;
  world.build('v1').crashLoop();
  return world.run(3 * MINUTE);
}

const ownersOf = ({ view }) => [...new Set([view, toSummary(toMoment(view)), ...view.findings].map((x) => x.owner))];

it.each([
  ['payments', 'payments'],
  [undefined, null],
])('gives the owner %s to the view, its row and its findings', (label, owner) => {
  const world = outage(label);
  expect(world.view.findings).not.toEqual([]);
  expect(ownersOf(world)).toEqual([owner]);
});

it.each([
  ['billing', 'billing'],
  [undefined, null],
])('follows a change of owner to %s, in findings that cannot be checked too', (label, owner) => {
  const world = outage('payments');
  world.temporalDown = true;
  const before = world.run(2 * MINUTE).view;
  expect(world.finding('NoActivePollers').stale).toBe(true);
  world.resource.owner = label;
  world.lookAtKubernetes();
  expect(ownersOf(world)).toEqual([owner]);
  expect(world.view.findings.map(({ id }) => id)).toEqual(before.findings.map(({ id }) => id));
  expect(deploymentFingerprint(world.view)).not.toBe(deploymentFingerprint(before));
});

it('keeps the owner through a restart and after deletion', () => {
  const world = outage('payments');
  const seen = world.views.length;
  world.stopRollcall().startRollcall();
  world.deleted = true;
  world.run().stopRollcall().startRollcall();
  expect(world.view.deletedAt).not.toBeNull();
  expect(new Set(world.views.slice(seen).map(({ owner }) => owner))).toEqual(new Set(['payments']));
});
