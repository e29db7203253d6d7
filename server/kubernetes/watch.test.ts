import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { sendStatus } from './testing/fake-api';
import { controlDeadlines, passDeadlines, startApi, until, watch } from './testing/harness';
import { manifest, workerDeployment, workload } from './testing/manifests';
import { defaultTiming } from './timing';

const asked = (api, isWatch) => api.requests.filter((r) => r.plural === 'workerdeployments' && r.watch === isWatch);
const status = (source, kind = 'workerDeployments') => source.watches().find((entry) => entry.kind === kind);

test('lists page by page, with GETs only', async () => {
  const api = await startApi(...Array.from({ length: 600 }, (_, n) => workerDeployment(`w${n}`)));
  const { source } = await watch(api);
  expect(asked(api, false).map(({ url }) => url.searchParams.get('continue'))).toEqual([null, '250', '500']);
  for (const name of ['w0', 'w599']) expect(source.facts('shop', name).resource).not.toBeNull();
  expect(new Set(api.requests.map(({ method }) => method))).toEqual(new Set(['GET']));
});

test('resumes from a bookmark after a clean close, and stays synced', async () => {
  const api = await startApi(workerDeployment('orders'));
  const { source, changed, coverages } = await watch(api);
  const bookmark = api.bookmark();
  api.dropWatches('cleanly');
  api.put(workerDeployment('late'));
  await until(() => expect(changed).toEqual(['late']));
  expect(asked(api, true)[1].url.searchParams.get('resourceVersion')).toBe(bookmark);
  expect(asked(api, false)).toHaveLength(1);
  expect([...coverages]).toEqual(['synced']);
  expect(status(source).problem).toBeNull();
});

test.each(['abruptly', 'silently'] as const)('catches up on a connection that died %s', async (how) => {
  controlDeadlines();
  const api = await startApi();
  const { changed } = await watch(api);
  api.dropWatches(how);
  api.put(workerDeployment('late'));
  if (how === 'silently') passDeadlines();
  await until(() => expect(changed).toContain('late'));
});

test('changes still arrive when every watch is accepted and then says nothing', async () => {
  controlDeadlines();
  const api = await startApi();
  api.intercept = (request, response) => {
    if (request.watch) response.flushHeaders();
    return request.watch;
  };
  const { changed } = await watch(api);
  api.put(workerDeployment('late'));
  passDeadlines();
  await until(() => expect(changed).toContain('late'));
});

test('reports a timeout when the server falls silent, and keeps what it last saw', async () => {
  controlDeadlines();
  const api = await startApi(workerDeployment('orders'));
  const { source } = await watch(api);
  api.intercept = () => true;
  api.dropWatches('silently');
  passDeadlines();
  await until(() => expect(status(source)).toMatchObject({ coverage: 'failed', problem: { kind: 'timeout' } }));
  expect(source.facts('shop', 'orders').resource).not.toBeNull();
});

test('one dead watch among live ones fails within 30 s, and those that are merely quiet do not', async () => {
  controlDeadlines();
  // A stall of this machine would extend the deadlines.
  const stopped = vi.spyOn(performance, 'now').mockReturnValue(performance.now());
  onTestFinished(() => stopped.mockRestore());
  const api = await startApi(workerDeployment('orders'));
  api.intercept = (request, response) => {
    const isDead = request.plural === 'pods' && request.watch;
    if (isDead) response.flushHeaders();
    return isDead;
  };
  const { source } = await watch(api, { timing: defaultTiming });
  const seen = new Set();
  const watched = api.watchedPaths().length;
  api.intercept = ({ plural }) => plural === 'pods';
  for (let second = 0; second < 30; second++) {
    vi.advanceTimersByTime(1000);
    // `until` would move the clock.
    do await sleep(2);
    while (api.watchedPaths().length < watched);
    for (const { kind, coverage } of source.watches()) if (coverage !== 'synced') seen.add(kind);
  }
  expect([...seen]).toEqual(['pods']);
  expect(asked(api, false)).toHaveLength(1);
  expect(asked(api, true).length).toBeLessThanOrEqual(3);
});

test('after 410, sees what was deleted or recreated in the gap', async () => {
  const [orders, gone] = [workerDeployment('orders'), workerDeployment('gone')];
  const api = await startApi(orders, gone, workload(orders, 'orders-1', 'v1'));
  const { source, coverages } = await watch(api);
  const reborn = workerDeployment('orders');
  api.dropWatches('cleanly');
  api.delete(gone);
  api.put(reborn);
  api.compact();
  await until(() => expect(coverages.size).toBe(1));
  expect(source.facts('shop', 'gone')).toMatchObject({ resource: null, coverage: { workerDeployments: 'synced' } });
  expect(source.facts('shop', 'orders')).toMatchObject({ resource: { uid: reborn.metadata.uid }, workloads: [] });
  expect([...coverages]).toEqual(['synced']);
});

test('fails while the server is away, recovers, and tells of deployments that it never held', async () => {
  const api = await startApi(workerDeployment('orders'));
  const { source, changed } = await watch(api);
  source.facts('shop', 'remembered');
  await api.stop();
  await until(() => expect(status(source)).toMatchObject({ coverage: 'failed', problem: { kind: 'refused' } }));
  await until(() => expect(new Set(changed)).toEqual(new Set(['orders', 'remembered'])));
  await api.start();
  await until(() => expect(source.watches().filter(({ coverage }) => coverage !== 'synced')).toEqual([]));
  expect(status(source).problem).toBeNull();
});

test.each([
  [401, 'credentials'],
  [403, 'forbidden'],
  [404, 'not-found'],
  [429, 'rate-limited'],
  [500, 'other'],
])('HTTP %i on pods is a %s problem of that watch alone', async (code, kind) => {
  const api = await startApi();
  api.intercept = ({ plural }, response) => plural === 'pods' && sendStatus(response, code, 'no\npods');
  const { source } = await watch(api);
  expect(source.watches().filter(({ coverage }) => coverage !== 'synced')).toMatchObject([
    { kind: 'pods', coverage: 'failed', lastGoodAt: null, problem: { kind, detail: 'no pods' } },
  ]);
});

test('a list that may not be watched is not synced', async () => {
  const api = await startApi();
  api.intercept = (request, response) => request.watch && sendStatus(response, 403, 'cannot watch');
  const { source } = await watch(api);
  expect(status(source)).toMatchObject({ coverage: 'failed', problem: { kind: 'forbidden' } });
});

test('waits between watches that end at once', async () => {
  const api = await startApi();
  const times = [];
  api.intercept = (request, response) => {
    if (request.plural !== 'pods' || !request.watch) return false;
    times.push(performance.now());
    response.end();
    return true;
  };
  await watch(api, { timing: { firstRetryMs: 400, quickRetryMs: 400 } });
  await until(() => expect(times.length).toBeGreaterThan(3));
  expect(times[3] - times[1]).toBeGreaterThan(300);
});

test.each([404, 403])('a missing CRD is absent on %i, and is found once installed', async (code) => {
  const api = await startApi();
  api.unserved.add('scaledobjects');
  api.intercept = ({ plural }, response) => api.unserved.has(plural) && sendStatus(response, code, 'no');
  const { source } = await watch(api);
  expect(status(source, 'scaledObjects')).toMatchObject({ coverage: 'absent', problem: null });
  api.unserved.clear();
  await until(() => expect(status(source, 'scaledObjects').coverage).toBe('synced'));
});

test('a server that is still starting proves no absence', async () => {
  const api = await startApi(workerDeployment('orders'));
  const { source } = await watch(api);
  api.unserved.add('workerdeployments');
  api.intercept = ({ plural }, response) => plural === 'readyz' && sendStatus(response, 500, 'starting');
  api.dropWatches('cleanly');
  await until(() => expect(status(source).coverage).toBe('failed'));
  expect(source.facts('shop', 'orders').resource).not.toBeNull();
});

test.each([404, 200])('a server that is not Kubernetes proves no absence with %i', async (code) => {
  const api = await startApi();
  api.intercept = (_, response) => Boolean(response.writeHead(code).end('<html>MARKER'));
  const { source } = await watch(api);
  expect(new Set(source.watches().map(({ coverage }) => coverage))).toEqual(new Set(['failed']));
  expect(JSON.stringify(source.watches())).not.toContain('MARKER');
});

test('watches each named namespace apart', async () => {
  const api = await startApi(...['shop', 'bank', 'other'].map((namespace) => workerDeployment('w', {}, {}, namespace)));
  api.intercept = ({ url }, response) => url.pathname.endsWith('/bank/pods') && sendStatus(response, 403, 'no');
  const { source } = await watch(api, { namespaces: ['shop', 'bank'] });
  expect(source.facts('shop', 'w')).toMatchObject({ resource: {}, coverage: { pods: 'synced' } });
  expect(source.facts('bank', 'w').coverage).toMatchObject({ pods: 'failed', workerDeployments: 'synced' });
  expect([source.facts('shop', 'w').resource, source.facts('bank', 'w').resource]).not.toContain(null);
  expect(source.facts('other', 'w')).toMatchObject({ resource: null, coverage: { workerDeployments: 'failed' } });
  expect([source.covers('shop'), source.covers('other')]).toEqual([true, false]);
});

test('reads a Secret by name, and names the cause when it cannot', async () => {
  const api = await startApi(manifest('Secret', 'key', { data: { token: btoa('s3cret') } }));
  const { source } = await watch(api);
  expect((await source.readSecret('shop', 'key')).get('token').toString()).toBe('s3cret');
  await expect(source.readSecret('shop', 'nope')).rejects.toThrow('Cannot read Secret shop/nope: not found');
});

test('all watches share one run of a credential plugin', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'rollcall-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const script = `fs.appendFileSync(process.env.RUNS, 'x');
    console.log(JSON.stringify({ status: { token: JSON.parse(process.env.KUBERNETES_EXEC_INFO).kind } }))`;
  const exec = {
    command: process.execPath,
    args: ['-e', script],
    env: [{ name: 'RUNS', value: join(folder, 'runs') }],
  };
  const api = await startApi();
  await watch(api, { user: { exec } });
  expect(new Set(api.requests.map(({ headers }) => headers.authorization))).toEqual(new Set(['Bearer ExecCredential']));
  expect(readFileSync(join(folder, 'runs'), 'utf8')).toBe('x');
});
