import { describe, expect, it } from 'vitest';
import { MINUTE } from '../format/time';
import { summarise, worstFirst } from '../present/summary';
import { summariseFleetPage } from '../share/page-summary';
import { withCandidate } from '../testing/stories';
import { settled, World } from '../testing/world';
import { readFleetFilter } from './filter';
import { endLabel, rolloutLabel } from './row';
import { viewFleet } from './view';

function member(namespace, name, owner, change = () => {}) {
  const world = new World({}, { cluster: 'prod', namespace, name });
  world.resource.owner = owner;
  change(settled({}, world));
  return summarise(world.run().run().view);
}

const deployments = [
  member('mail', 'idle-outage', 'growth', (world) => world.build('v1').crashLoop()),
  member('shop', 'orders', 'growth', (world) => world.build('v1').crashLoop().enqueue(42)),
  member('pay', 'charges', 'money'),
  member('pay', 'refunds', 'money', (world) => withCandidate({}, world)),
  member('lab', 'stray', null),
].sort(worstFirst);
const platform = (more) => ({
  id: 'source',
  rule: 'SourceUnavailable',
  severity: 'warning',
  cluster: 'prod',
  since: '2026-01-01T00:00:00Z',
  cards: ['source'],
  explainedBy: [],
  ...more,
});
const view = (query, findings = [], listing = 'synced') =>
  viewFleet({ deployments }, { listing, findings }, readFleetFilter(new URLSearchParams(query)), []);

it.each([
  ['', 'critical', '2 of 5 deployments need attention'],
  ['show=attention', 'critical', '2 of 5 deployments need attention'],
  ['namespace=shop', 'critical', '1 of 1 deployment in shop needs attention'],
  ['owner=money', 'healthy', '2 deployments owned by money, none needs attention'],
  ['owner=money&show=attention', 'healthy', '2 deployments owned by money, none needs attention'],
  ['owner=-', 'healthy', '1 deployment with no owner, and it needs no attention'],
  ['q=charges', 'healthy', '1 deployment matching “charges”, and it needs no attention'],
  ['show=rolling', 'healthy', '1 deployment rolling out, and it needs no attention'],
  ['show=deleted', 'idle', 'No deleted deployment'],
  ['owner=mony', 'unknown', 'No deployment owned by mony'],
])('the headline and health of /?%s are about what it holds', (query, health, headline) => {
  expect(view(query)).toMatchObject({ health, headline });
});

it('shares only what the filter holds, with a link that keeps the filter', () => {
  expect(summariseFleetPage(view('namespace=pay'))).toEqual({
    name: 'Fleet in pay',
    path: '/?namespace=pay',
    health: 'healthy',
    verdict: '2 deployments in pay, none needs attention.',
    facts: [],
  });
  const told = JSON.stringify(summariseFleetPage(view('owner=growth&namespace=mail')));
  expect(told).toContain('idle-outage');
  expect(told).not.toContain('shop');
});

it('puts the outage where tasks wait first, among the cards, the rows and in a summary', () => {
  const whole = view('');
  expect(whole.cards.map(({ lead }) => lead.name)).toEqual(['orders', 'idle-outage']);
  expect(whole.deployments.map(({ name }) => name)).toEqual(['orders', 'idle-outage', 'stray', 'charges', 'refunds']);
  expect(summariseFleetPage(whole).facts).toContainEqual(expect.objectContaining({ text: 'prod/shop/orders' }));
});

describe('a platform finding', () => {
  const isShown = (...given) => view(...given).cards.some(({ lead }) => lead.id === 'source');

  it.each([
    ['namespace=pay', ['pay/charges'], true],
    ['q=charges', ['pay/charges'], true],
    ['owner=money&show=attention', ['pay/charges'], true],
    ['q=SourceUnavailable', ['pay/charges'], true],
    ['namespace=lab', ['pay/charges'], false],
    ['q=refunds', ['pay/charges'], false],
    ['namespace=lab', undefined, true],
    ['namespace=lab', [], false],
    ['', [], true],
  ])('under /?%s, when it affects %j, shows: %s', (query, affects, expected) => {
    expect(isShown(query, [platform({ affects })])).toBe(expected);
  });

  it('colours only the pages that show it', () => {
    const findings = [platform({ affects: ['pay/charges'] })];
    expect(['namespace=pay', 'namespace=lab'].map((query) => view(query, findings).health)).toEqual([
      'warning',
      'healthy',
    ]);
  });

  it('of a cluster that cannot be listed shows under any filter, which is then not green', () => {
    const findings = [platform({ cluster: 'other', severity: 'info' })];
    for (const query of ['owner=money', 'q=nothing']) {
      expect(isShown(query, findings, 'failed')).toBe(true);
      expect(view(query, findings, 'failed')).toMatchObject({
        health: 'unknown',
        headline: expect.stringContaining('there may be'),
      });
    }
  });
});

describe('a row says so of', () => {
  it('a manual rollout', () => {
    const world = settled();
    world.resource.strategy = 'Manual';
    const { rollout, verdict } = withCandidate({}, world).run(MINUTE).view;
    expect([rolloutLabel(rollout), verdict]).toEqual([
      'Manual',
      'v2 is the target of a manual rollout. v1 serves meanwhile.',
    ]);
    world.temporal.ramp('v2', 25);
    expect(rolloutLabel(world.run(MINUTE).view.rollout)).toBe('25%, manual');
  });

  it('a rollback', () => {
    const world = withCandidate();
    world.temporal.promote('v2');
    expect(rolloutLabel(world.run(MINUTE).view.rollout)).toBe('Complete');
    world.deploy('v1');
    world.temporal.promote('v1');
    expect(rolloutLabel(world.run(MINUTE).view.rollout)).toBe('Rolled back');
  });

  it('a deployment that is being deleted, and then of its deletion', () => {
    const world = settled();
    expect(endLabel(summarise(world.view))).toBeUndefined();
    world.resource.deletingAt = world.now;
    world.temporal.promote(null);
    world.build('v1').deleteDeployment();
    expect(endLabel(summarise(world.run().view))).toBe('Deleting');
    world.deleted = true;
    expect(endLabel(summarise(world.run().view))).toBe('Deleted');
  });
});
