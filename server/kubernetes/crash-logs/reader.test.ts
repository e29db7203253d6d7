import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { MINUTE, SECOND } from '@/lib/format/time';
import { Api } from '../api';
import { sendStatus } from '../testing/fake-api';
import { controlDeadlines, passDeadlines, startApi, until } from '../testing/harness';
import { manifest } from '../testing/manifests';
import { readCrash } from './read';
import { CrashLogReader, READS_AT_ONCE, READS_PER_SECOND } from './reader';

const ENDED = '2026-03-01T03:12:44Z';
const terminated = (more = {}) => ({ terminated: { exitCode: 1, reason: 'Error', finishedAt: ENDED, ...more } });
const backingOff = (more = {}) => ({ state: { waiting: { reason: 'CrashLoopBackOff' } }, lastState: terminated(more) });
const podWith = (name, status, list = 'containerStatuses') =>
  manifest('Pod', name, { status: { [list]: [{ name: 'worker', ...status }] } });
const runOf = (pod, laterMs = 0) => {
  const finishedAt = Date.parse(ENDED) + laterMs;
  return { namespace: 'shop', group: 'v1', pod, container: 'worker', exitCode: 1, finishedAt };
};

/** `node.log` gives a log's text, which is cut as a kubelet does, or answers by itself. */
async function cluster(...pods) {
  const server = await startApi(...pods);
  const node = { log: () => 'FATAL: no database\n' };
  server.intercept = ({ plural, url }, response) => {
    if (plural !== 'log') return false;
    const query = Object.fromEntries(url.searchParams);
    const log = node.log({ ...query, pod: url.pathname.split('/').at(-2) }, response);
    if (typeof log !== 'string') return true;
    const tail = log.split(/(?<=\n)/).slice(-query.tailLines);
    response.end(Buffer.from(tail.join('')).subarray(0, Number(query.limitBytes)));
    return true;
  };
  const api = new Api({ name: 'test', server: server.url, cluster: {}, user: {} }, 20_000);
  onTestFinished(() => api.stop());
  const asked = () =>
    server.requests.filter(({ plural }) => plural === 'log').map(({ url }) => url.pathname.split('/').at(-2));
  return { server, api, node, asked };
}

describe('one read', () => {
  const byRun = ({ previous }) => (previous === 'true' ? 'Error: previous\n' : 'Error: current\n');

  test.each([
    ['in its back-off', podWith('a', backingOff()), 'Error: previous'],
    ['that runs again', podWith('a', { state: { running: {} }, lastState: terminated() }), 'Error: previous'],
    ['that has just exited', podWith('a', { state: terminated(), lastState: terminated() }), 'Error: current'],
    ['that initialises the pod', podWith('a', backingOff(), 'initContainerStatuses'), 'Error: previous'],
  ])('takes the last run of a container %s', async (_, pod, quote) => {
    const { api, node } = await cluster(pod, podWith('b', {}));
    node.log = byRun;
    expect(await readCrash(api, runOf('a'))).toEqual({
      run: { pod: 'a', finishedAt: Date.parse(ENDED), quote, terminationMessage: [], lines: [quote] },
      failure: null,
    });
  });

  test('is not misled by a container that starts again during it', async () => {
    const { api, node, server } = await cluster(podWith('a', { state: terminated() }));
    node.log = (query) => {
      server.put(podWith('a', { state: { running: {} }, lastState: terminated() }));
      return byRun(query);
    };
    expect((await readCrash(api, runOf('a'))).run.quote).toBe('Error: previous');
  });

  test('gets the end of a log whose last lines pass the limit', async () => {
    const { api, node } = await cluster(podWith('a', backingOff()));
    node.log = () => `${`INFO ${'x'.repeat(16_000)}\n`.repeat(100)}FATAL: no database\n`;
    expect((await readCrash(api, runOf('a'))).run.quote).toBe('FATAL: no database');
  });

  test('ends at the limit though the answer never does', async () => {
    const { api, node } = await cluster(podWith('a', backingOff()));
    node.log = (_, response) => void response.write(`Error: ${'x'.repeat(300_000)}`);
    expect((await readCrash(api, runOf('a'))).run.quote).toHaveLength(300);
  });

  test.each([
    'unable to retrieve container logs for containerd://0f3a',
    'failed to try resolving symlinks in path "/var/log/pods/shop_a/worker/3.log": no such file or directory',
  ])('does not take a 200 with "%s" for the log', async (body) => {
    const { api, node } = await cluster(podWith('a', backingOff()));
    node.log = () => body;
    expect(await readCrash(api, runOf('a'))).toMatchObject({ run: null, failure: { kind: 'not-found' } });
  });

  test('gives up on a node that does not answer', async () => {
    const { api, node, asked } = await cluster(podWith('a', backingOff()));
    node.log = () => undefined;
    controlDeadlines();
    const reading = readCrash(api, runOf('a'));
    await until(() => expect(asked()).toEqual(['a']));
    passDeadlines();
    expect((await reading).failure.kind).toBe('timeout');
  });

  test('has the termination message without the permission for logs', async () => {
    const { api, node } = await cluster(podWith('a', backingOff({ message: 'Schema 41 expected\n' })));
    node.log = (_, response) => sendStatus(response, 403, 'cannot get resource "pods/log"');
    expect(await readCrash(api, runOf('a'))).toMatchObject({
      run: { quote: 'Schema 41 expected', lines: [] },
      failure: { kind: 'forbidden' },
    });
  });

  test.each([
    ['the pod is gone', podWith('b', backingOff())],
    ['its last run ended in another way', podWith('a', backingOff({ exitCode: 137 }))],
  ])('asks for no log when %s', async (_, pod) => {
    const { api, asked } = await cluster(pod);
    expect([(await readCrash(api, runOf('a'))).run, asked()]).toEqual([null, []]);
  });
});

describe('the reader', () => {
  function controlDate() {
    vi.useFakeTimers({ toFake: ['Date'], shouldAdvanceTime: true });
    onTestFinished(() => void vi.useRealTimers());
    return (ms) => vi.setSystemTime(Date.now() + ms);
  }

  test('reads one of ten pods, no crash twice, and ever less often', async () => {
    const names = Array.from({ length: 10 }, (_, index) => `pod-${index}`);
    const { api, asked } = await cluster(...names.map((name) => podWith(name, backingOff())));
    const pass = controlDate();
    const reader = new CrashLogReader(api);
    const onRead = vi.fn();
    const queued = vi.spyOn(reader.queue, 'add');
    const readsAfter = async (ms, crashes) => {
      pass(ms);
      const runs = names.map((name, index) => runOf(name, crashes * SECOND + index));
      reader.logs('orders', runs, onRead);
      await until(() => expect(onRead).toHaveBeenCalledTimes(queued.mock.calls.length));
      return asked().length;
    };
    expect([await readsAfter(0, 0), await readsAfter(10 * MINUTE, 0)]).toEqual([1, 1]);
    expect([await readsAfter(0, 1), await readsAfter(11 * SECOND, 2), await readsAfter(10 * SECOND, 3)]).toEqual([
      2, 2, 3,
    ]);
    expect(asked()).toEqual(['pod-9', 'pod-9', 'pod-9']);
  });

  test('tries another pod after a failure, and keeps what it has through the next', async () => {
    const { api, node, asked } = await cluster(podWith('a', backingOff()), podWith('b', backingOff()));
    node.log = ({ pod }, response) => (pod === 'a' ? sendStatus(response, 500, 'no route to host') : 'panic: nil\n');
    const pass = controlDate();
    const reader = new CrashLogReader(api);
    const read = async (runs) => {
      await new Promise((resolve) => reader.logs('orders', runs, resolve));
      const [log] = reader.logs('orders', runs, () => undefined);
      pass(MINUTE);
      return log;
    };
    const runs = [runOf('a', SECOND), runOf('b')];
    expect(await read(runs)).toMatchObject({ run: null, problem: { reason: 'failed', detail: 'no route to host' } });
    const log = await read(runs);
    expect(log).toMatchObject({ run: { quote: 'panic: nil' }, problem: null });
    expect(await read([runOf('a', MINUTE), runOf('b')])).toEqual(log);
    expect(asked()).toEqual(['a', 'b', 'a']);
  });

  test('keeps to its rate when 500 deployments of 10 pods crash', async () => {
    const { api, server } = await cluster(podWith('a', backingOff()));
    const reader = new CrashLogReader(api);
    const runs = Array.from({ length: 10 }, () => runOf('a'));
    const startedAt = Date.now();
    const onRead = vi.fn();
    for (let index = 0; index < 500; index++) reader.logs(`deployment ${index}`, runs, onRead);
    await until(() => expect(onRead.mock.calls.length).toBeGreaterThan(READS_PER_SECOND));
    const seconds = Math.floor((Date.now() - startedAt) / SECOND) + 1;
    expect(server.requests.length).toBeLessThanOrEqual(2 * READS_PER_SECOND * seconds);
  });

  test('has only a few reads open at a node that hangs, and drops those of crashes that have ended', async () => {
    const { api, node, asked } = await cluster(podWith('a', backingOff()), podWith('last', backingOff()));
    const hanging = [];
    node.log = ({ pod }, response) => (pod === 'a' ? void hanging.push(response) : 'Error: last\n');
    const reader = new CrashLogReader(api);
    const subjects = Array.from({ length: 8 }, (_, index) => `deployment ${index}`);
    for (const subject of subjects) reader.logs(subject, [runOf('a')], () => undefined);
    await until(() => expect(hanging).toHaveLength(READS_AT_ONCE));
    for (const subject of subjects) reader.logs(subject, [], () => undefined);
    for (const response of hanging) response.end();
    await new Promise((resolve) => reader.logs('last', [runOf('last')], resolve));
    expect(asked()).toEqual([...Array(READS_AT_ONCE).fill('a'), 'last']);
  });
});
