import { expect, it } from 'vitest';
import { MINUTE } from '../format/time';
import { deploymentFingerprint, toMoment, toSummary } from '../history/moments';
import { printCheck } from '../terminal/print';
import { settled, World } from '../testing/world';

function outage(owner, settings = {}) {
  const world = settled({}, new World(settings));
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

it.each([
  ['a&b', ['https://wiki.example/a%26b/NoActivePollers', 'https://chat.example/a%26b']],
  [undefined, []],
])('fills {owner} with %s, and leaves the link out when there is none', (label, urls) => {
  const world = outage(label, {
    links: [{ label: 'Chat', url: 'https://chat.example/{owner}' }],
    runbooks: { NoActivePollers: 'https://wiki.example/{owner}/{rule}' },
  });
  const urlsOf = ({ links }) => links.map(({ url }) => url);
  expect(urlsOf(world.finding('NoActivePollers'))).toEqual(urls);
  expect([world.view, world.version()].map(urlsOf)).toEqual([urls.slice(1), urls.slice(1)]);
});

it('names the owner in `check` where there is someone to call', () => {
  const print = ({ view }) =>
    printCheck({ result: 'fine', deployments: [{ ...view, url: null, doubts: [] }], findings: [], doubts: [] });
  expect(print(outage('payments')).split('\n')[1]).toBe('  Owner: payments');
  expect(print(outage(undefined))).not.toContain('Owner');
  const calm = settled();
  calm.resource.owner = 'payments';
  expect(print(calm.run())).not.toContain('Owner');
});
