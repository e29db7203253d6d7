// Builds that poll well and break their work, under Temporal's own timings and Rollcall's defaults.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from '@playwright/test';
import { startDashboard } from '../lab/index';
import { apiPath, findingsOf, getText, pagePath, untilHealth, viewOf } from '../support/api';
import { test } from '../support/lab-test';
import { recordStream } from '../support/stream-recorder';

test.use({ labOptions: { temporal: { stock: true } } });

/** A heartbeat comes a minute after the failures, and is read up to 30 s later. */
const patiently = expect.configure({ timeout: 200_000 });

async function serving(lab, { traffic = {}, flags = [], ...options } = {}) {
  const app = await lab.createDeployment({ namespace: 'payments', name: 'charges', ...options });
  const old = await app.release('1.0.0');
  app.sendTraffic(traffic);
  const dashboard = await startDashboard(lab, { fast: false, flags });
  await untilHealth(dashboard, app, 'healthy');
  const stream = await recordStream(dashboard, app);
  const views = () => stream.sent('deployment');
  return {
    app,
    old,
    dashboard,
    views,
    /** Every warning or worse that was ever sent. */
    alarms: () =>
      [
        ...new Set(
          views().flatMap(({ findings }) =>
            findings.flatMap(({ severity, rule, buildId }) => (severity === 'info' ? [] : `${rule} ${buildId}`)),
          ),
        ),
      ].sort(),
    /** A finding can open on the deployment's own past, some runs before the comparison has its `verdict`. */
    async until(rule, severity, verdict?) {
      if (verdict) await patiently.poll(async () => (await viewOf(dashboard, app)).comparison?.verdict).toBe(verdict);
      await patiently
        .poll(() => findingsOf(dashboard, app))
        .toContainEqual(expect.objectContaining({ rule, severity }));
      const view = await viewOf(dashboard, app);
      return { view, finding: view.findings.find((each) => each.rule === rule) };
    },
  };
}

const versionOf = (view, build) => view.versions.find(({ buildId }) => buildId === build);

for (const [bug, rule, figure, error] of [
  ['panic', 'WorkflowTasksFailing', 'stuck', "Cannot read properties of undefined (reading 'currency')"],
  ['fail', 'WorkflowsFailing', 'failed', 'SchemaError in chargeOrder: “column total_cents does not exist”'],
  [
    'activity',
    'ActivitiesFailing',
    'retrying',
    'GatewayError in activity chargeCard of chargeOrder: “401 invalid API key”',
  ],
]) {
  test(`${rule} names a broken build in its ramp`, async ({ lab }) => {
    const { app, old, until, alarms, views } = await serving(lab, { traffic: { everyMs: 250 } });
    const build = await app.register('1.1.0', { bug });
    await app.ramp(10);
    const { view, finding } = await until(rule, 'critical', 'worse');
    expect(finding).toMatchObject({ buildId: build, failure: { text: expect.stringContaining(error) } });
    expect(view.comparison).toMatchObject({ buildId: build, against: old, verdict: 'worse' });
    expect(versionOf(view, build).work.workflows[figure]).toBeGreaterThanOrEqual(5);
    expect(versionOf(view, old)).toMatchObject({
      health: 'healthy',
      work: { workflows: { failed: 0, stuck: 0, retrying: 0 } },
    });
    expect(alarms()).toEqual([`${rule} ${build}`]);
    expect(views().map(({ comparison }) => comparison?.verdict)).not.toContain('alike');

    const [one, all] = finding.failure.links.map(({ url }) => new URL(url));
    const listed = [];
    for await (const run of lab.temporal.client().workflow.list({ query: all.searchParams.get('query') }))
      listed.push(run);
    expect(listed.map(({ runId }) => runId)).toContain(one.pathname.split('/').at(-2));
  });
}

test('a broken build that is promoted all at once, and its heartbeats', async ({ lab }) => {
  const { app, old, dashboard, until, alarms } = await serving(lab, { rollout: { strategy: 'AllAtOnce' } });
  await expect
    .poll(async () => (await lab.temporal.client().workflow.count("ExecutionStatus='Completed'")).count)
    .toBeGreaterThan(30);
  const build = await app.release('1.1.0', { bug: 'activity' });
  const { view, finding } = await until('ActivitiesFailing', 'critical', 'worse');
  expect(finding).toMatchObject({ buildId: build, failure: { text: expect.stringContaining('401 invalid API key') } });
  expect(view.comparison).toMatchObject({ against: old, verdict: 'worse', basis: 'last-hour' });
  const attempts = async () => versionOf(await viewOf(dashboard, app), build).work.activities;
  await patiently.poll(async () => (await attempts())?.failed ?? 0).toBeGreaterThan(0);
  const { processed, failed } = await attempts();
  expect(failed / processed).toBeCloseTo(1, 1);
  expect(alarms()).toEqual([`ActivitiesFailing ${build}`]);
});

test('a build that breaks auto-upgrading runs is blamed, though they keep the old name', async ({ lab }) => {
  const { app, old, until, alarms } = await serving(lab, { traffic: { type: 'subscription', everyMs: 50, count: 30 } });
  const build = await app.register('1.1.0', { bug: 'nondeterminism' });
  await app.ramp(50);
  const { view, finding } = await until('WorkflowTasksFailing', 'critical', 'worse');
  expect(finding).toMatchObject({
    buildId: build,
    failure: { text: expect.stringMatching(/subscription.*Nondeterminism/i) },
  });
  expect(view.comparison.verdict).toBe('worse');
  expect(versionOf(view, old)).toMatchObject({ health: 'healthy', work: { workflows: { stuck: 0 } } });
  expect(alarms()).toEqual([`WorkflowTasksFailing ${build}`]);
  const named = await lab.temporal
    .client()
    .workflow.count(`TemporalWorkerDeploymentVersion='${app.deploymentName}:${build}'`);
  expect(named.count).toBe(0);
});

test('a dependency that is down for both builds blames neither', async ({ lab }) => {
  const outageFile = join(lab.dir, 'outage');
  const { app, old, dashboard, views, alarms } = await serving(lab, { traffic: { order: { outageFile } } });
  // With no past to set it against, an outage is only a note.
  await patiently
    .poll(async () => versionOf(await viewOf(dashboard, app), old).work?.activities?.processed ?? 0)
    .toBeGreaterThan(60);
  const build = await app.register('1.1.0');
  await app.ramp(10);
  await app.ramp(50);
  await patiently.poll(async () => (await viewOf(dashboard, app)).comparison?.verdict).toBe('alike');
  writeFileSync(outageFile, '');
  await patiently.poll(alarms).toEqual([`ActivitiesFailing ${old}`, `ActivitiesFailing ${build}`]);
  const findings = (await findingsOf(dashboard, app)).filter(({ rule }) => rule === 'ActivitiesFailing');
  for (const { severity, impact, nextSteps, failure } of findings) {
    expect([severity, impact, failure.text]).toEqual([
      'warning',
      expect.stringContaining('suspect a dependency'),
      expect.stringContaining('connection refused'),
    ]);
    expect(JSON.stringify(nextSteps)).not.toMatch(/patch|set-ramping-version/);
  }
  expect(views().map(({ comparison }) => comparison?.verdict)).not.toContain('worse');
});

test('failed gates, terminated runs and benign failures are not failing work', async ({ lab }) => {
  const { app, dashboard, alarms } = await serving(lab, { queues: ['a', 'b', 'c', 'd', 'e'], traffic: { count: 1 } });
  const build = await app.register('1.1.0');
  await app.ramp(50);
  await app.promote();
  // As gates that were run by hand, and failed, since it got traffic.
  const client = lab.temporal.client();
  const versioningOverride = { pinnedTo: { deploymentName: app.deploymentName, buildId: build } };
  for (const queue of 'abcde') {
    const options = { taskQueue: queue, versioningOverride };
    await expect(
      client.workflow.execute('failingGate', {
        ...options,
        workflowId: `test-${app.deploymentName}:${build}-${queue}`,
      }),
    ).rejects.toThrow();
    await (await client.workflow.start('longRunning', { ...options, workflowId: `ended-${queue}` })).terminate();
  }
  app.sendTraffic({ everyMs: 50, count: 10, order: { pending: true } });
  const startedAt = Date.now();
  // By then each has failed often enough, and is old enough, to count as stalled if it were not benign.
  const work = async () => versionOf(await viewOf(dashboard, app), build).work;
  await patiently.poll(async () => Date.parse((await work())?.readAt)).toBeGreaterThan(startedAt + 25_000);
  expect((await work()).workflows).toMatchObject({ total: 10, failed: 0, stuck: 0, retrying: 0 });
  expect(alarms()).toEqual([]);
});

test('inputs and results are found nowhere, nor are errors with --failure-text false', async ({ lab }) => {
  const marker = 'MARKER-7f3a';
  const recording = (name) => ['--record', join(lab.dir, name)];
  const { app, dashboard, until } = await serving(lab, {
    traffic: { everyMs: 200, order: { note: marker } },
    flags: recording('open'),
  });
  const discreet = await startDashboard(lab, {
    fast: false,
    flags: ['--failure-text', 'false', ...recording('discreet')],
  });
  const bugs = {};
  for (const bug of ['fail', 'panic', 'activity']) {
    const isFirst = bug === 'fail';
    const each = isFirst
      ? app
      : await lab.createDeployment({ namespace: 'payments', name: bug, rollout: { strategy: 'AllAtOnce' } });
    const build = await each.release('1.1.0', { bug });
    if (!isFirst) each.sendTraffic({ everyMs: 50, count: 8, order: { note: marker } });
    bugs[bug] = { app: each, build };
  }
  await until('WorkflowsFailing', 'critical');

  async function everything(server, name) {
    const paths = ['/', '/metrics', '/api/v1/deployments'];
    for (const { app: each, build } of Object.values(bugs)) {
      await patiently.poll(async () => (await findingsOf(server, each)).some(({ failure }) => failure)).toBe(true);
      paths.push(
        pagePath(each),
        pagePath(each, build),
        apiPath(each),
        apiPath(each, '/timeline'),
        apiPath(each, `/versions/${build}/report`),
      );
    }
    const texts = await Promise.all(paths.map((path) => getText(server, path)));
    await server.stop();
    const files = [join(lab.dir, name), ...readdirSync(server.dataDir).map((file) => join(server.dataDir, file))];
    return {
      all: [...texts, server.logs(), ...files.map((file) => readFileSync(file, 'latin1'))].join('\n'),
      unshown: texts[1] + server.logs(),
    };
  }
  const [open, closed] = await Promise.all([everything(dashboard, 'open'), everything(discreet, 'discreet')]);
  for (const secret of [marker, Buffer.from(`{"note":"${marker}"}`).toString('base64')])
    expect((open.all + closed.all).includes(secret)).toBe(false);
  for (const error of ['total_cents', 'Cannot read properties of undefined', 'invalid API key']) {
    expect([error, open.all.includes(error), open.unshown.includes(error), closed.all.includes(error)]).toEqual([
      error,
      true,
      false,
      false,
    ]);
  }
});
