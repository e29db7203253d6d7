import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { scripts } from '@/package.json';

test('the image and the demo give Node the same flags as npm start', () => {
  const dockerfile = readFileSync(new URL('../deploy/Dockerfile', import.meta.url), 'utf8');
  const entrypoint = JSON.parse(/^ENTRYPOINT (.*)/m.exec(dockerfile)[1]);
  expect(entrypoint.slice(0, -1)).toEqual(scripts.start.split(' ').slice(0, -1));
  expect(scripts.demo).toBe(`${scripts.start} --demo`);
});
