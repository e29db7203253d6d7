import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { applyChange } from './delta';
import { framesOf, inspect } from './read';

test('every field of a recorded observation comes back', async () => {
  // It has most optional fields, such as the pod that a tunnel to a headless Service leads to.
  const path = join(import.meta.dirname, '../released/dcb8c78/recording.jsonl');
  const [, ...lines] = readFileSync(path, 'utf8').trimEnd().split('\n');
  const last = new Map();
  const recorded = lines.map((line) => {
    const { of, change } = JSON.parse(line);
    return last.set(of, applyChange(last.get(of), change)).get(of);
  });

  const played = [];
  for await (const frame of framesOf(path, (await inspect(path)).frames, 0))
    played.push(frame.cluster ?? frame.deployment);
  expect(played).toMatchObject(recorded);
  expect(played.find(({ ref }) => ref).temporal.tunnelTo.hostname).toBe('frontend-0');
  expect(played.find(({ cluster }) => cluster).temporal[0].access.service.hostname).toBe('frontend-0');
});
