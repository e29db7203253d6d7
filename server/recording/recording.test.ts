import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { assess } from '@/lib/assess';
import { MINUTE } from '@/lib/format/time';
import { defaultSettings } from '@/lib/settings/settings';
import { drill } from '@/lib/testing/stories';
import { settled, World } from '@/lib/testing/world';
import { scratchFolder, silentLog } from '../monitor/testing/rig';
import { applyChange, changeBetween } from './delta';
import { LONGEST_LINE_BYTES } from './format';
import { Recorder } from './recorder';
import { startReplay } from './replay';

const demoFile = join(import.meta.dirname, 'demo.jsonl');
const demoLines = readFileSync(demoFile, 'utf8').trimEnd().split('\n');

async function play(path: string, demo = false) {
  const replay = await startReplay(path, demo, { settings: defaultSettings, publicUrl: null }, silentLog);
  onTestFinished(() => replay.stop());
  return replay.dashboard;
}

function stopTheClock() {
  vi.useFakeTimers({ toFake: ['Date'] });
  onTestFinished(() => vi.useRealTimers());
}

function fileOf(text: string) {
  const path = join(scratchFolder(), 'recording.jsonl');
  writeFileSync(path, text);
  return path;
}

test('a change turns any value into any other', () => {
  const json = fc.jsonValue({ maxDepth: 3 }).map((value) => JSON.parse(JSON.stringify(value)));
  fc.assert(
    fc.property(json, json, json, (a, b, shared) => {
      const [before, after] = [
        { shared, list: [a, shared] },
        { shared, list: [b, shared] },
      ];
      const { change } = JSON.parse(JSON.stringify({ change: changeBetween(before, after) }));
      expect(applyChange(before, change)).toEqual(after);
    }),
    { seed: 1, numRuns: 500 },
  );
});

test('a replay comes to the verdicts and timeline of the run that it recorded', async () => {
  const path = fileOf('');
  const world = new World({ holdTimeMs: 45_000 });
  const recorder = new Recorder(path, ['prod'], world.settings, silentLog);
  stopTheClock();
  world.judge = (observation, memory, settings, now) => {
    vi.setSystemTime(now);
    recorder.tap({ observe: () => observation }).observe(observation.ref);
    return assess(observation, memory, settings, now);
  };
  settled({}, world);
  for (const step of drill(world, 'status first')) step();
  world.build('v2').crashLoop();
  world.run(MINUTE).skip(MINUTE);
  recorder.close();
  vi.useRealTimers();

  const dashboard = await play(path);
  expect(world.view.health).toBe('critical');
  expect(await dashboard.deployment(world.ref)).toEqual(world.view);
  const { events } = await dashboard.timeline(world.ref);
  expect(events.map(({ momentAt, ...event }) => event)).toEqual(world.timeline());
  expect(dashboard.status().recording).toEqual({ demo: false, playing: false, cutOff: false });
});

test('recording never overwrites a file', () => {
  const path = fileOf('precious');
  expect(() => new Recorder(path, ['prod'], defaultSettings, silentLog)).toThrow(/exists, and is left as it is/);
  expect(readFileSync(path, 'utf8')).toBe('precious');
});

test('the demo opens in the present, with history, owners, an outage, a bad build, a crash and a failed gate', async () => {
  expect(statSync(demoFile).size).toBeLessThanOrEqual(1_000_000);
  // The demo plays on while it loads, so a slow machine would open it at a later moment.
  stopTheClock();
  const dashboard = await play(demoFile, true);
  const { deployments } = dashboard.fleet();
  expect(deployments.length).toBeGreaterThanOrEqual(6);
  expect(deployments.map(({ rollout }) => rollout.state)).toEqual(expect.arrayContaining(['ramping', 'gate-failed']));
  expect(deployments.map(({ health }) => health)).toEqual([
    'critical',
    'critical',
    'warning',
    'warning',
    'healthy',
    'healthy',
    'healthy',
    'idle',
  ]);
  const [outage] = deployments[0].findings;
  expect(outage.rule).toBe('NoActivePollers');
  expect(Math.abs(Date.parse(outage.since) - Date.now())).toBeLessThan(2 * MINUTE);
  expect(Date.parse(outage.since) - (await dashboard.historyStart())).toBeGreaterThan(MINUTE);
  const bad = await dashboard.deployment({ cluster: 'demo', namespace: 'payments', name: 'charges' });
  expect(bad).toMatchObject({
    rollout: { state: 'ramping' },
    comparison: { verdict: 'worse' },
    findings: [{ rule: 'WorkflowsFailing', failure: { text: expect.stringContaining('total_cents') } }],
  });
  const { events } = await dashboard.timeline(bad);
  const steps = events.filter(({ kind }) => kind === 'ramping' || kind === 'unknown-stretch');
  expect(steps.map(({ percentage }) => percentage)).toEqual([10, 50]);
  expect(new Set(deployments.map(({ owner }) => owner))).toEqual(new Set(['data', 'finance', 'growth', 'shop']));
  expect(deployments.flatMap(({ findings }) => findings.flatMap(({ crash }) => crash?.quote ?? []))).toEqual([
    expect.stringContaining('heap limit'),
    'error: password authentication failed for user "rewards"',
  ]);
  expect(dashboard.status().recording.demo).toBe(true);
});

test('the demo names no machine but the lab', () => {
  expect(new Set(demoLines.join('').match(/"host":"[^"]*"/g))).toEqual(new Set(['"host":"lab-node"']));
});

describe('a damaged file', () => {
  const [header, ...frames] = demoLines.slice(0, 60);

  test('that is cut off plays up to the cut, and says so', async () => {
    const dashboard = await play(fileOf([header, ...frames, '{"at":17'].join('\n')));
    expect(dashboard.status().recording.cutOff).toBe(true);
    expect(Date.parse(dashboard.status().now)).toBe(JSON.parse(frames.at(-1)).at);
    expect(dashboard.fleet().deployments).not.toEqual([]);
  });

  test('with a byte order mark, CRLF and no last newline is whole', async () => {
    const dashboard = await play(fileOf(`\uFEFF${[header, ...frames].join('\r\n')}`));
    expect(dashboard.status().recording.cutOff).toBe(false);
    expect(Date.parse(dashboard.status().now)).toBe(JSON.parse(frames.at(-1)).at);
  });

  test.each([
    ['a newer format', [header.replace('"version":1', '"version":2')], /recording format 2.*Upgrade Rollcall/],
    ['a line past the limit', [header, 'x'.repeat(LONGEST_LINE_BYTES + 1)], /line 2 .*limit of 4 MB/],
    ['some other file', ['apiVersion: v1'], /is not a Rollcall recording/],
    ['no observation', [header], /holds no observation/],
    ['garbage in the middle', [header, frames[0], '{"at', frames[1]], /line 3 .*not JSON/],
    ['a wrong value', [header, '{"at":1,"of":"demo","change":[{"cluster":5}]}'], /line 2 .*cluster: .*expected string/],
    ['a change with no base', [header, '{"at":1,"of":"demo","change":{"server":["x"]}}'], /line 2 .*no earlier line/],
  ])('with %s is refused with the reason', async (_, lines, reason) => {
    await expect(play(fileOf(`${lines.join('\n')}\n`))).rejects.toThrow(reason);
  });

  test('that is missing is named', async () => {
    await expect(play(join(scratchFolder(), 'gone.jsonl'))).rejects.toThrow(/Cannot read the recording .*gone\.jsonl/);
  });
});
