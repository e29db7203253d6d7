import { expect, it } from 'vitest';
import { measure, thin } from './samples';

const counts = { total: 200, completed: 100, failed: 10, stuck: 20, retrying: 30 };

it.each([
  ['failed, stuck and retrying runs', counts, false, 30],
  ['what it could count', { ...counts, stuck: null, retrying: null }, false, 5],
  ['no more than all runs', { ...counts, stuck: 190, retrying: 190 }, false, 100],
  ['nothing with no runs', { ...counts, total: 0 }, false, null],
  ['nothing when they were not counted', null, false, null],
  ['nothing when blind', counts, true, null],
])('the share that fails is %s', (_, workflows, blind, share) => {
  expect(measure({ phase: 'current', taskQueues: [], work: { workflows } }, blind).failingPercentage).toBe(share);
});

it('thins to the largest share that fails and its end, also among rows from before it was measured', () => {
  const samples = [undefined, undefined, 1, 2, 80, 3, 2, 1].map((failingPercentage, at) => ({
    at,
    measures: { queues: [], failingPercentage },
  }));
  expect(thin(samples, 100).map(({ at }) => at)).toEqual([0, 1, 4, 5, 7]);
});
