// Each remedy is pasted as it is shown, and judged by what Temporal and Kubernetes then say.
import { expect } from '@playwright/test';
import { startDashboard, waitFor } from '../lab/index';
import { findingsOf, pagePath, viewOf } from '../support/api';
import { releaseRouting, remedies } from '../support/command-forms';
import { test } from '../support/lab-test';
import { Terminal } from '../support/terminal';

const { hold, handBack, goBack, ramp, removeRamp, promote, moveRuns, describeRun } = remedies;

async function start(lab, options = {}) {
  const app = await lab.createDeployment({ namespace: 'shop', name: 'orders', ...options });
  // No work is sent to a build whose pollers seem gone, as they can on a busy machine.
  const flags = ['--poller-timeout', '5m'];
  const [old, dashboard] = await Promise.all([app.release('1'), startDashboard(lab, { flags })]);
  const client = lab.temporal.client('default');
  return {
    app,
    old,
    dashboard,
    terminal: new Terminal(lab),
    spec: async () => (await lab.kube.get(app.resource())).spec,
    /** The steps of the rule's finding, once they have a command with these words. */
    stepsOf: (rule, words) =>
      waitFor(`${rule} to suggest ${words}`, async () => {
        const steps = (await findingsOf(dashboard, app)).find((each) => each.rule === rule)?.nextSteps;
        return steps?.some(({ command }) => command?.includes(words)) && steps;
      }),
    count: async (build, status) => {
      const query = `TemporalWorkerDeploymentVersion='${app.deploymentName}:${build}' AND ExecutionStatus='${status}'`;
      return (await client.workflow.count(query)).count;
    },
  };
}

/** The commands that a page shows once this button is pressed. */
async function unfold(page, panel, button) {
  const region = page.getByRole('region', { name: panel });
  await region.getByRole('button', { name: button }).click();
  const commands = region.locator('code.block');
  await expect(commands.first()).toBeVisible();
  return (await commands.allTextContents()).map((command) => ({ command, text: '', marks: [] }));
}

test('a bad ramp is held, emptied, taken back and removed', async ({ lab }) => {
  const { app, old, terminal, spec, stepsOf } = await start(lab);
  const before = await spec();
  const bad = await app.register('2', { bug: 'fail' });
  await app.ramp(50);
  const traffic = app.sendTraffic({ everyMs: 250 });
  const steps = await stepsOf('WorkflowsFailing', 'set-ramping-version');
  traffic.stop();

  await terminal.follow(steps, hold, describeRun);
  expect((await spec()).rollout).toEqual({ ...before.rollout, strategy: 'Manual' });
  const refused = await terminal.paste(steps.find(({ command }) => command.includes('--percentage 0')).command);
  expect(refused.output).toContain('ManagerIdentity');
  await terminal.follow(steps, releaseRouting, ramp);
  expect((await app.reconcile()).targetVersion).toMatchObject({ buildID: bad, rampPercentage: 0 });
  // Each task queue hears of the change a moment later.
  await expect(async () => (await app.startWorkflow({ type: 'chargeOrder', count: 12 })).end()).toPass();

  // The lab's bug is a variable, so the image alone is not the old template.
  expect(steps.find(({ text }) => text.startsWith('Go back')).text).toContain('LAB_BUG changed too');
  await terminal.follow(steps, goBack, handBack);
  const after = await spec();
  const [worker] = after.template.spec.containers;
  worker.env = worker.env.filter(({ name }) => name !== 'LAB_BUG');
  expect(after).toEqual(before);

  await app.register('3');
  await terminal.follow(await stepsOf('RoutingDisagrees', '--delete'), releaseRouting, removeRamp);
  await app.drained(bad);
  expect((await app.reconcile()).currentVersion.buildID).toBe(old);
});

test('a bad current build gives way to the old one, which finishes its runs', async ({ lab, open }) => {
  const { app, old, dashboard, terminal, spec, stepsOf, count } = await start(lab, {
    rollout: { strategy: 'AllAtOnce' },
  });
  await (await app.startWorkflow({ type: 'chargeOrder', count: 30 })).end();
  const bad = await app.release('2', { bug: 'activity' });
  const stuck = await app.startWorkflow({ type: 'chargeOrder', count: 20 });
  const steps = await stepsOf('ActivitiesFailing', 'set-current-version');
  // The finding can open before the verdict, which is what the way back rests on.
  await expect.poll(async () => (await viewOf(dashboard, app)).comparison?.verdict).toBe('worse');

  await terminal.follow(steps, hold, releaseRouting, promote);
  expect((await app.reconcile()).currentVersion.buildID).toBe(old);
  const page = await open(dashboard.url + pagePath(app, bad));
  const pinned = page.getByRole('region', { name: 'Pinned workflows' });
  await expect(pinned).toContainText(/Its activity chargeCard keeps failing, at attempt \d+: “401 invalid API key”/);
  await expect(pinned.getByRole('listitem')).toHaveText(['chargeOrder20']);
  const view = await viewOf(dashboard, app);
  expect(view.rollout.next.label).toBe('Held');
  await page.goto(dashboard.url + pagePath(app));
  const rest = await unfold(page, 'Manual rollout', 'Take this build back');
  expect(rest.map(({ command }) => command)).toEqual(view.manualSteps.map(({ command }) => command));

  await terminal.follow(view.manualSteps, goBack, handBack, moveRuns);
  expect(await spec()).toMatchObject({
    rollout: { strategy: 'AllAtOnce' },
    template: { spec: { containers: [{ image: 'registry.example/shop/orders:1' }] } },
  });
  await stuck.end();
  await expect.poll(() => count(old, 'Completed')).toBe(50);
});

test('a Manual rollout is promoted and handed back, and the old version is freed', async ({ lab, open }) => {
  const { app, old, dashboard, terminal, spec, count } = await start(lab, { rollout: { strategy: 'Manual' } });
  const waiting = await app.startWorkflow({ build: old, count: 2 });
  await app.startWorkflow({ type: 'occupySlot', build: old });
  const build = await app.register('2');
  const page = await open(dashboard.url + pagePath(app));
  const steps = await unfold(page, 'Manual rollout', 'Promote it by hand');

  await terminal.follow(steps, releaseRouting, ramp);
  expect((await app.reconcile()).targetVersion).toMatchObject({ buildID: build, rampPercentage: 10 });
  await terminal.follow(steps, promote, handBack);
  const status = await app.reconcile();
  expect([status.currentVersion.buildID, status.managerIdentity]).toEqual([build, undefined]);
  expect((await spec()).rollout.strategy).toBe('AllAtOnce');

  await page.goto(dashboard.url + pagePath(app, old));
  const pinned = page.getByRole('region', { name: 'Pinned workflows' });
  await expect(pinned.getByRole('listitem')).toHaveText(['longRunning2', 'occupySlot1']);
  await expect(pinned).toContainText('it waits for a timer or a signal');
  await waiting.end();
  await expect(pinned).toContainText('Its activity hold is running');

  await terminal.follow(await unfold(page, 'Pinned workflows', 'Free this version'), moveRuns);
  await app.drained(old);
  expect(await count(build, 'Running')).toBe(1);
});
