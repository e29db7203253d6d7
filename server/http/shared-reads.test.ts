import { expect, test, vi } from 'vitest';
import { iso } from '@/lib/format/time';
import { shareReads } from './shared-reads';

const ref = { cluster: 'c', namespace: 'n', name: 'a' };

function start() {
  const verdict = { assessedAt: iso(5000) };
  const read = vi.fn(async () => ({ reading: read.mock.calls.length }));
  const status = () => ({ historyProblem: null });
  const dashboard = shareReads({ verdict: () => verdict, status, timeline: read, deploymentAt: read, samples: read });
  return { verdict, read, dashboard };
}

test.each([
  ['timeline', []],
  ['deploymentAt', [1000]],
  ['samples', [1000, 2000]],
])('%s is read once for a deployment, and again after a new verdict or a failure', async (method, rest) => {
  const { verdict, read, dashboard } = start();
  const ask = async (of = ref) => (await dashboard[method](of, ...rest)).reading;
  expect(await Promise.all([ask(), ask(), ask({ ...ref, name: 'b' })])).toEqual([1, 1, 2]);
  verdict.assessedAt = iso(6000);
  read.mockRejectedValueOnce(new Error('away'));
  await expect(ask()).rejects.toThrow('away');
  expect(await ask()).toBe(4);
});

test('ranges that differ only after the last verdict share their samples, and keep their own ends', async () => {
  const { dashboard } = start();
  const ranges = [
    [0, 7000],
    [0, 8000],
    [0, 4000],
    [1, 7000],
  ];
  const answers = await Promise.all(ranges.map(([from, to]) => dashboard.samples(ref, from, to)));
  expect(answers).toEqual([1, 1, 2, 3].map((reading, index) => ({ reading, to: iso(ranges[index][1]) })));
});
