import { once } from 'node:events';
import { Agent, request } from 'node:http';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { setImmediate as turn } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { MOST_EVENTS } from './stream-backlog';
import { startServer } from './testing/start-server';

const MIB = 2 ** 20;
const until = (check) => vi.waitFor(check, { timeout: 20_000 });
const summary = (name, health) => ({ cluster: 'c', namespace: 'n', name, health });
/** More than the kernel takes for a socket that is not read. */
const huge = (mark = '') => ({ type: 'timeline', data: { mark, events: 'x'.repeat(16 * MIB) } });

async function start(bounds = {}, opening = () => [{ type: 'status', data: {} }]) {
  const { server, arrived } = await startServer({ unreadBytes: 100 * MIB, ...bounds });
  const viewers = new Set();
  const subscribe = (_, send, fail) => {
    const viewer = { send, fail };
    viewers.add(viewer);
    for (const event of opening()) send(event);
    return () => viewers.delete(viewer);
  };
  server.serve({ close: async () => {} }, { subscribe, followOverview: subscribe });
  const open = async (query = '', method = 'GET', agent = false) => {
    const [response] = await once(request(`${server.url}/api/v1/stream${query}`, { method, agent }).end(), 'response');
    return response.on('error', () => {});
  };
  const tell = (...events) => {
    for (const event of events) for (const { send } of viewers) send(event);
  };
  return { server, arrived, viewers, open, tell };
}

function read(stream) {
  const heard = [];
  createInterface({ input: stream })
    .on('error', () => {})
    .on('line', (line) => line.startsWith('data: ') && heard.push(JSON.parse(line.slice('data: '.length))));
  return heard;
}

test.each([0, 1, 2000])('frames events and a fleet of %i, and ends at shutdown', async (size) => {
  const fleet = { deployments: Array.from({ length: size }, (_, index) => summary(`ø${index}`, 'two\nlines')) };
  const events = [
    { type: 'status', data: { now: 'two\nlines' } },
    { type: 'fleet', data: fleet },
    { type: 'summary', data: summary('a', 'last') },
  ];
  const { server, open } = await start({}, () => events);
  const stream = await open();
  const [whole, heard] = [[], read(stream)];
  stream.on('data', (chunk) => whole.push(chunk));
  await until(() => expect(heard).toHaveLength(3));
  await Promise.all([server.close(), once(stream, 'end')]);
  expect(String(Buffer.concat(whole))).toBe(
    events.map(({ type, data }) => `event: ${type}\ndata: ${JSON.stringify(data)}\n\n`).join(''),
  );
});

test('readers that never read share one encoding, and nothing more is encoded or written for them', async () => {
  const { arrived, open, tell } = await start();
  await Promise.all(Array.from({ length: 20 }, () => open()));
  const toJSON = vi.fn(() => huge().data);
  for (let sent = 0; sent < 20; sent++) {
    tell({ type: 'deployment', data: { toJSON } });
    await turn();
  }
  expect(toJSON).toHaveBeenCalledOnce();
  for (const response of arrived) expect(response.writableLength).toBeLessThan(17 * MIB);
  expect(arrived.filter(({ destroyed }) => destroyed)).toEqual([]);
});

test('a reader that catches up gets the latest state of each thing, in the order of their changes', async () => {
  const { open, tell } = await start();
  const stream = await open();
  const changes = [summary('a', 'warning'), summary('b', 'warning'), summary('a', 'critical')];
  tell(huge(), { type: 'status', data: { now: 1 } });
  tell(...changes.map((data) => ({ type: 'summary', data })), { type: 'status', data: { now: 2 } });
  const heard = read(stream);
  await until(() => expect(heard.at(-1).now).toBe(2));
  expect(heard.slice(2)).toEqual([changes[1], changes[2], { now: 2 }]);
});

test('a reader that has missed too much gets the opening again, and then what changes', async () => {
  let openings = 0;
  const { open, tell, viewers } = await start({}, () => [{ type: 'status', data: { opening: ++openings } }]);
  const stream = await open();
  tell(huge());
  for (let index = 0; index < 2 * MOST_EVENTS; index++) tell({ type: 'summary', data: summary(index, 'critical') });
  const heard = read(stream);
  await until(() => expect(heard.at(-1).opening).toBe(2));
  tell({ type: 'summary', data: summary('a', 'healthy') });
  await until(() => expect(heard.slice(2)).toEqual([{ opening: 2 }, summary('a', 'healthy')]));
  expect(viewers.size).toBe(1);
});

test('past the limit on all that is unread, the reader that is furthest behind is dropped', async () => {
  let openings = 0;
  const { arrived, open, viewers } = await start({ unreadBytes: 40 * MIB }, () => [huge(++openings)]);
  for (let count = 0; count < 3; count++) await open();
  await until(() => expect(viewers.size).toBe(2));
  expect(arrived.map(({ destroyed }) => destroyed)).toEqual([true, false, false]);
});

test('hangs up on a reader that takes nothing', async () => {
  const { open, viewers } = await start({ stalledMs: 200 }, () => [huge()]);
  await open();
  await until(() => expect(viewers.size).toBe(0));
});

test('refuses a viewer too many until another has left, and open streams fill no queue', async () => {
  const { open, viewers } = await start({ viewers: 2, queued: 1 });
  const [first] = [await open(), await open()];
  const refused = await open();
  expect([refused.statusCode, refused.headers['retry-after']]).toEqual([429, '5']);
  expect((await open('', 'HEAD')).statusCode).toBe(429);
  first.destroy();
  await until(() => expect(viewers.size).toBe(1));
  expect([(await open('', 'HEAD')).statusCode, (await open()).statusCode]).toEqual([200, 200]);
});

test('a stream that we end gives up its place, though a proxy keeps the connection', async () => {
  const { open, viewers } = await start({ viewers: 1 });
  const proxy = new Agent({ keepAlive: true });
  onTestFinished(() => proxy.destroy());
  const stream = await open('?subject=overview', 'GET', proxy);
  for (const { fail } of viewers) fail();
  await text(stream);
  expect((await open('', 'HEAD')).statusCode).toBe(200);
  expect(viewers.size).toBe(0);
});

test('names the subjects that it has', async () => {
  const { open } = await start();
  const problem = JSON.parse(await text(await open('?subject=other')));
  expect(problem).toMatchObject({ status: 400, detail: expect.stringContaining('subject=status') });
});
