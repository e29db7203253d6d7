import { setTimeout as pause } from 'node:timers/promises';
import { expect } from '@playwright/test';
import { startDashboard } from './lab/index';
import { apiPath, getText, listedPollers, pagePath, timelineOf, untilHealth, viewOf } from './support/api';
import { badge, cardsOf, describeCards, phasesShown } from './support/locators';
import { alarming, recordPage, recordStream } from './support/stream-recorder';
import { alone, eventually, lab, register, release, sideBySide, test, withLab } from './support/test';

withLab();
const TOLERANCE_MS = 2000;

/** A dashboard for one namespace, so that a scenario can kill its own. */
const watch = (namespace) => startDashboard(lab, { flags: ['--namespace', namespace] });
const madeAt = (app, build, step, percentage?) =>
  lab.steps
    .find(
      (each) =>
        each.deployment === app.deploymentName &&
        each.buildId === build &&
        each.step === step &&
        each.percentage === percentage,
    )
    .at.getTime();
const expectPhases = (page, build, phases) => expect.poll(() => phasesShown(page, build)).toEqual(phases);
const stepsOf = async (dashboard, app) =>
  (await timelineOf(dashboard, app)).filter(({ kind }) => kind !== 'not-watching');

async function killAndRestart(dashboard, page, meanwhile = async () => {}) {
  await dashboard.kill();
  await expect(page.locator('[data-banner=connection]')).toContainText('Connection to Rollcall lost');
  await meanwhile();
  await dashboard.restart();
  await eventually(page.locator('[data-connection=live]')).toBeVisible();
  await expect(page.locator('[data-banner=connection]')).toHaveCount(0);
}

async function drill(open) {
  const app = await lab.createDeployment({ namespace: 'order', name: 'order-fulfillment', keda: true });
  const dashboard = await watch('order');
  const fleetStream = await recordStream(dashboard);
  const old = await app.release('2.10.1', { suffix: 'fcc8' });
  const pinned = await app.startWorkflow({ build: old });
  const stream = await recordStream(dashboard, app);
  const page = await open(dashboard.url + pagePath(app), { losesConnection: true });
  const alarms = await recordPage(page, alarming);
  const scaler = (build) => `[data-scaler][data-build="${build}"]`;
  const scalerStates = await recordPage(page, scaler('2.10.2-8d45'));

  const build = await app.deploy('2.10.2', { suffix: '8d45' });
  await expectPhases(page, build, ['pending']);
  await expect.poll(scalerStates).toContainEqual(expect.objectContaining({ text: 'Awaits the build' }));
  await expect(page.locator(scaler(old))).toHaveText('Ready');
  await app.registered();
  await expect(page.locator(scaler(build))).toHaveText('Ready');
  const phases = ['pending'];
  for (const percentage of [10, 50]) {
    await app.ramp(percentage);
    phases.push(`ramping ${percentage}`);
    await expectPhases(page, build, phases);
    for (const each of [old, build]) await expect(badge(page, each)).toHaveAttribute('data-state', 'polling');
    // Steps closer than the tolerance could swap their times unnoticed.
    await pause(TOLERANCE_MS);
  }
  await app.promote();
  await expectPhases(page, build, [...phases, 'current']);
  await expectPhases(page, old, ['pending', 'current', 'draining']);
  await pinned.end();
  await app.drained(old);
  await expectPhases(page, old, ['pending', 'current', 'draining', 'deprecated']);
  await app.scaleDown(old);
  await expect(page.locator(scaler(old))).toHaveCount(0);
  await pause(TOLERANCE_MS);
  expect(await app.prune(old), 'Temporal has forgotten the version too').toBe(true);
  await expectPhases(page, old, ['pending', 'current', 'draining', 'deprecated', 'pruned']);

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
    const expected: [string, number][] = [
      [`${build} is the new target`, madeAt(app, build, 'deployed')],
      ['Worker Deployment Version not found (cleared', madeAt(app, build, 'scaler-failed')],
      [`${build} ramps to 10%`, madeAt(app, build, 'ramping', 10)],
      [`${build} ramps to 50%`, madeAt(app, build, 'ramping', 50)],
      [`${build} becomes current`, madeAt(app, build, 'current')],
      [`${old} starts draining`, madeAt(app, old, 'draining')],
      [`${old} has drained`, madeAt(app, old, 'drained')],
      [`The autoscaler of ${old} is deleted at sunset`, madeAt(app, old, 'scaler-deleted')],
      [`${old} is scaled down`, madeAt(app, old, 'scaled-down')],
      [`${old} is pruned`, madeAt(app, old, 'pruned')],
    ];
    for (const [words, at] of expected) {
      const found = rows.filter(({ text }) => text.includes(words));
      expect(found, `${words} in\n${markdown}`).toHaveLength(1);
      const offBy = Math.abs(Date.parse(`${found[0].time.replace(' ', 'T')}+07:00`) - at);
      expect.soft(offBy, words).toBeLessThanOrEqual(TOLERANCE_MS);
      await expect(report.getByRole('row').filter({ hasText: words })).toContainText(found[0].time);
    }
    const polled = `Every queue is polled at 10%: ${build} has 1 worker, ${old} has 1 worker`;
    expect(markdown).toContain(polled);
    await expect(report.getByRole('cell', { name: polled })).toBeVisible();
    await report.close();
  });
  await page.close();
  await dashboard.stop();
  await app.retire();
}

async function lateStart(open) {
  const app = await lab.createDeployment({ namespace: 'late', name: 'late' });
  const old = await release(app, '1');
  const pinned = await app.startWorkflow({ build: old });
  const build = await register(app, '2');
  await app.ramp(10);
  await pause(TOLERANCE_MS);

  const dashboard = await watch('late');
  await untilHealth(dashboard, app, 'healthy');
  const page = await open(dashboard.url + pagePath(app), { losesConnection: true });
  await expectPhases(page, old, ['pending', 'current']);
  await expectPhases(page, build, ['pending', 'ramping 10']);

  await killAndRestart(dashboard, page, () => app.ramp(50));
  await expectPhases(page, build, ['pending', 'ramping 10', 'ramping 50']);
  await app.promote();
  const phases = ['pending', 'ramping 10', 'ramping 50', 'current'];
  await expectPhases(page, build, phases);
  const events = await timelineOf(dashboard, app);
  expect(events.filter(({ kind }) => kind === 'not-watching')).toHaveLength(1);
  for (const [id, kind, percentage] of [
    [old, 'current'],
    [build, 'ramping', 10],
    [build, 'ramping', 50],
  ]) {
    const found = events.filter((each) => each.buildId === id && each.kind === kind && each.percentage === percentage);
    expect(found).toMatchObject([{ approximate: false }]);
    expect(Math.abs(Date.parse(found[0].at) - madeAt(app, id, kind, percentage))).toBeLessThanOrEqual(TOLERANCE_MS);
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
  await record.close();
  await dashboard.stop();
}

async function outage(open) {
  const app = await lab.createDeployment({ namespace: 'checkout', name: 'checkout-abandon' });
  const old = await release(app, '0.13.1');
  await app.startWorkflow({ build: old, count: 3 });
  const build = await release(app, '0.13.2');
  const [pod] = app.workers(build).podNames();
  const dashboard = await watch('checkout');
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
  await Promise.all([frozen.close(), frozenFleet.close()]);
  await dashboard.stop();
  await app.retire();
}

async function failedGate(open) {
  const queue = `bob's "big" queue`;
  const message = `<img src=x onerror="alert('x')"> & </script><b>schema "41"</b> expected`;
  const app = await lab.createDeployment({ namespace: 'billing', name: 'invoicer', queues: [queue] });
  await release(app, '4.1.3');
  const build = await register(app, '4.2.0');
  const [run] = await app.runGate({ workflowType: 'failingGate', input: { message } });
  const dashboard = await watch('billing');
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
  await eventually(temporalUi.getByRole('heading', { level: 1 })).toContainText(run.workflowID);
  expect(new URL(temporalUi.url()).origin).toBe(lab.temporal.uiUrl);
  await expect(temporalUi.locator('body')).toContainText(run.runID);
  await expect(temporalUi.locator('body')).toContainText('Activity task failed');
  await expect(temporalUi.locator('body')).toContainText('</script><b>schema');
  await page.context().close();
  await dashboard.stop();
  await app.retire();
}

test('a rollout and its incidents', alone, ({ open }) =>
  sideBySide({
    'the drill shows each step on an open page with no warning, survives a kill, and is reported': () => drill(open),
    'an outage shows while Temporal lists the poller, and its frozen link lasts': () => outage(open),
    'a first start, a kill in mid-rollout and a deletion leave the history whole': () => lateStart(open),
    'a failed gate shows its reason as text, and links to its run': () => failedGate(open),
  }),
);
