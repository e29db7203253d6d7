import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { ruleIds } from './index';
import { referenceMarkdown, ruleReference, searchRules } from './reference';

const ids = (query) => searchRules(query).map(({ id }) => id);

test('docs/rules.md is up to date: else run `npm run generate`', () => {
  expect(readFileSync(new URL('../../docs/rules.md', import.meta.url), 'utf8')).toBe(referenceMarkdown());
});

test("our name and the controller's find the same rule", () => {
  expect(searchRules('WaitingForPollers')).toEqual(searchRules('NoActivePollers'));
  expect(ids(' waitingforpollers ')).toEqual(['NoActivePollers']);
});

test('other words are looked for in the texts', () => {
  expect(ids('memory limit')).toEqual(['PodsCrashing']);
  expect(ids('')).toEqual(ruleIds);
  expect(ids('__proto__')).toEqual([]);
});

test('each name belongs to one rule, and rules explain only rules that exist', () => {
  const names = ruleReference.flatMap(({ id, aliases }) => [id, ...aliases]);
  expect(new Set(names).size).toBe(names.length);
  expect(ruleIds).toEqual(expect.arrayContaining(ruleReference.flatMap(({ explains }) => explains)));
});
