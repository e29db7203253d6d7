// Rollcall 0.1.0 wrote the database and the recording while it watched one simulated deployment, and
// answers-1.json is what it then answered. Every later release must open them. Never write them again.
import { copyFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, describe, expect, onTestFinished, test } from 'vitest';
import { HOUR } from '@/lib/format/time';
import { unseen } from '@/lib/observation/unseen';
import { findReport } from '@/lib/report/find';
import { reportMarkdown } from '@/lib/report/markdown';
import { defaultSettings } from '@/lib/settings/settings';
import { deploymentSchema } from '@/lib/views/deployment';
import { assemble } from '../monitor/assemble';
import { scratchFolder, silentLog } from '../monitor/testing/rig';
import { startReplay } from '../recording/replay';
import { openSqlite } from '../store/sqlite';

const fixture = (name: string) => join(import.meta.dirname, name);
const answers = JSON.parse(readFileSync(fixture('answers-1.json'), 'utf8'));
const ref = { cluster: 'prod', namespace: 'shop', name: 'orders' };
const moments = Object.keys(answers.frozen);
const end = answers.frozen['failed gate'].at;

/** An hour after it was written, and before the cluster has answered. */
async function openDatabase() {
  const folder = scratchFolder();
  copyFileSync(fixture('history-1.db'), join(folder, 'history.db'));
  const { db, close } = await openSqlite(folder);
  onTestFinished(close);
  const feed = {
    cluster: 'prod',
    start() {},
    stop() {},
    follow() {},
    covers: () => true,
    observe: () => unseen(ref, 'loading'),
    observeCluster: () => ({ cluster: 'prod', context: null, server: '', watches: [], temporal: [] }),
  };
  const now = () => Date.parse(end) + HOUR;
  const { monitor, dashboard } = assemble({
    feeds: [feed],
    db,
    settings: defaultSettings,
    log: silentLog,
    now,
    publicUrl: null,
  });
  await monitor.start(() => undefined);
  await monitor.pass();
  await monitor.stored();
  return dashboard;
}

const config = { settings: defaultSettings, publicUrl: null };
const replay = await startReplay(fixture('recording-1.jsonl'), false, config, silentLog);
afterAll(() => replay.stop());

async function openRecording() {
  return replay.dashboard;
}

describe.each([
  ['database', openDatabase],
  ['recording', openRecording],
])('the first %s', (_, open) => {
  test('gives the samples that it gave', async () => {
    const { from, to } = answers.samples;
    expect(await (await open()).samples(ref, Date.parse(from), Date.parse(to))).toMatchObject(answers.samples);
  });

  test("gives frozen views that fit today's schema", async () => {
    const dashboard = await open();
    for (const name of moments) {
      const { deployment } = await dashboard.deploymentAt(ref, Date.parse(answers.frozen[name].at));
      expect(deploymentSchema.safeParse(deployment).error).toBeUndefined();
      for (const each of [deployment, ...deployment.findings]) expect(each.owner).toBeNull();
    }
  });

  test.each([
    [
      'v2',
      [
        'Promoted',
        '09:01:10 | v2 ramps to 50%',
        '09:02:30 | v1 is pruned',
        '09:02:50 | NoActivePollers',
        'ended after 1 min',
      ],
    ],
    ['v3', ['Gate failed', 'The smoke test got 503 from the payment API', '/run-1767603860305/history']],
  ])('gives the report of %s', async (buildId, phrases) => {
    const { report } = await findReport(await open(), { ...ref, buildId }, new URLSearchParams({ at: end }));
    for (const phrase of phrases) expect(reportMarkdown(report, 'https://rollcall.example')).toContain(phrase);
  });
});

describe('the first database', () => {
  test.each(moments)('shows the moment "%s" as it was stored', async (name) => {
    const dashboard = await openDatabase();
    const { at, status, deployment, fleet } = answers.frozen[name];
    expect(await dashboard.deploymentAt(ref, Date.parse(at))).toMatchObject({ status, deployment });
    expect(await dashboard.fleetAt(Date.parse(at))).toMatchObject({ fleet });
  });

  test('keeps its timeline, and adds the time in which nobody watched', async () => {
    const dashboard = await openDatabase();
    const { events } = await dashboard.timeline(ref);
    expect(events).toMatchObject([...answers.timeline.events, { kind: 'not-watching' }]);
    expect(dashboard.status().historyProblem).toBeNull();
  });

  test('remembers the versions, the failed gate and the open findings', async () => {
    const view = await (await openDatabase()).deployment(ref);
    expect(view.versions).toMatchObject([
      { buildId: 'v3', phase: 'pending', gates: [{ failure: 'The smoke test got 503 from the payment API' }] },
      { buildId: 'v2', phase: 'current' },
      { buildId: 'v1', phase: 'pruned' },
    ]);
    const { findings } = answers.frozen['failed gate'].deployment;
    expect(view.findings).toMatchObject(findings.map(({ id, since }) => ({ id, since, stale: true })));
  });
});

// A recording is judged again, so its wording may change, and newer rules may add to it.
describe('the first recording', () => {
  test('plays to its end, with every event at its time', async () => {
    const dashboard = await openRecording();
    expect(dashboard.status().recording).toMatchObject({ playing: false, cutOff: false });
    const outline = ({ events }) => events.map(({ at, kind, buildId }) => `${at} ${kind} ${buildId}`);
    expect(outline(await dashboard.timeline(ref))).toEqual(expect.arrayContaining(outline(answers.timeline)));
  });

  test.each(moments)('comes to the same verdict at the moment "%s"', async (name) => {
    const { at, deployment: then } = answers.frozen[name];
    const { deployment } = await (await openRecording()).deploymentAt(ref, Date.parse(at));
    const outline = ({ health, versions }) => ({
      health,
      versions: versions.map(({ buildId, phase, trafficPercentage, taskQueues, gates }) => ({
        buildId,
        phase,
        trafficPercentage,
        queues: taskQueues.map(({ type, state, livePollers }) => [type, state, livePollers]),
        gates: gates.map(({ status, failure }) => [status, failure]),
      })),
    });
    const rules = ({ findings }) => findings.map(({ rule }) => rule);
    expect(outline(deployment)).toEqual(outline(then));
    expect(rules(deployment)).toEqual(expect.arrayContaining(rules(then)));
  });
});
