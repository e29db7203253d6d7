import { describe, expect, it } from 'vitest';
import { MINUTE } from '../format/time';
import { toMoment, toSummary } from '../history/moments';
import { busy } from '../testing/stories';
import { settled } from '../testing/world';
import { summarise } from './summary';

describe('the share of a deployment’s workflows that fail', () => {
  const { view } = settled();
  const version = (phase, counts, health = 'healthy') => ({
    ...{ phase, pods: [], taskQueues: [{ name: 'orders', health }] },
    work: counts && { workflows: { total: 100, failed: 0, stuck: 0, retrying: 0, ...counts } },
  });

  it.each([
    ['spans the serving builds', [version('current', { total: 300 }), version('ramping', { failed: 73 })], 18],
    ['counts stuck and retrying runs, each once', [version('current', { stuck: 70, retrying: 70 })], 100],
    ['leaves out a build that no longer serves', [version('current', {}), version('deprecated', { failed: 90 })], 0],
    ['leaves out a draining build that is not counted', [version('current', {}), version('draining', null)], 0],
    ['is never 0 by rounding', [version('current', { total: 2600, failed: 1 })], 0.04],
    ['is unknown with no workflow', [version('current', { total: 0 })], null],
    ['is unknown while a build with traffic is not counted', [version('current', {}), version('ramping', null)], null],
    ['is unknown when stuck runs cannot be seen', [version('current', { stuck: null })], null],
    ['is not 0 while nothing polls', [version('current', {}, 'critical')], null],
  ])('%s', (_, versions, percentage) => {
    expect(summarise({ ...view, versions }).failingPercentage).toBe(percentage);
  });

  it('does not change a row while sound work goes on, and is unknown when blind or stored', () => {
    const world = busy().run(2 * MINUTE);
    const row = summarise(world.view);
    expect(row.failingPercentage).toBe(0);
    expect(summarise(world.run(3 * MINUTE).view)).toEqual(row);
    expect(summarise({ ...world.view, blind: 'Temporal does not answer' }).failingPercentage).toBeNull();
    expect(toSummary(toMoment(world.view)).failingPercentage).toBeNull();
  });
});
