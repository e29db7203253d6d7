import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { inflateSync } from 'node:zlib';
import { expect } from '@playwright/test';
import Database from 'libsql';
import { freePort } from '../lab/host/sandbox';
import { startDashboard } from '../lab/index';
import { apiPath, getJson, getText, pagePath, statusOf, timelineOf, untilHealth } from '../support/api';
import { test } from '../support/lab-test';
import { badge, phasesShown } from '../support/locators';
import { recordStream } from '../support/stream-recorder';
import { startTlsFront } from '../support/tls-front';

test.use({ labOptions: { keda: false } });

const MARKER = 'hunter2-planted';

function rowsOf(file) {
  const database = new Database(file);
  const text = (cell) => (typeof cell === 'object' && cell ? inflateSync(cell).toString() : String(cell));
  const tables = database.prepare("select name from sqlite_master where type = 'table'").all();
  const rows = tables.map(({ name }) => [
    `table ${name}`,
    database.prepare(`select * from "${name}"`).all().flatMap(Object.values).map(text).join('\n'),
  ]);
  database.close();
  return Object.fromEntries(rows);
}

test('a planted secret is found nowhere, and the recording plays', async ({ lab, open }) => {
  const front = await startTlsFront(lab);
  const recording = join(lab.dir, 'recording.jsonl');
  const dashboard = await startDashboard(lab, { flags: ['--namespace', 'vault', '--record', recording] });
  const common = { namespace: 'vault', annotations: { note: MARKER } };
  const app = await lab.createDeployment({
    ...common,
    name: 'payments',
    connection: { hostPort: front.hostPort, mutualTLSSecretRef: { name: 'payments' } },
    secret: { 'ca.crt': front.cert, 'tls.crt': front.cert, 'tls.key': `${MARKER}\n${front.key}`, password: MARKER },
  });
  // Its key is refused with an error, which is where secrets tend to get quoted.
  const refused = await lab.createDeployment({
    ...common,
    name: 'refused',
    connection: { hostPort: front.hostPort, apiKeySecretRef: { name: 'refused', key: 'key' } },
    secret: { key: `${MARKER}\n${MARKER}` },
  });
  const planted = (n) => ({
    env: { DATABASE_PASSWORD: `${MARKER}-${n}`, UNCHANGED_TOKEN: MARKER },
    args: [`--token=${MARKER}-${n}`],
    annotations: { 'example.com/token': `${MARKER}-${n}` },
  });
  const fleetStream = await recordStream(dashboard);
  const old = await app.release('1', planted(1));
  // Only the Secret's key gets through to Temporal.
  await untilHealth(dashboard, app, 'healthy');
  const stream = await recordStream(dashboard, app);
  const build = await app.register('2', planted(2));
  const failure = 'the ledger is behind';
  await app.runGate({ workflowType: 'failingGate', input: { message: failure, token: MARKER } });
  await refused.deploy('1', { ...planted(1), crash: 'error' });
  await expect.poll(() => getText(dashboard, '/api/v1/findings')).toContain('API key in Secret refused');

  const page = await open(dashboard.url + pagePath(app, build));
  await expect(page.locator('[data-gate-failure]')).toHaveText(failure);
  await expect(page.getByText('Variable DATABASE_PASSWORD changed')).toBeVisible();
  await expect(page.getByText('Annotation example.com/token changed')).toBeVisible();
  await expect(page.getByText('UNCHANGED_TOKEN')).toHaveCount(0);
  const places = { 'live page': await page.content() };
  await page.close();

  const now = new Date().toISOString();
  const freezable = ['/', pagePath(app), pagePath(refused), apiPath(app), apiPath(refused), apiPath(app, '/timeline')];
  for (const each of [old, build]) {
    const paths = [pagePath(app, each), apiPath(app, `/versions/${each}`)];
    freezable.push(...paths, ...paths.map((path) => `${path}/report`));
  }
  const live = ['deployments', 'findings', 'status'].map((name) => `/api/v1/${name}`);
  for (const path of [...freezable, ...freezable.map((each) => `${each}?at=${now}`), ...live, '/platform']) {
    places[path] = await getText(dashboard, path);
  }
  places.samples = await getText(dashboard, apiPath(app, '/samples'));
  const timeline = await timelineOf(dashboard, app);
  // Read while it runs, because a clean stop removes the write-ahead log.
  for (const file of readdirSync(dashboard.dataDir))
    places[file] = readFileSync(join(dashboard.dataDir, file), 'latin1');
  await dashboard.stop();
  for (const each of [stream, fleetStream]) each.stop();
  Object.assign(places, rowsOf(join(dashboard.dataDir, 'history.db')), {
    streams: stream.text() + fleetStream.text(),
    log: dashboard.logs(),
    recording: readFileSync(recording, 'utf8'),
  });

  const holding = (text) => Object.keys(places).filter((place) => places[place].includes(text));
  expect(holding(failure), 'the search finds what is there').toEqual(
    expect.arrayContaining(['live page', '/', apiPath(app), 'streams', 'recording', 'table events', 'table moments']),
  );
  // Base64 has three spellings of a text, by where it starts.
  const encoded = [0, 1, 2].map((skip) => btoa(MARKER.slice(skip, skip + 12)));
  for (const text of [MARKER, ...encoded, front.key.split('\n')[2].trim()]) expect(holding(text), text).toEqual([]);

  const replay = await startDashboard(lab, { flags: ['--replay', recording] });
  const replayed = await open(replay.url + pagePath(app));
  await expect(replayed.locator('[data-banner=recording]')).toBeVisible();
  await expect(replayed.locator('article[data-rule=GateFailed]')).toContainText(failure);
  expect(await phasesShown(replayed, old)).toEqual(['pending', 'current']);
  const summaries = (events) => events.map(({ summary }) => summary).sort();
  expect(summaries(await timelineOf(replay, app))).toEqual(expect.arrayContaining(summaries(timeline)));
});

test('an unreachable Temporal is unknown, and the flag that the page names mends it', async ({ lab, open }) => {
  const hostPort = `127.0.0.1:${await freePort()}`;
  const app = await lab.createDeployment({ namespace: 'remote', name: 'remote', connection: { hostPort } });
  const build = await app.release('1');
  const blind = await startDashboard(lab, { flags: ['--namespace', 'remote'] });
  await untilHealth(blind, app, 'unknown');
  const fleet = await open(blind.url);
  const card = fleet.locator('article[data-rule=SourceUnavailable]');
  await expect(card).toContainText(`${hostPort}: the connection is refused`);
  await expect(card).toContainText(`--temporal-address lab/${hostPort}=HOST:PORT`);
  const row = fleet.locator('[data-deployment="lab/remote/remote"]');
  await expect(row.locator('[data-health=unknown]').first()).toBeVisible();
  await expect(row.locator('[data-health=healthy]')).toHaveCount(0);
  await fleet.close();
  await blind.stop();

  const mapping = ['--temporal-address', `lab/${hostPort}=${lab.temporal.address}`];
  const mended = await startDashboard(lab, { flags: ['--namespace', 'remote', '--poller-timeout', '5m', ...mapping] });
  const stream = await recordStream(mended);
  const page = await open(mended.url + pagePath(app));
  await expect(badge(page, build)).toHaveAttribute('data-state', 'polling');
  await untilHealth(mended, app, 'healthy');

  await test.step('a cluster without KEDA is quiet', async () => {
    const { sources } = await statusOf(mended);
    expect(sources.find(({ name }) => name.includes('keda'))).toMatchObject({ state: 'absent', problem: null });
    expect(await getJson(mended, '/api/v1/findings')).toEqual({ findings: [] });
    expect(stream.alarms()).toEqual([]);
    expect(mended.logs()).not.toMatch(/keda/i);
  });
  stream.stop();
});
