import { expect, it } from 'vitest';
import { chartRows, sampledQueues, troubledQueues } from './rows';
import { axisStart, chartWindow, stepMarks } from './window';

const time = (at) => new Date(at).toISOString();
const sample = (at, livePollers) => ({
  at: time(at),
  readyReplicas: null,
  queues: ['activity', 'workflow'].map((type) => ({ name: 'q', type, livePollers })),
});
const samples = {
  to: time(100),
  versions: [
    { buildId: 'b', samples: [sample(20, 0)] },
    { buildId: 'a', samples: [sample(0, 2), sample(10, 2), sample(40, null), sample(60, 1)] },
  ],
};

it('holds each value until the next, and leaves a gap where nothing was measured', () => {
  expect(chartRows(samples, 'livePollers', 'workflow:q').map(({ at, values }) => [at, ...values])).toEqual([
    [0, null, 2],
    [20, 0, 2],
    [40, 0, 2],
    [40, 0, null],
    [60, 0, 1],
    [100, 0, 1],
  ]);
});

it('has no rows for what was never measured', () => {
  expect([chartRows(samples, 'readyReplicas', undefined), chartRows(samples, 'livePollers', 'nexus:q')]).toEqual([
    [],
    [],
  ]);
});

it('lists each queue once', () => {
  expect(sampledQueues(samples).map(({ key }) => key)).toEqual(['workflow:q', 'activity:q']);
});

const events = [
  [100, 'a', 'pending'],
  [110, 'a', 'current'],
  [200, 'b', 'pending'],
  [210, 'b', 'ramping', 10],
  [212, 'b', 'ramping', 50],
  [260, 'b', 'current'],
  [300, 'a', 'pruned'],
].map(([seconds, buildId, kind, percentage]) => ({ at: time(seconds * 1000), buildId, kind, percentage }));

it('fits the latest rollout, or the life of a version', () => {
  expect(chartWindow('fit', events, undefined, 900_000)).toEqual({ from: 185_000, to: null });
  expect(chartWindow('fit', events, 'a', 900_000)).toEqual({ from: 85_000, to: 315_000 });
  expect(chartWindow('fit', events, 'b', 100_000_000)).toEqual({ from: 13_600_000, to: null });
  expect(chartWindow('1h', events, 'a', 4_000_000)).toEqual({ from: 400_000, to: null });
});

it('fits what was measured, when that is only the end of the window', () => {
  const of = (...all) => ({ from: time(100_000), to: time(900_000), versions: all.map((samples) => ({ samples })) });
  const start = (...all) => axisStart(of(...all), 'fit');
  expect(axisStart(of([sample(700_000, 1)]), '1h')).toBe(100_000);
  expect(start([sample(700_000, 1)], [sample(100_000, null), sample(600_000, 0)])).toBe(585_000);
  expect(start([{ ...sample(600_000, null), readyReplicas: 0 }])).toBe(585_000);
  expect(start([sample(899_000, 1)])).toBe(840_000);
  expect(start([sample(100_000, 1), sample(200_000, null), sample(899_000, 1)])).toBe(100_000);
  expect(start([sample(600_000, null)], [])).toBe(100_000);
});

it('marks the steps in range, and labels those with room', () => {
  expect(stepMarks(events, 200_000, 300_000, 'b').map(({ label }) => label)).toEqual(['', '50%', 'Current']);
});

it('names the build of a step that is not the subject’s, by its end, and keeps the label inside', () => {
  expect(stepMarks(events, 100_000, 400_000, 'a').map(({ label }) => label)).toEqual(['Current', 'b current']);
  const long = [{ at: time(99_000), kind: 'current', buildId: 'release-2026-01-12-a41f' }];
  expect(stepMarks(long, 0, 100_000, 'a')).toEqual([{ at: 99_000, label: '…26-01-12-a41f current', anchor: 'end' }]);
  expect(stepMarks(long, 98_000, 200_000, 'a')[0].anchor).toBe('start');
});

it('puts first the queue in the worst trouble, and then the one where most tasks wait', () => {
  const queue = (name, health, count) => ({ name, type: 'workflow', health, backlog: { count } });
  const queues = [
    queue('a', 'healthy', 99),
    queue('b', 'warning', 50),
    queue('c', 'critical', 0),
    queue('d', 'critical', 7),
  ];
  expect(troubledQueues(queues)).toEqual(['workflow:d', 'workflow:c', 'workflow:b']);
});
