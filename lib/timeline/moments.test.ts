import { expect, it } from 'vitest';
import { position, timeAt } from './axis';
import { momentsOf, neighbours } from './moments';

it('steps once through events that share a moment, and skips those from before our history', () => {
  const events = [
    ['a', null],
    ['a', '3'],
    ['b', '1'],
    ['b', '3'],
  ].map(([buildId, momentAt]) => ({ buildId, momentAt }));
  expect([momentsOf(events), momentsOf(events, 'a')]).toEqual([['1', '3'], ['3']]);
});

it.each([
  [null, { previous: '3' }],
  ['3', { previous: '1' }],
  ['2', { previous: '1', next: '3' }],
  ['1', { next: '3' }],
])('finds the neighbours of %s', (at, expected) => {
  expect(neighbours(['1', '3'], at)).toEqual(expected);
});

it('finds the time under a point of an uneven axis', () => {
  const segments = [
    { from: 0, to: 1000, x: 0, width: 100 },
    { from: 1000, to: 90_000, x: 100, width: 50 },
  ];
  const axis = { from: 0, to: 90_000, width: 150, segments };
  const times = [0, 400, 1000, 45_000, 90_000];
  expect(times.map((at) => timeAt(axis, position(axis, at)))).toEqual(times);
  expect([timeAt(axis, -5), timeAt(axis, 999)]).toEqual([0, 90_000]);
});
