import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { defaultSettings } from '@/lib/settings/settings';
import { damaged, withPart } from '@/lib/testing/damage';
import { scratchFolder, silentLog } from '../monitor/testing/rig';
import { StartupError } from '../startup-error';
import { startReplay } from './replay';

const runs = { seed: 7, numRuns: Number(process.env.ROLLCALL_PROPERTY_RUNS ?? 25) };
const demo = readFileSync(join(import.meta.dirname, 'demo.jsonl'), 'utf8').split('\n');
const [header, ...frames] = demo.slice(0, 200).map((line) => JSON.parse(line));
const subjects = [...new Set(frames.map(({ of }) => of))];
const [cluster] = header.clusters;
const [victim, bystander] = subjects.filter((subject) => subject !== cluster);
const about = (subject, count) => frames.filter(({ of }) => of === subject).slice(0, count);
const lines = [header, ...about(cluster, 1), ...about(bystander, 3), ...about(victim, 6)];

async function play(folder, content) {
  const path = join(folder, 'recording.jsonl');
  writeFileSync(path, content.map((line) => `${JSON.stringify(line)}\n`).join(''));
  const replay = await startReplay(path, false, { settings: defaultSettings, publicUrl: null }, silentLog);
  const { deployments } = replay.dashboard.fleet();
  await replay.stop();
  return deployments;
}

test.each([
  ['the first line', [0]],
  ["a cluster's line", [1]],
  ["a deployment's first line", [5]],
  ["a deployment's later line", [6, 7, 8, 9, 10]],
])('with %s damaged, a recording plays with the rest intact, or is refused with the reason', async (_, places) => {
  const folder = scratchFolder();
  const buildsOf = (fleet) => fleet.find(({ namespace, name }) => bystander.endsWith(`/${namespace}/${name}`)).builds;
  const before = buildsOf(await play(folder, lines));
  const edits = places.map((place) => fc.tuple(fc.constant(place), damaged(lines[place])));
  await fc.assert(
    fc.asyncProperty(fc.oneof(...edits), async ([place, line]) => {
      const outcome = await play(folder, lines.with(place, line)).catch((error) => error);
      if (!(outcome instanceof Error)) return void expect(buildsOf(outcome)).toEqual(before);
      expect(outcome, outcome.stack).toBeInstanceOf(StartupError);
      const blamed = outcome.message.match(/Cannot play line (\d+) /)?.[1];
      if (place > 0) expect(Number(blamed)).toBeGreaterThan(place);
      expect(outcome.message.length).toBeLessThan(1000);
    }),
    runs,
  );
});

test('fields from a later release change nothing', async () => {
  const folder = scratchFolder();
  const novel = lines.map((line) => ({ ...withPart(line, ['change', '0', 'novelty'], [1]), novelty: {} }));
  expect(await play(folder, novel)).toEqual(await play(folder, lines));
});
