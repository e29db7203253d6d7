import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { flagOf } from '@/server/config/layers';
import { options } from '@/server/config/options';
import { settingsMarkdown } from './settings-reference';

const manual = readFileSync(new URL('../docs/settings.md', import.meta.url), 'utf8');

test('docs/settings.md is up to date: else run `npm run generate`', () => {
  expect(manual).toBe(settingsMarkdown());
});

test('the manual has a row for each flag', () => {
  const flags = Object.values(options).map(flagOf).filter(Boolean);
  expect(flags.filter((flag) => !new RegExp(`^\\| \`${flag}[ \`]`, 'm').test(manual))).toEqual([]);
});
