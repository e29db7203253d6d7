import { describe, expect, it } from 'vitest';
import { foldCards } from '../findings/cards';
import { SECOND } from '../format/time';
import { summarise } from '../present/summary';
import { bothTypes } from '../testing/objects';
import { ramping } from '../testing/stories';
import { settled } from '../testing/world';
import { causeOf, describeHarm } from './cause';
import { byImpact, inSteadyOrder, measure } from './rank';
import { queuesByImpact } from './row';

const finding = (id, more = {}) => ({
  id,
  rule: 'NoActivePollers',
  severity: 'critical',
  cluster: 'eu',
  namespace: 'shop',
  name: id,
  since: '2026-01-02',
  stale: false,
  cards: [id],
  explainedBy: [],
  ...more,
});
const ranked = (...findings) => byImpact(foldCards(findings));
const leads = (cards) => cards.map(({ lead }) => lead.id);

it('orders by severity, freshness, the work held up, the deployments hit and age', () => {
  const findings = [
    finding('failing', { runsFailing: 80 }),
    finding('waiting', { tasksWaiting: 20 }),
    finding('nexus', { tasksWait: true }),
    finding('wide', { name: undefined, affects: ['a/b', 'a/c'] }),
    finding('older', { since: '2026-01-01' }),
    finding('newer'),
    finding('stale', { stale: true, tasksWaiting: 500 }),
    finding('warning', { severity: 'warning', tasksWaiting: 9000 }),
  ];
  expect(leads(ranked(...findings.toReversed()))).toEqual(findings.map(({ id }) => id));
});

it('counts the backlog of a dead queue once, and puts that queue first in its row', () => {
  const world = settled({ queues: bothTypes('a', 'b', 'c', 'd', 'e', 'f') });
  world.build('v1').crashLoop().enqueue(42, { name: 'f' });
  const { view } = world.run(60 * SECOND);
  const [card] = foldCards(view.findings);
  expect(view.findings.filter(({ tasksWaiting }) => tasksWaiting).length).toBeGreaterThan(1);
  expect(describeHarm(measure(card).harm)).toEqual(['42 waiting']);
  expect(causeOf(card).text).toBe('Crash loop.');
  expect(queuesByImpact(summarise(view))[0].name).toBe('f');
});

it('counts the runs that a build fails', () => {
  const world = ramping(50);
  world.temporal.traffic.fate = (buildId) => (buildId === 'v2' ? 'failed' : 'completed');
  const [card] = foldCards(world.run(120 * SECOND).view.findings);
  expect(measure(card).harm.runsFailing).toBeGreaterThan(5);
  expect(measure(card).harm.runsFailing).toBe(world.version('v2').work.workflows.failed);
});

describe('on a live page', () => {
  function follow(...readings) {
    let cards = [];
    return readings.map((findings) => {
      cards = inSteadyOrder(ranked(...findings), cards);
      return cards;
    });
  }
  const backlogs = ([a, b]) => [finding('a', { tasksWaiting: a }), finding('b', { tasksWaiting: b })];
  const firsts = (...pairs) =>
    follow(...pairs.map(backlogs))
      .map(([first]) => first.lead.id)
      .join('');

  it('backlogs that wobble, empty or grow together move nothing', () => {
    expect(firsts([11, 9], [9, 11], [0, 12], [40, 60], [900, 1100], [0, 1])).toBe('aaaaaa');
  });

  it('a problem rises once tasks begin to wait, or far more do', () => {
    expect(firsts([0, 0], [0, 1], [1, 0], [50, 2])).toBe('abba');
  });

  it('a graver problem goes first at once, and an equal one last', () => {
    const old = finding('old', { severity: 'warning', tasksWaiting: 50 });
    const equal = finding('equal', { severity: 'warning', tasksWaiting: 60 });
    expect(leads(follow([old], [old, equal, finding('grave')])[1])).toEqual(['grave', 'old', 'equal']);
  });

  it('a problem keeps its place and key under another lead', () => {
    const queue = (id, tasksWait) => finding(id, { cards: ['shared'], name: 'x', tasksWait });
    const other = finding('other', { tasksWait: true, since: '2026-01-03' });
    const [before, after] = follow([queue('p', true), queue('q'), other], [queue('p'), queue('q', true), other]);
    expect([leads(before), leads(after)]).toEqual([
      ['p', 'other'],
      ['q', 'other'],
    ]);
    expect(after[0].key).toBe(before[0].key);
  });

  it('the parts of a problem that splits have keys of their own', () => {
    const joined = ['p', 'q'].map((id) => finding(id, { cards: ['shared'] }));
    const [, after] = follow(joined, [finding('p'), finding('q', { tasksWaiting: 5 })]);
    expect(new Set(after.map(({ key }) => key)).size).toBe(2);
  });
});
