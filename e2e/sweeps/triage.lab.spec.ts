// Each fault is one card with its cause, whose commands work, and which clears when the fault is mended.
import { expect } from '@playwright/test';
import { startDashboard } from '../lab/index';
import { findingsOf, untilHealth } from '../support/api';
import { forms } from '../support/command-forms';
import { test as labTest } from '../support/lab-test';
import { cardsOf, describeCards } from '../support/locators';
import { Terminal } from '../support/terminal';

/** A dashboard with its fleet page open, and a terminal for the commands that its cards suggest. */
async function startTriage(lab, open) {
  const dashboard = await startDashboard(lab);
  const fleet = await open(dashboard.url);
  const terminal = new Terminal(lab);
  // A busy Temporal can leave this flag set for good, which Rollcall rightly notes.
  const cardsAbout = (app) =>
    cardsOf(fleet, app).filter({ hasNotText: 'still says that a routing change is in progress' });
  return {
    terminal,
    async serving(name, options = {}) {
      const app = await lab.createDeployment({ namespace: 'triage', name, ...options });
      const build = await app.release('1');
      await untilHealth(dashboard, app, 'healthy');
      return { app, build, workers: app.workers(build) };
    },
    /** Also runs the card's commands that only read. */
    async expectCard(app, card, words) {
      await expect.poll(() => describeCards(cardsAbout(app))).toEqual([card]);
      await expect(cardsAbout(app)).toContainText(words);
      const findings = await findingsOf(dashboard, app);
      await terminal.inspect(findings);
      return findings;
    },
    async expectCleared(app) {
      await expect.poll(() => describeCards(cardsAbout(app))).toEqual([]);
      await untilHealth(dashboard, app, 'healthy');
    },
  };
}

const test = labTest.extend({ triage: async ({ lab, open }, use) => use(await startTriage(lab, open)) });

test('a Ready pod whose worker is frozen', async ({ triage }) => {
  const { app, workers } = await triage.serving('frozen');
  workers.freeze();
  await triage.terminal.mend(
    await triage.expectCard(app, 'critical NoActivePollers: ReadyButNotPolling', 'Ready but silent'),
  );
  await triage.expectCleared(app);
  triage.terminal.expectProven(forms.frozenWorker);
});

test('a foreign manager identity', async ({ triage }) => {
  const { app } = await triage.serving('locked');
  await app.setManager('release-script');
  await triage.expectCard(app, 'info RoutingLocked', 'release-script');
  await app.register('2');
  await expect(app.ramp(10)).rejects.toThrow('ManagerIdentity');
  const card = 'warning RolloutStalled: ReconcileBlocked, RoutingLocked';
  await triage.terminal.mend(await triage.expectCard(app, card, 'Routing is held by release-script'));
  await app.promote();
  await triage.expectCleared(app);
  triage.terminal.expectProven(forms.foreignManager);
});

test('a crash loop', async ({ triage }) => {
  const { app, workers } = await triage.serving('crashing');
  workers.crashLoop();
  await triage.expectCard(app, 'critical NoActivePollers: PodsCrashing', 'container worker, exit 1');
  workers.recover();
  await triage.expectCleared(app);
  triage.terminal.expectProven(forms.crashLoop);
});

test('one of several queues dead', async ({ triage }) => {
  const { app, workers } = await triage.serving('partial', { queues: ['orders', 'refunds'] });
  workers.stopPolling('refunds');
  const words = 'polling stopped on 1 of 2 queues; orders still works';
  await triage.expectCard(app, 'warning NoActivePollers: ReadyButNotPolling', words);
  const waiting = await app.startWorkflow({ type: 'quick', queue: 'refunds' });
  await triage.expectCard(app, 'critical NoActivePollers: ReadyButNotPolling', 'Nothing polls refunds');
  workers.resumePolling('refunds');
  await waiting.end();
  await triage.expectCleared(app);
});

test('a draining version at zero with a pinned workflow', async ({ triage }) => {
  const { app, build } = await triage.serving('stranded');
  const pinned = await app.startWorkflow({ build });
  await app.release('2');
  await app.scale(build, 0);
  await app.workers(build).gone();
  await triage.terminal.mend(
    await triage.expectCard(app, 'critical NoActivePollers: ScaledToZero', '1 pinned workflow'),
  );
  await pinned.end();
  await triage.expectCleared(app);
  triage.terminal.expectProven(forms.scaledToZero);
});

test('a gate whose workflow type is not registered', async ({ triage }) => {
  const { app } = await triage.serving('gated');
  await app.register('2');
  await app.startGate({ workflowType: 'missingGate' });
  await triage.expectCard(app, 'warning GateStuck', /its workflow task keeps failing: .*missingGate/);
  await app.deploy('1');
  await triage.expectCleared(app);
  triage.terminal.expectProven(forms.stuckGate);
});

test('a scaler with a TLS error', async ({ triage }) => {
  const { app, build } = await triage.serving('scaled', { keda: true });
  const error = 'tls: failed to verify certificate: x509: certificate signed by unknown authority';
  await app.scaler(build).fail(error);
  await triage.expectCard(app, 'warning ScalerNotReady', error);
  await app.scaler(build).ready();
  await triage.expectCleared(app);
  triage.terminal.expectProven(forms.failingScaler);
});

async function expectBadTarget(triage, name, behaviour, cause, words) {
  const { app } = await triage.serving(name);
  await app.deploy('2', behaviour);
  await triage.expectCard(app, `warning VersionNotRegistered: ${cause}`, words);
  await app.deploy('1');
  await triage.expectCleared(app);
}

test('workers without versioning', async ({ triage }) => {
  await expectBadTarget(triage, 'unversioned', { unversioned: true }, 'WorkersUnversioned', 'without versioning');
  triage.terminal.expectProven(forms.unversioned);
});

test('workers under another build ID', ({ triage }) =>
  expectBadTarget(triage, 'misnamed', { registerAs: { buildId: 'dev' } }, 'WorkersMisregistered', 'poll as build dev'));

test('an image that cannot be pulled', ({ triage }) =>
  expectBadTarget(
    triage,
    'unpulled',
    { unpullable: true },
    'PodsCannotStart',
    'registry.example/unpullable/unpulled:2',
  ));
