import { expect } from '@playwright/test';
import { builtCommand, shortLived } from '../lab/host/programs';
import { startDashboard, waitFor } from '../lab/index';
import { startPostgres } from '../lab/servers/postgres';
import { startRelay } from '../lab/servers/relay';
import { apiPath, getJson, pagePath, untilHealth } from '../support/api';
import { readKubeconfig, saveKubeconfig } from '../support/kubeconfig';
import { test } from '../support/lab-test';
import { badge, phasesShown } from '../support/locators';
import { recordStream } from '../support/stream-recorder';
import { slowTimings, startRuleCheck } from '../support/timings';

async function postgres(lab) {
  const server = await startPostgres(lab.programs);
  lab.onStop(() => server.close());
  return server;
}

async function relayTo(lab, address) {
  const relay = await startRelay(Number(address.split(':').at(-1)));
  lab.onStop(relay.close);
  return relay;
}

const kubernetesRelay = (lab) => relayTo(lab, readKubeconfig(lab).clusters[0].cluster.server);

/** A context for each name, which reaches the lab through that relay. */
function kubeconfigThrough(lab, relays) {
  const config = readKubeconfig(lab);
  const [{ cluster }] = config.clusters;
  const names = Object.keys(relays);
  config.clusters = names.map((name) => ({
    name,
    cluster: { ...cluster, server: `https://127.0.0.1:${relays[name].port}` },
  }));
  config.contexts = names.map((name) => ({ name, context: { cluster: name, user: config.users[0].name } }));
  return saveKubeconfig(lab, { ...config, 'current-context': names[0] });
}

const healths = async (dashboard) =>
  (await getJson(dashboard, '/api/v1/deployments')).deployments.map((each) => `${each.cluster} ${each.health}`).sort();

/** Only as stored: a replica that has no connection answers with what it last read, and says so. */
async function phasesOf(dashboard, app, build) {
  const { events } = await waitFor('a whole timeline', async () => {
    const timeline = await getJson(dashboard, apiPath(app, '/timeline'));
    return !timeline.incomplete && timeline;
  });
  return events
    .filter(({ buildId, kind }) => buildId === build && /^(pending|ramping|current|draining)$/.test(kind))
    .map(({ kind, percentage }) => `${kind} ${percentage ?? ''}`.trim());
}

test('a monitor is killed, and another frozen, in mid-rollout', async ({ lab, open }) => {
  const app = await lab.createDeployment({ namespace: 'takeover', name: 'orders' });
  const [database, old, expectNoFault] = await Promise.all([postgres(lab), app.release('1'), startRuleCheck(lab)]);
  await app.startWorkflow({ build: old });
  async function replica() {
    const [kubernetes, temporal] = [await kubernetesRelay(lab), await relayTo(lab, lab.temporal.address)];
    const flags = [
      ...slowTimings,
      ...['--namespace', 'takeover', '--database-url', database.url],
      ...['--kubeconfig', kubeconfigThrough(lab, { lab: kubernetes })],
      ...['--temporal-address', `${lab.temporal.address}=127.0.0.1:${temporal.port}`],
    ];
    const connections = () => [kubernetes.connections(), temporal.connections()];
    return { ...(await startDashboard(lab, { flags })), connections };
  }
  // Together, so that they race for the migration and the lock.
  const both = await Promise.all([replica(), replica()]);
  for (const each of both) await untilHealth(each, app, 'healthy');
  const [first, second] = both[0].logs().includes('This replica monitors lab') ? both : both.toReversed();
  const oldPhases = await phasesOf(second, app, old);
  expect(oldPhases.at(-1)).toBe('current');
  const stream = await recordStream(second, app);
  const page = await open(second.url + pagePath(app));

  const build = await app.register('2');
  await app.ramp(10);
  await expect.poll(() => phasesShown(page, build)).toEqual(['pending', 'ramping 10']);
  await expect(badge(page, build)).toHaveAttribute('data-state', 'polling');
  await expectNoFault(app);
  expect(Math.min(...first.connections())).toBeGreaterThan(0);
  expect(second.connections(), 'the follower has asked Kubernetes and Temporal nothing').toEqual([0, 0]);

  await first.kill();
  await app.ramp(50);
  await expect.poll(() => phasesShown(page, build)).toEqual(['pending', 'ramping 10', 'ramping 50']);
  await expectNoFault(app);
  const beforeRestart = first.connections();
  await first.restart();
  await untilHealth(first, app, 'healthy');
  expect(first.connections(), 'it has come back as a follower').toEqual(beforeRestart);
  expect(stream.alarms()).toEqual([]);
  stream.stop();
  await page.close();

  second.freeze();
  await app.promote();
  const phases = ['pending', 'ramping 10', 'ramping 50', 'current'];
  await expect.poll(() => phasesOf(first, app, build)).toEqual(phases);
  second.thaw();
  await expect.poll(second.logs).toContain('Another replica has taken over lab');
  for (const each of both) {
    await untilHealth(each, app, 'healthy');
    expect(await phasesOf(each, app, build)).toEqual(phases);
    await expect.poll(() => phasesOf(each, app, old)).toEqual([...oldPhases, 'draining']);
    await each.stop();
  }
});

test('several clusters share a database, which goes away and comes back', async ({ lab, open }) => {
  const app = await lab.createDeployment({ namespace: 'several', name: 'invoices' });
  const [direct, hung, westTemporal] = [
    await kubernetesRelay(lab),
    await kubernetesRelay(lab),
    await relayTo(lab, lab.temporal.address),
  ];
  hung.freeze();
  westTemporal.cut();
  const common = [
    ...slowTimings,
    '--namespace',
    'several',
    '--kubeconfig',
    kubeconfigThrough(lab, { lab: direct, west: direct, hung }),
  ];
  const contexts = ['hung', 'west', 'lab'].flatMap((name) => ['--context', name]);
  const mapping = ['--temporal-address', `west/${lab.temporal.address}=127.0.0.1:${westTemporal.port}`];
  const [database, alone] = await Promise.all([
    postgres(lab),
    startDashboard(lab, { flags: [...common, ...contexts, ...mapping] }),
  ]);
  const old = await app.release('1');
  const westApi = apiPath(app).replace('/lab/', '/west/');

  await test.step('a context that hangs holds up no other, and equal names do not mix', async () => {
    await expect.poll(() => healths(alone)).toEqual(['lab healthy', 'west unknown']);
    expect(hung.connections()).toBeGreaterThan(0);
    const blindSpots = async (path) =>
      (await getJson(alone, path)).findings
        .filter(({ rule }) => rule === 'SourceUnavailable')
        .map(({ cluster }) => cluster);
    await expect.poll(() => blindSpots(westApi)).toEqual(['west']);
    expect(await blindSpots(apiPath(app))).toEqual([]);
  });

  const healthyAt = new Date().toISOString();
  const frozen = await getJson(alone, `${apiPath(app)}?at=${healthyAt}`);
  await alone.stop();
  const copying = [...shortLived, builtCommand, 'copy-history', '--data-dir', alone.dataDir];
  const copy = lab.sandbox.spawn(process.execPath, copying, { ROLLCALL_DATABASE_URL: database.url });
  expect(await copy.exited, copy.output).toBe(0);
  const [east, west] = await Promise.all(
    ['lab', 'west'].map((name) =>
      startDashboard(lab, { flags: [...common, '--context', name, '--database-url', database.url] }),
    ),
  );

  await test.step('two instances share one fleet, and a frozen link survives the copy', async () => {
    for (const each of [east, west]) await expect.poll(() => healths(each)).toEqual(['lab healthy', 'west healthy']);
    expect(frozen.health).toBe('healthy');
    expect(await getJson(west, `${apiPath(app)}?at=${healthyAt}`)).toEqual(frozen);
  });
  const fleet = await open(east.url, { losesHistory: true });
  const blindSpotCards = fleet.locator('article[data-rule=SourceUnavailable]');
  // The copy brought an open finding, which closes only once every watch has answered. Killed sooner, it stays as stale.
  await expect(blindSpotCards).toHaveCount(0);
  await west.kill();

  await test.step('verdicts go on while the database is stopped, and are stored when it is back', async () => {
    await database.stop();
    await expect(fleet.locator('[data-banner=history]')).toContainText('History is not being kept');
    // Not through `open`: its charts need the database, and Chromium reports their failure on the console.
    const page = await fleet.context().newPage();
    expect((await page.goto(east.url + pagePath(app))).status()).toBe(200);
    await expect(badge(page, old)).toHaveAttribute('data-state', 'polling');
    const build = await app.register('2');
    for (const percentage of [10, 50]) {
      await app.ramp(percentage);
      await expect.poll(() => phasesShown(page, build)).toContain(`ramping ${percentage}`);
    }
    await database.start();
    await expect(page.locator('[data-banner=history]')).toHaveCount(0);
    await expect.poll(() => phasesShown(page, build)).toEqual(['pending', 'ramping 10', 'ramping 50']);
  });

  await test.step('a silent cluster is unknown, now and in a frozen link', async () => {
    await expect(blindSpotCards).toContainText('has gone silent');
    expect(await healths(east)).toEqual(['lab healthy', 'west unknown']);
    for (const query of ['', `?at=${new Date().toISOString()}`]) {
      const view = await getJson(east, westApi + query);
      expect(view).toMatchObject({ health: 'unknown', deletedAt: null });
      expect(view.versions[0].taskQueues.map(({ state }) => state)).toEqual(['unknown', 'unknown']);
    }
    const page = await open(east.url + pagePath(app).replace('/lab/', '/west/'));
    await expect(badge(page, old)).toHaveAttribute('data-state', 'unknown');
    await page.close();
  });
  expect(copy.output + east.logs() + west.logs() + (await fleet.content())).not.toContain(
    new URL(database.url).password,
  );
});
