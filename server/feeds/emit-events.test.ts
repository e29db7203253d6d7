import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { expect, it, onTestFinished, vi } from 'vitest';
import { assess } from '@/lib/assess';
import { MINUTE, SECOND } from '@/lib/format/time';
import { defaultSettings } from '@/lib/settings/settings';
import { settled, World } from '@/lib/testing/world';
import { Api } from '../kubernetes/api';
import { eventParser } from '../kubernetes/parse/events';
import { withEvents } from './emit-events';
import { liveFeeds } from './live';

async function setUp(world = settled()) {
  const cluster = { events: new Map(), refusal: 0 };
  const server = createServer(async (request, response) => {
    const event = await json(request);
    const status = cluster.refusal || (cluster.events.has(event.metadata.name) ? 409 : 201);
    if (status === 201) cluster.events.set(event.metadata.name, event);
    response.writeHead(status).end('{}');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const api = new Api({ server: `http://127.0.0.1:${server.address().port}`, cluster: {}, user: {} }, 20 * SECOND);
  const create = vi.spyOn(api, 'create');
  onTestFinished(() => {
    api.stop();
    server.close();
  });
  const log = { warn: vi.fn() };
  function start(config = {}) {
    const inner = { cluster: 'prod', observe: () => world.observe() };
    const feed = withEvents(inner, api, { emitEvents: true, publicUrl: 'https://rollcall.test/x', ...config }, log);
    world.judge = (...args) => {
      const assessment = assess(...args);
      feed.announce?.(assessment);
      return assessment;
    };
    return feed;
  }
  /** Lets time pass, and returns how many writes have been tried once they have all ended. */
  async function run(ms) {
    world.run(ms);
    do await new Promise(setImmediate);
    while (create.mock.settledResults.some(({ type }) => type === 'incomplete'));
    return create.mock.calls.length;
  }
  world.build('v1').crashLoop();
  return { world, cluster, log, start, run, events: () => [...cluster.events.values()] };
}

it('writes a transition once, and a second process adds nothing', async () => {
  const { world, log, start, run, events } = await setUp();
  start();
  expect(await run(MINUTE)).toBe(1);
  start();
  expect(await run(MINUTE)).toBe(2);
  expect(await run(MINUTE)).toBe(2);
  expect(events()).toMatchObject([
    {
      type: 'Warning',
      involvedObject: { kind: 'WorkerDeployment', namespace: 'shop', name: 'orders', uid: world.resource.uid },
      message: expect.stringMatching(/^Nothing polls .* https:\/\/rollcall.test\/x\/d\/prod\/shop\/orders\/v\/v1$/),
    },
  ]);
  expect(log.warn).not.toHaveBeenCalled();
});

it('names the legacy kind, or kubectl describe would not show it', async () => {
  const { world, start, run, events } = await setUp();
  world.resource.legacy = { hasTwin: false };
  start();
  await run(MINUTE);
  expect(events()[0].involvedObject.kind).toBe('TemporalWorkerDeployment');
});

it('writes nothing without the flag', async () => {
  const { start, run } = await setUp();
  start({ emitEvents: false });
  expect(await run(MINUTE)).toBe(0);
});

it.each([403, 500])('logs a %i once, with the permission, and catches up when it is mended', async (refusal) => {
  const { cluster, log, start, run, events } = await setUp();
  cluster.refusal = refusal;
  start();
  await run(MINUTE);
  expect(await run(MINUTE)).toBe(2);
  expect(log.warn.mock.calls).toEqual([[expect.stringMatching(/prod\/shop.*"create" on "events"/)]]);
  cluster.refusal = 0;
  await run(MINUTE);
  expect(events()).toHaveLength(1);
});

it('gives the longest name a valid Event, and links to its own address without --public-url', async () => {
  const name = `${'a'.repeat(199)}-${'b'.repeat(53)}`;
  const { start, run, events } = await setUp(settled({}, new World({}, { cluster: 'prod', namespace: 'shop', name })));
  start({ publicUrl: null, host: '::1', port: 3000 });
  await run(MINUTE);
  expect(events()[0].metadata.name).toMatch(/^a{199}\.rollcall-[0-9a-f]{16}$/);
  expect(events()[0].message).toContain(`http://[::1]:3000/d/prod/shop/${name}/v/v1`);
});

it.each(['prod', 'another-name'])(
  "reads back the controller's Events in %s, but no Rollcall's, even without the flag",
  async (cluster) => {
    const { world, start, run, events } = await setUp();
    start();
    await run(MINUTE);
    const [event] = events();
    const metadata = { ...event.metadata, uid: 'e', creationTimestamp: event.lastTimestamp };
    const own = { ...eventParser.value.parse({ ...event, metadata }), buildId: null };
    const controllers = { ...own, component: 'temporal-worker-controller' };
    world.events = [own, controllers];
    const source = { cluster, facts: () => ({ ...world.observe().kubernetes, connection: null }) };
    const [feed] = liveFeeds([source], { emitEvents: false, settings: defaultSettings }, {});
    expect(feed.observe({ ...world.ref, cluster }).kubernetes.events).toEqual([controllers]);
  },
);
