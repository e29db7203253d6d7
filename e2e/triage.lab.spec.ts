import { expect } from '@playwright/test';
import { startDashboard } from './lab/index';
import { rareCommands } from './scenarios/commands';
import { findingsOf, untilHealth } from './support/api';
import { commonForms } from './support/command-forms';
import { cardsOf, describeCards } from './support/locators';
import { Terminal } from './support/terminal';
import { alone, eventually, lab, register, release, sideBySide, test, withLab } from './support/test';

withLab();

async function faults(open) {
  const dashboard = await startDashboard(lab, { flags: ['--namespace', 'triage'] });
  const fleet = await open(dashboard.url);
  const terminal = new Terminal(lab);

  async function serving(name, options = {}) {
    const app = await lab.createDeployment({ namespace: 'triage', name, ...options });
    const build = await release(app, '1');
    await untilHealth(dashboard, app, 'healthy');
    return { app, build, workers: app.workers(build) };
  }

  async function expectCard(app, card, words) {
    await eventually.poll(() => describeCards(cardsOf(fleet, app))).toEqual([card]);
    await expect(cardsOf(fleet, app)).toContainText(words);
    const findings = await findingsOf(dashboard, app);
    await terminal.inspect(findings);
    return findings;
  }

  async function expectCleared(app) {
    await eventually.poll(() => describeCards(cardsOf(fleet, app))).toEqual([]);
    await untilHealth(dashboard, app, 'healthy');
  }

  async function badTarget(name, behaviour, cause, words) {
    const { app } = await serving(name);
    await app.deploy('2', behaviour);
    await expectCard(app, `warning VersionNotRegistered: ${cause}`, words);
    await app.deploy('1');
    await expectCleared(app);
  }

  // The slowest come first, because workers start in this order.
  await sideBySide({
    'a Ready pod whose worker is frozen': async () => {
      const { app, workers } = await serving('frozen');
      workers.freeze();
      await terminal.mend(await expectCard(app, 'critical NoActivePollers: ReadyButNotPolling', 'Ready but silent'));
      await expectCleared(app);
    },
    'a foreign manager identity': async () => {
      const { app } = await serving('locked');
      await app.setManager('release-script');
      await expectCard(app, 'info RoutingLocked', 'release-script');
      await register(app, '2');
      await expect(app.ramp(10)).rejects.toThrow('ManagerIdentity');
      const card = 'warning RolloutStalled: ReconcileBlocked, RoutingLocked';
      await terminal.mend(await expectCard(app, card, 'Routing is held by release-script'));
      await app.promote();
      await expectCleared(app);
    },
    'a crash loop': async () => {
      const { app, workers } = await serving('crashing');
      workers.crashLoop();
      await expectCard(app, 'critical NoActivePollers: PodsCrashing', 'container worker, exit 1');
      workers.recover();
      await expectCleared(app);
    },
    'workers without versioning': () =>
      badTarget('unversioned', { unversioned: true }, 'WorkersUnversioned', 'without versioning'),
    'workers under another build ID': () =>
      badTarget('misnamed', { registerAs: { buildId: 'dev' } }, 'WorkersMisregistered', 'poll as build dev'),
    'one of several queues dead': async () => {
      const { app, workers } = await serving('partial', { queues: ['orders', 'refunds'] });
      workers.stopPolling('refunds');
      const words = '1 of 2 queues stopped; orders still works';
      await expectCard(app, 'warning NoActivePollers: ReadyButNotPolling', words);
      const waiting = await app.startWorkflow({ type: 'quick', queue: 'refunds' });
      await expectCard(app, 'critical NoActivePollers: ReadyButNotPolling', 'Nothing polls refunds');
      workers.resumePolling('refunds');
      await waiting.end();
      await expectCleared(app);
    },
    'a draining version at zero with a pinned workflow': async () => {
      const { app, build } = await serving('stranded');
      const pinned = await app.startWorkflow({ build });
      await release(app, '2');
      await app.scale(build, 0);
      await app.workers(build).gone();
      await terminal.mend(await expectCard(app, 'critical NoActivePollers: ScaledToZero', '1 pinned workflow'));
      await pinned.end();
      await expectCleared(app);
    },
    'a gate whose workflow type is not registered': async () => {
      const { app } = await serving('gated');
      await register(app, '2');
      await app.startGate({ workflowType: 'missingGate' });
      await expectCard(app, 'warning GateStuck', /its workflow task keeps failing: .*missingGate/);
      await app.deploy('1');
      await expectCleared(app);
    },
    'an image that cannot be pulled': () =>
      badTarget('unpulled', { unpullable: true }, 'PodsCannotStart', 'registry.example/unpullable/unpulled:2'),
    'a scaler with a TLS error': async () => {
      const { app, build } = await serving('scaled', { keda: true });
      const error = 'tls: failed to verify certificate: x509: certificate signed by unknown authority';
      await app.scaler(build).fail(error);
      await expectCard(app, 'warning ScalerNotReady', error);
      await app.scaler(build).ready();
      await expectCleared(app);
    },
  });
  expect(terminal.unproven(commonForms)).toEqual([]);
  await fleet.close();
  await dashboard.stop();
}

test('triage', alone, ({ open }) =>
  sideBySide({
    'each fault is one card with its cause, whose commands work, and clears when mended': () => faults(open),
    'every other form of command prints what its step promises, or mends': rareCommands,
  }),
);
