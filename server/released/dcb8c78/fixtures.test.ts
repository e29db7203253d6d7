// Commit dcb8c78 wrote both databases (schema 3) and the recording (format 1) while it watched three simulated
// deployments, and answers.json is what it then answered. Every later release must open them. Never write them again.
import { copyFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pino } from 'pino';
import { beforeEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { HOUR } from '@/lib/format/time';
import { findReport } from '@/lib/report/find';
import { reportMarkdown } from '@/lib/report/markdown';
import { defaultSettings } from '@/lib/settings/settings';
import { deploymentSchema } from '@/lib/views/deployment';
import { assemble } from '../../monitor/assemble';
import { scratchFolder } from '../../monitor/testing/rig';
import { emptyHistory, openPostgres, runSql, skipWithoutStore, store } from '../../monitor/testing/stores';
import { RecordedFeed } from '../../recording/recorded-feed';
import { startReplay } from '../../recording/replay';
import { startReplica } from '../../replicas/start';
import { Address } from '../../store/postgres/address';
import { openSqlite } from '../../store/sqlite';

beforeEach(skipWithoutStore);

const fixture = (name: string) => join(import.meta.dirname, name);
const answers = JSON.parse(readFileSync(fixture('answers.json'), 'utf8'));
const refOf = (name: string) => ({ cluster: 'prod', namespace: 'shop', name });
const moments = Object.keys(answers.frozen);
const end = answers.fleet.status.now;
const lastViews = moments
  .map((name) => answers.frozen[name])
  .flatMap(({ at, deployment }) => (at === end ? deployment : []));
const config = { settings: defaultSettings, publicUrl: null };

/** Fails the test if anything is logged as damaged. */
function strictLog() {
  const errors = [];
  onTestFinished(() => expect(errors).toEqual([]));
  return pino({ level: 'error' }, { write: (line) => errors.push(line) });
}

async function restoreDump() {
  const url = await emptyHistory();
  await runSql(url, readFileSync(fixture('history.sql'), 'utf8'));
  return url;
}

function copyOfFile() {
  const folder = scratchFolder();
  copyFileSync(fixture('history.db'), join(folder, 'history.db'));
  return folder;
}

/** An hour after it was written, and before the cluster has answered. */
async function openDatabase() {
  const { db, close } = await (store === 'postgres' ? openPostgres(await restoreDump()) : openSqlite(copyOfFile()));
  onTestFinished(close);
  const now = () => Date.parse(end) + HOUR;
  const { monitor, dashboard } = assemble({ ...config, feeds: [new RecordedFeed('prod')], db, log: strictLog(), now });
  await monitor.start(() => undefined);
  await monitor.pass();
  await monitor.stored();
  return dashboard;
}

describe(`the database on ${store}`, () => {
  test.each(moments)('shows the moment "%s" as it was stored', async (name) => {
    const { at, deployment: then } = answers.frozen[name];
    const { deployment } = await (await openDatabase()).deploymentAt(refOf(then.name), Date.parse(at));
    expect(deployment).toMatchObject(then);
    expect(deploymentSchema.safeParse(deployment).error).toBeUndefined();
  });

  test('shows the fleet and the platform as they were stored', async () => {
    expect(await (await openDatabase()).fleetAt(Date.parse(end))).toMatchObject(answers.fleet);
  });

  test('gives the samples that it gave', async () => {
    const { from, to } = answers.samples;
    const samples = await (await openDatabase()).samples(refOf('orders'), Date.parse(from), Date.parse(to));
    expect(samples).toMatchObject(answers.samples);
  });

  test.each(Object.keys(answers.timelines))('keeps the timeline of %s, and adds the gap since', async (name) => {
    const dashboard = await openDatabase();
    const { events } = await dashboard.timeline(refOf(name));
    expect(events).toMatchObject([...answers.timelines[name].events, { kind: 'not-watching' }]);
    expect(dashboard.status().historyProblem).toBeNull();
  });

  test.each(Object.keys(answers.reports))('gives the report of %s', async (key) => {
    const [name, buildId] = key.split('/');
    const { report } = await findReport(
      await openDatabase(),
      { ...refOf(name), buildId },
      new URLSearchParams({ at: end }),
    );
    const lines = reportMarkdown(report, 'https://rollcall.example').split('\n');
    expect(lines).toEqual(expect.arrayContaining(answers.reports[key]));
  });

  test.each(lastViews)('remembers the versions, gates and open findings of $name', async (then) => {
    const view = await (await openDatabase()).deployment(refOf(then.name));
    expect(view.versions).toMatchObject(
      then.versions.map(({ buildId, phase, phaseSince, gates, changes }) => ({
        buildId,
        phase,
        phaseSince,
        gates,
        changes,
      })),
    );
    const own = ({ findings }) => findings.filter(({ name }) => name === then.name);
    expect(own(view)).toMatchObject(own(then).map(({ id, since, summary }) => ({ id, since, summary, stale: true })));
  });

  test('remembers the open platform findings', async () => {
    const { findings } = (await openDatabase()).status();
    expect(findings).toMatchObject(answers.fleet.status.findings.map(({ id, since }) => ({ id, since, stale: true })));
  });

  if (store === 'postgres')
    test('shows a follower the verdicts of a monitor that is not yet upgraded', async () => {
      const url = await restoreDump();
      await runSql(url, 'update monitors set beat_at = now()');
      const timing = { tickMs: 100, answerMs: 60_000, hungMs: 60_000, silentMs: 60_000, graceMs: 60_000 };
      const { dashboard, stop } = await startReplica([], new Address(url), config, strictLog(), timing);
      onTestFinished(stop);
      await vi.waitFor(() => expect(dashboard.fleet().deployments).toHaveLength(3), { timeout: 40_000 });
      for (const { name, health, rollout, findings } of lastViews) {
        const ids = findings.map(({ id }) => ({ id }));
        expect(await dashboard.deployment(refOf(name))).toMatchObject({ health, rollout, findings: ids });
      }
    });
});

// A recording is judged again, so its wording may change, and newer rules may add to it.
if (store === 'sqlite')
  test('the recording plays to its end, with the same events and verdicts', async () => {
    const { dashboard, stop } = await startReplay(fixture('recording.jsonl'), false, config, strictLog());
    onTestFinished(stop);
    expect(dashboard.status().recording).toMatchObject({ playing: false, cutOff: false });

    const times = ({ events }) => events.map(({ at, kind, buildId }) => `${at} ${kind} ${buildId}`);
    for (const [name, timeline] of Object.entries(answers.timelines)) {
      expect(times(await dashboard.timeline(refOf(name)))).toEqual(expect.arrayContaining(times(timeline)));
    }

    const outline = ({ health, rollout, versions }) => ({
      health,
      rollout: [rollout.state, rollout.percentage, rollout.next?.dueAt],
      versions: versions.map(({ buildId, phase, trafficPercentage, taskQueues, gates }) => ({
        buildId,
        phase,
        trafficPercentage,
        queues: taskQueues.map(({ name, state, livePollers }) => [name, state, livePollers]),
        gates: gates.map(({ taskQueue, status, failure }) => [taskQueue, status, failure]),
      })),
    });
    const ids = ({ findings }) => findings.map(({ id }) => id);
    for (const { at, deployment: then } of Object.values(answers.frozen)) {
      const { deployment } = await dashboard.deploymentAt(refOf(then.name), Date.parse(at));
      expect(outline(deployment)).toEqual(outline(then));
      expect(ids(deployment)).toEqual(expect.arrayContaining(ids(then)));
    }
    expect(ids(dashboard.status())).toEqual(expect.arrayContaining(ids(answers.fleet.status)));
  });
