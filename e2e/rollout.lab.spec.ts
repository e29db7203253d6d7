import { expect } from '@playwright/test';
import { startDashboard } from './lab/index';
import { apiPath, getText, listedPollers, pagePath, timelineOf, untilHealth, viewOf } from './support/api';
import { test } from './support/lab-test';
import { badge, cardsOf, describeCards, phasesShown } from './support/locators';
import { alarming, recordPage, recordStream } from './support/stream-recorder';
import { slowTimings, startRuleCheck } from './support/timings';

const expectPhases = (page, build, phases) => expect.poll(() => phasesShown(page, build)).toEqual(phases);
const stepsOf = async (dashboard, app) =>
  (await timelineOf(dashboard, app)).filter(({ kind }) => kind !== 'not-watching');

const wholeSecond = (time) => time - (time % 1000);

/** Reports show whole seconds, so steps that shared one could swap their times unnoticed. */
async function nextSecond() {
  const before = wholeSecond(Date.now());
  await expect.poll(() => wholeSecond(Date.now()), { intervals: [50] }).toBeGreaterThan(before);
  return wholeSecond(Date.now());
}

async function timed(step) {
  const from = await nextSecond();
  await step();
  return { from, to: Date.now() };
}

function expectBetween(time, { from, to }, message) {
  expect.soft(Date.parse(time), message).toBeGreaterThanOrEqual(from);
  expect.soft(Date.parse(time), message).toBeLessThanOrEqual(to);
}

async function killAndRestart(dashboard, page, meanwhile = async () => {}) {
  await dashboard.kill();
  await expect(page.locator('[data-banner=connection]')).toContainText('Connection to Rollcall lost');
  const result = await meanwhile();
  await dashboard.restart();
  await expect(page.locator('[data-connection=live]')).toBeVisible();
  await expect(page.locator('[data-banner=connection]')).toHaveCount(0);
  return result;
}

test('a rollout shows each step on an open page with no warning, survives a kill, and is reported', async ({
  lab,
  open,
}) => {
  const app = await lab.createDeployment({ namespace: 'order', name: 'order-fulfillment', keda: true });
  const [dashboard, expectNoFault] = await Promise.all([
    startDashboard(lab, { flags: slowTimings }),
    startRuleCheck(lab),
  ]);
  const fleetStream = await recordStream(dashboard);
  const old = await app.release('2.10.1', { suffix: 'fcc8' });
  const pinned = await app.startWorkflow({ build: old });
  const stream = await recordStream(dashboard, app);
  const page = await open(dashboard.url + pagePath(app), { losesConnection: true });
  const alarms = await recordPage(page, alarming);
  const scaler = (build) => `[data-scaler][data-build="${build}"]`;
  const build = '2.10.2-8d45';
  const scalerStates = await recordPage(page, scaler(build));
  const untilEvent = (words) =>
    expect
      .poll(async () => (await timelineOf(dashboard, app)).map(({ summary }) => summary), { intervals: [100] })
      .toContainEqual(expect.stringContaining(words));
  // The report's rows, each with the times between which its step was begun and first shown.
  const expected = [];
  async function take(step, ...rows) {
    const from = await nextSecond();
    const shown = rows.map((words) => untilEvent(words).then(() => expected.push([words, { from, to: Date.now() }])));
    await Promise.all([step(), ...shown]);
  }
  // Temporal tells the time of these, so it lies within the step, however late the dashboard saw it.
  async function takeInTemporal(step, ...rows) {
    const times = await timed(step);
    expected.push(...rows.map((words) => [words, times]));
    await Promise.all(rows.map(untilEvent));
  }

  // Its worker is held back until the page has shown the wait.
  app.workers(build).stopPolling(app.name);
  await take(
    () => app.deploy('2.10.2', { suffix: '8d45' }),
    `${build} is the new target`,
    `The autoscaler of ${build} fails`,
  );
  await expectPhases(page, build, ['pending']);
  await expect.poll(scalerStates).toContainEqual(expect.objectContaining({ text: 'Awaits the build' }));
  await expect(page.locator(scaler(old))).toHaveText('Ready');
  await expectNoFault(app);
  app.workers(build).resumePolling(app.name);
  await app.registered();
  await expect(page.locator(scaler(build))).toHaveText('Ready');
  const phases = ['pending'];
  for (const percentage of [10, 50]) {
    await takeInTemporal(() => app.ramp(percentage), `${build} ramps to ${percentage}%`);
    phases.push(`ramping ${percentage}`);
    await expectPhases(page, build, phases);
    for (const each of [old, build]) await expect(badge(page, each)).toHaveAttribute('data-state', 'polling');
    await untilEvent(`At ${percentage}%, every queue is polled`);
    await expectNoFault(app);
  }
  await takeInTemporal(() => app.promote(), `${build} becomes current`, `${old} starts draining`);
  await expectPhases(page, build, [...phases, 'current']);
  await expectPhases(page, old, ['pending', 'current', 'draining']);
  await expectNoFault(app);
  await takeInTemporal(() => pinned.end().then(() => app.drained(old)), `${old} has drained`);
  await expectPhases(page, old, ['pending', 'current', 'draining', 'deprecated']);
  await take(() => app.scaleDown(old), `The autoscaler of ${old} is deleted at sunset`, `${old} is scaled down`);
  await expect(page.locator(scaler(old))).toHaveCount(0);
  await expectNoFault(app);
  const prune = async () => expect(await app.prune(old), 'Temporal has forgotten the version too').toBe(true);
  await take(prune, `${old} is pruned`);
  await expectPhases(page, old, ['pending', 'current', 'draining', 'deprecated', 'pruned']);
  await expectNoFault(app);

  await test.step('kill -9 loses and doubles nothing', async () => {
    const before = await stepsOf(dashboard, app);
    await killAndRestart(dashboard, page);
    await untilHealth(dashboard, app, 'healthy');
    expect(await stepsOf(dashboard, app)).toEqual(before);
    await expectPhases(page, build, [...phases, 'current']);
    const pruned = await open(dashboard.url + pagePath(app, old));
    await expect(pruned.getByRole('heading', { level: 1 })).toHaveText(old);
    await expect(pruned.locator('[data-kind=pruned]')).toBeVisible();
    await pruned.close();
  });

  await test.step('nothing was ever a warning', async () => {
    expect(stream.text()).toContain('Worker Deployment Version not found');
    expect([...stream.alarms(), ...fleetStream.alarms(), ...(await alarms())]).toEqual([]);
    for (const each of [stream, fleetStream]) each.stop();
  });

  await test.step('the report holds each step at its time', async () => {
    const markdown = await getText(dashboard, apiPath(app, `/versions/${build}/report?tz=%2B07:00`));
    const rows = [...markdown.matchAll(/^\| (\d.*?) \| (.*) \|$/gm)].map(([, time, text]) => ({ time, text }));
    const report = await open(`${dashboard.url}${pagePath(app, build)}/report?tz=%2B07:00`);
    const cleared = rows.filter(({ text }) => text.includes('Worker Deployment Version not found (cleared'));
    expect(cleared).toEqual([
      { time: expect.any(String), text: expect.stringContaining(`autoscaler of ${build} fails`) },
    ]);
    for (const [words, times] of expected) {
      const found = rows.filter(({ text }) => text.includes(words));
      expect(found, `${words} in\n${markdown}`).toHaveLength(1);
      expectBetween(`${found[0].time.replace(' ', 'T')}+07:00`, times, words);
      await expect(report.getByRole('row').filter({ hasText: words })).toContainText(found[0].time);
    }
    const polled = `At 10%, every queue is polled: ${build} has 1 worker, ${old} has 1 worker`;
    expect(markdown).toContain(polled);
    await expect(report.getByRole('cell', { name: polled })).toBeVisible();
  });
});

test('a first start, a kill in mid-rollout and a deletion leave the history whole', async ({ lab, open }) => {
  const app = await lab.createDeployment({ namespace: 'late', name: 'late' });
  const old = await app.register('1');
  const promoted = await timed(() => app.promote());
  const pinned = await app.startWorkflow({ build: old });
  const build = await app.register('2');
  const ramped = await timed(() => app.ramp(10));

  const dashboard = await startDashboard(lab, { flags: slowTimings });
  await untilHealth(dashboard, app, 'healthy');
  const page = await open(dashboard.url + pagePath(app), { losesConnection: true });
  await expectPhases(page, old, ['pending', 'current']);
  await expectPhases(page, build, ['pending', 'ramping 10']);

  const rampedUnseen = await killAndRestart(dashboard, page, () => timed(() => app.ramp(50)));
  await expectPhases(page, build, ['pending', 'ramping 10', 'ramping 50']);
  await app.promote();
  const phases = ['pending', 'ramping 10', 'ramping 50', 'current'];
  await expectPhases(page, build, phases);
  const events = await timelineOf(dashboard, app);
  // On a busy machine Temporal can miss a deadline, and that gap is as true as this one.
  const gaps = events.filter(({ kind, reason }) => kind === 'not-watching' && reason !== 'Temporal does not answer');
  expect(gaps).toMatchObject([{ reason: 'Rollcall was not running' }]);
  for (const [times, id, kind, percentage] of [
    [promoted, old, 'current'],
    [ramped, build, 'ramping', 10],
    [rampedUnseen, build, 'ramping', 50],
  ]) {
    const found = events.filter((each) => each.buildId === id && each.kind === kind && each.percentage === percentage);
    expect(found).toMatchObject([{ approximate: false }]);
    expectBetween(found[0].at, times, found[0].summary);
  }

  await pinned.end();
  await app.remove();
  await expect(page.getByRole('heading', { name: 'This WorkerDeployment was deleted' })).toBeVisible();
  await page.close();
  await dashboard.restart();
  const record = await open(dashboard.url + pagePath(app));
  await expect(record.getByRole('heading', { name: 'This WorkerDeployment was deleted' })).toBeVisible();
  const kept = await phasesShown(record, build);
  expect([...kept.slice(0, phases.length), kept.at(-1)]).toEqual([...phases, 'pruned']);
});

test('an outage shows while Temporal lists the poller, and its frozen link lasts', async ({ lab, open }) => {
  const app = await lab.createDeployment({ namespace: 'checkout', name: 'checkout-abandon' });
  const old = await app.release('0.13.1');
  await app.startWorkflow({ build: old, count: 3 });
  const build = await app.release('0.13.2');
  const [pod] = app.workers(build).podNames();
  // A mended pod counts as failing until the startup grace is over.
  const dashboard = await startDashboard(lab, { flags: [...slowTimings, '--startup-grace', '20s'] });
  await untilHealth(dashboard, app, 'healthy');
  const page = await open(dashboard.url + pagePath(app));
  const notGreen = await recordPage(page, `[data-queue][data-build="${old}"]:not([data-health=healthy])`);

  app.workers(build).crashLoop('oom');
  for (const type of ['workflow', 'activity']) {
    await expect(badge(page, build, type)).toHaveAttribute('data-health', 'critical');
    await expect(badge(page, old, type)).toHaveAttribute('data-health', 'healthy');
    expect(await listedPollers(lab, app.name, type)).toContain(`1@${pod}`);
  }

  for (const phone of [false, true]) {
    const fleet = await open(dashboard.url, { phone });
    expect(await describeCards(cardsOf(fleet, app))).toEqual(['critical NoActivePollers: PodsCrashing']);
    await expect(fleet.locator('[data-cause]')).toContainText('Out of memory');
    await expect(fleet.locator('[data-cause]')).toBeInViewport({ ratio: 1 });
    expect(await fleet.evaluate(() => document.documentElement.scrollWidth)).toBe(fleet.viewportSize().width);
    await fleet.close();
  }
  expect(await notGreen()).toEqual([]);

  await page.locator(`[data-lane="${old}"]`).getByRole('link', { name: old, exact: true }).click();
  await expect(page.getByText('3 running workflows are pinned to this version')).toBeVisible();
  await page.goto(dashboard.url + pagePath(app, build));
  await expect(page.locator('[data-connection=live]')).toBeVisible();
  await expect(page.locator('[data-poller=ghost]')).toContainText([pod, pod]);
  await page.getByRole('button', { name: 'Share' }).click();
  await page.getByRole('button', { name: 'Copy frozen link' }).click();
  const link = await page.getByLabel('What is shared').inputValue();

  app.workers(build).recover();
  await expect(badge(page, build)).toHaveAttribute('data-state', 'polling');
  await page.close();
  await app.deploy('0.13.1');
  await app.promote();
  await app.drained(build);
  await app.prune(build);
  await dashboard.kill();
  await dashboard.restart();
  await untilHealth(dashboard, app, 'healthy');
  expect((await viewOf(dashboard, app)).versions.find(({ buildId }) => buildId === build).phase).toBe('pruned');

  const frozen = await open(link);
  await expect(frozen.locator('[data-banner=past]')).toBeVisible();
  await expect(badge(frozen, build)).toHaveAttribute('data-health', 'critical');
  await expect(frozen.locator('[data-poller=ghost]')).toContainText([pod, pod]);
  const frozenFleet = await open(`${dashboard.url}/${new URL(link).search}`);
  for (const each of [frozen, frozenFleet]) {
    expect(await describeCards(each.locator('article[data-rule]'))).toEqual(['critical NoActivePollers: PodsCrashing']);
  }
  await frozen.getByRole('link', { name: 'Back to live' }).click();
  await expect(frozen.locator('[data-kind=pruned]')).toBeVisible();
  await expect(frozen.locator('article[data-rule]')).toHaveCount(0);
});

test('a gate that fails on two queues has a step for each, which leads to its own run', async ({ lab, open }) => {
  const app = await lab.createDeployment({ namespace: 'post', name: 'sorter', queues: ['letters', 'parcels'] });
  await app.release('1');
  await app.register('2');
  const runs = await app.runGate({ workflowType: 'failingGate' });
  const dashboard = await startDashboard(lab, { flags: slowTimings });
  const page = await open(dashboard.url + pagePath(app));
  await expect(page.locator('[data-step=failed]')).toHaveCount(2);
  for (const queue of ['letters', 'parcels']) {
    const { runID } = runs.find(({ taskQueue }) => taskQueue === queue);
    const step = page.locator('[data-step=failed]').filter({ hasText: `on ${queue} failed` });
    await expect(step.getByRole('link', { name: 'Open the run in Temporal' })).toHaveAttribute(
      'href',
      new RegExp(runID),
    );
  }
});

test('a failed gate shows its reason as text, and links to its run', async ({ lab, open }) => {
  const queue = `bob's "big" queue`;
  const message = `<img src=x onerror="alert('x')"> & </script><b>schema "41"</b> expected`;
  const app = await lab.createDeployment({ namespace: 'billing', name: 'invoicer', queues: [queue] });
  await app.release('4.1.3');
  const build = await app.register('4.2.0');
  const [run] = await app.runGate({ workflowType: 'failingGate', input: { message } });
  const dashboard = await startDashboard(lab, { flags: slowTimings });
  await untilHealth(dashboard, app, 'warning');

  const page = await open(dashboard.url + pagePath(app));
  await expect(page.locator('article[data-rule=GateFailed]')).toContainText(message);
  await expect(page.locator(`[data-lane="${build}"] [data-gate=failed]`)).toBeVisible();
  await expect(badge(page, build)).toHaveAttribute('data-queue', queue);
  await expect(page.locator('main').locator('img, b')).toHaveCount(0);
  await page.goto(dashboard.url + pagePath(app, build));
  const gate = page.locator('[data-gate-status=Failed]');
  await expect(gate.locator('[data-gate-failure]')).toHaveText(message);
  await expect(gate).toContainText(queue);
  await expect(page.locator('main').locator('img, b')).toHaveCount(0);

  const [temporalUi] = await Promise.all([
    page.context().waitForEvent('page'),
    gate.getByRole('link', { name: 'Open the run in Temporal' }).click(),
  ]);
  await expect(temporalUi.getByRole('heading', { level: 1 })).toContainText(run.workflowID);
  expect(new URL(temporalUi.url()).origin).toBe(lab.temporal.uiUrl);
  await expect(temporalUi.locator('body')).toContainText(run.runID);
  await expect(temporalUi.locator('body')).toContainText('Activity task failed');
  await expect(temporalUi.locator('body')).toContainText('</script><b>schema');
});
