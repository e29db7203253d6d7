// Commit dcb8c78 wrote both databases (schema 3) and the recording (format 1) while it watched three simulated
// deployments, and answers.json is what it then answered. Every later release must open them. Never write them again.
import { copyFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pino } from 'pino';
import { beforeEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { restrictDashboard } from '@/lib/access/dashboard';
import { findActivity } from '@/lib/activity/find';
import { Scope } from '@/lib/api/scope';
import { foldCards } from '@/lib/findings/cards';
import { siblingsOf } from '@/lib/fleet/impacts';
import { soleNamespaces } from '@/lib/fleet/listing';
import { namesIn } from '@/lib/format/sentence';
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
import { notify } from '../../store/postgres/channel';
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

  test('has the fields that readers once took from its sentences', async () => {
    const dashboard = await openDatabase();
    const viewAt = async (moment) => {
      const { at, deployment } = answers.frozen[moment];
      return dashboard.deploymentAt(refOf(deployment.name), Date.parse(at));
    };
    const { deployment: outage, status, timeline } = await viewAt('outage');
    const [card] = foldCards(outage.findings);
    expect(outage).toMatchObject({ verdict: 'Nothing polls poll for current build v2.', verdictBasis: card.lead.id });
    expect(namesIn({ text: outage.verdict, marks: outage.verdictMarks })).toEqual(['poll', 'v2']);
    expect(outage.versions[0]).toMatchObject({ buildId: 'v2', verdictBasis: card.lead.id });
    expect(siblingsOf(card)).toMatchObject([{ taskQueue: 'current' }]);
    expect(soleNamespaces(status.sources)).toEqual(['shop']);
    expect(status.findings.map(({ narrowedTo }) => narrowedTo)).toEqual([undefined, 'shop']);
    expect(timeline.events.find(({ kind }) => kind === 'gate-failed').workflowId).toBe('test-shop/orders:v2-current');
    const opened = timeline.events.find(({ rule }) => rule === 'GateFailed');
    expect(namesIn({ text: opened.summary, marks: opened.summaryMarks })).toEqual(['GateFailed', 'v2']);
    const { next } = (await viewAt('ramp')).deployment.rollout;
    expect(next.ofTarget).toEqual({ text: 'Build v3 ramps to 50%', marks: [[6, 8]] });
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
    // That release did not name what ended a rollout.
    const then = answers.reports[key].map((line) => line.replace('To its end', 'To the failed gate'));
    expect(lines).toEqual(expect.arrayContaining(then));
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

  test('shows its rollouts, incidents and stop in the activity, each with a view that opens', async () => {
    const dashboard = await openDatabase();
    const { entries, unwatched } = await findActivity(dashboard, new URLSearchParams({ last: '7d' }));
    const outline = ({ kind, name, state, rule, buildId, cause, peakBacklog }) =>
      [kind, name, state, rule ?? buildId, cause?.rule, peakBacklog].filter(Boolean).join(' ');
    expect(entries.map(outline)).toEqual([
      'rollout reports promoted v1',
      'incident orders ended GateFailed',
      'rollout orders under-way v3',
      'incident billing open NoActivePollers PodsCrashing 11',
      'incident billing open GateFailed',
      'platform ended ControllerDown',
      'rollout billing gate-failed v2',
      'rollout billing promoted v1',
      'incident orders ended NoActivePollers PodsCrashing 12',
      'incident orders ended GateFailed',
      'rollout orders promoted v2',
      'rollout orders promoted v1',
      'platform open CertificateExpiring',
    ]);
    expect(unwatched).toMatchObject([
      { endedAt: null, affects: null },
      { startedAt: '2026-01-05T09:08:01.000Z', endedAt: '2026-01-07T10:00:00.000Z', affects: null },
    ]);
    for (const { name, buildId, rule, url } of entries.filter(({ kind }) => kind !== 'platform')) {
      const at = Date.parse(new URL(url, 'http://rollcall.test').searchParams.get('at'));
      const { deployment } = await dashboard.deploymentAt(refOf(name), at);
      expect(deployment.versions.map((version) => version.buildId)).toContain(buildId);
      if (rule) expect(deployment.findings.map((finding) => finding.rule)).toContain(rule);
    }
  });

  test('shows a team its platform findings, and another team none of its names', async () => {
    const whole = await openDatabase();
    const shownTo = async (namespace) => {
      const dashboard = restrictDashboard(whole, new Scope([namespace]));
      const frozen = await Promise.all(moments.map((name) => dashboard.fleetAt(Date.parse(answers.frozen[name].at))));
      const activity = await findActivity(dashboard, new URLSearchParams({ last: '7d' }));
      return JSON.stringify([dashboard.status(), dashboard.fleet(), frozen, activity]);
    };
    expect(await shownTo('shop')).toContain('Certificate expiring in prod');
    expect(await shownTo('shop')).toContain('Controller down in prod');
    expect(await shownTo('bank')).not.toMatch(/shop|orders|billing|reports/);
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

      // Its changes between two rows are to what it wrote.
      const { db, close } = await openPostgres(url);
      onTestFinished(close);
      const subject = 'prod/shop/billing';
      const [{ revision }] = await runSql(url, `select revision from verdicts where subject = '${subject}'`);
      const change = { view: { verdict: ['Build v2 waits.'] } };
      await vi.waitFor(
        async () => {
          await notify(db, {
            kind: 'news',
            cluster: 'prod',
            revision: 0,
            figures: [[subject, Number(revision), change]],
          });
          const view = await dashboard.deployment(refOf('billing'));
          expect(view).toMatchObject({ verdict: 'Build v2 waits.', verdictMarks: [[6, 8]] });
        },
        { timeout: 40_000 },
      );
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
