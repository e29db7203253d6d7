import { expect, test } from 'vitest';
import { foldCards } from '../findings/cards';
import { partsOf } from '../format/sentence';
import { MINUTE } from '../format/time';
import { bothTypes } from '../testing/objects';
import { settled } from '../testing/world';
import { siblingsOf } from './impacts';

function outageOn(...queues) {
  const world = settled({ queues: bothTypes(...queues) });
  world.build('v1').crashLoop();
  return world.run(3 * MINUTE);
}

test.each(['poll', 'current', 'v1'])('an outage on a queue named %s is told once with the others', (name) => {
  const [card] = foldCards(outageOn(name, 'orders').view.findings);
  expect([card.lead, ...siblingsOf(card)].map(({ taskQueue }) => taskQueue).sort()).toEqual([name, 'orders'].sort());
});

test('a queue named current is set apart, and the word is not', () => {
  const { summary, summaryMarks, names } = outageOn('current').finding('NoActivePollers');
  const parts = partsOf({ text: summary, marks: summaryMarks });
  expect(parts.map(({ text, isName }) => (isName ? `[${text}]` : text)).join('')).toBe(
    'Nothing polls [current] for current build [v1]',
  );
  expect(names).toEqual(['current', 'v1']);
});
