import { expect, it } from 'vitest';
import { partsOf } from '../format/sentence';
import { guessMarks } from './upgrade';

it.each([
  ['Nothing polls orders.', ['orders'], 'Nothing polls [orders].'],
  ['orders-eu and reorders', ['orders'], 'orders-eu and reorders'],
  ['1.2 follows 1.2.3 and 1x2', ['1.2', '1.2.3'], '[1.2] follows [1.2.3] and 1x2'],
  [
    "Read the worker's log: container worker, no worker",
    ['worker'],
    "Read the worker's log: container [worker], no worker",
  ],
  ['Nothing polls current for current build v1', ['current'], 'Nothing polls [current] for current build v1'],
  ['<b>a(+</b>', ['a(+', ''], '<b>[a(+]</b>'],
])('finds whole names in %s', (text, known, marked) => {
  expect(
    partsOf({ text, marks: guessMarks(text, known) })
      .map((part) => (part.isName ? `[${part.text}]` : part.text))
      .join(''),
  ).toBe(marked);
});
