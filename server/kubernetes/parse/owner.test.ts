import { expect, test } from 'vitest';
import { Inventory } from '../inventory';
import { workerDeployment } from '../testing/manifests';

const template = (labels) => ({ template: { metadata: { labels } } });

function read(labels, spec = {}, keys = ['team', 'owner'], kind = 'workerDeployments') {
  const inventory = new Inventory(() => {}, undefined, keys);
  const object = workerDeployment('orders', spec);
  inventory[kind].put({ ...object, metadata: { ...object.metadata, labels } });
  return inventory[kind].get('shop/orders');
}

test.each([
  ['the first key', { owner: 'b', team: 'a' }, {}, 'a'],
  ['the second key', { owner: 'b' }, {}, 'b'],
  ['any key of its own before the template', { owner: 'b' }, template({ team: 'c' }), 'b'],
  ['the pod template', undefined, template({ team: 'c' }), 'c'],
  ['past an empty value', { team: '' }, template({ owner: 'c' }), 'c'],
  ['spec.deployment', {}, { deployment: template({ team: 'd' }), ...template({ team: 'c' }) }, 'd'],
  ['a worker group', {}, { workerGroups: [{ name: 'x' }, { deployment: template({ team: 'e' }) }] }, 'e'],
  ['nothing', { app: 'orders' }, template({ app: 'orders' }), undefined],
  ['no label that is not text', {}, template({ team: 7, owner: 'c' }), 'c'],
  ['no template that is malformed', {}, { template: { metadata: 'x' }, workerGroups: 3 }, undefined],
])('reads the owner from %s', (_, labels, spec, owner) => {
  const entry = read(labels, spec);
  expect(entry.fault).toBeNull();
  expect(entry.value.owner).toBe(owner);
});

test('reads only the keys that it is given, of either kind, and keeps no other label', () => {
  const labels = { team: 'not-this', 'example.com/squad': 'billing' };
  for (const kind of ['workerDeployments', 'legacyDeployments']) {
    const entry = read(labels, template({ tier: 'not-this' }), ['constructor', 'example.com/squad'], kind);
    expect(entry.value.owner).toBe('billing');
    expect(JSON.stringify(entry)).not.toContain('not-this');
  }
});
