import { pino } from 'pino';
import { expect, onTestFinished, test, vi } from 'vitest';
import { findActivity } from '@/lib/activity/find';
import { MINUTE, SECOND } from '@/lib/format/time';
import { settled, World } from '@/lib/testing/world';
import { runMonitor } from './start';
import { Rig } from './testing/rig';

// It would take a turn of the real event loop between fake timers.
vi.mock('../event-loop', () => ({ acceptWaiting: async () => {} }));

const [busy, stopped] = ['Rollcall was too busy to watch', 'Rollcall was not running'];

test.each([
  ['a whole core', 40 * SECOND, true, /too busy to watch for 40 s, in which it used 40 s of CPU/],
  ['a tenth of one', 4 * SECOND, true, /too busy/],
  ['only what its last pass took', SECOND, false, /suspended for 40 s/],
])('a pause in which the process used %s', async (_, cpuMs, stalled, line) => {
  vi.useFakeTimers();
  const cpuUsage = vi.spyOn(process, 'cpuUsage').mockReturnValue({ user: cpuMs * 1000, system: 0 });
  onTestFinished(() => {
    cpuUsage.mockRestore();
    vi.useRealTimers();
  });
  const logged = [];
  const monitor = { start: vi.fn(), pass: vi.fn(), resumeAfterSuspension: vi.fn() };
  const log = pino({}, { write: (text) => logged.push(text) });
  const halt = await runMonitor({ monitor, log, settings: { retentionMs: Infinity }, owned: () => null });
  await vi.advanceTimersByTimeAsync(0);
  const pausedAt = Date.now();
  vi.setSystemTime(pausedAt + 39 * SECOND);
  await vi.advanceTimersByTimeAsync(5 * SECOND);
  await halt();
  expect(monitor.resumeAfterSuspension.mock.calls).toEqual([[pausedAt, stalled]]);
  expect(logged).toEqual([expect.stringMatching(line)]);
});

test.each([
  [busy, true],
  [stopped, false],
])('the timeline, the activity and frozen views say: %s', async (reason, stalled) => {
  const world = new World();
  const rig = await new Rig(world).start();
  settled({}, world);
  await rig.catchUp();
  const during = world.now + 20 * SECOND;
  await rig.suspend(40 * SECOND, stalled);
  world.run(MINUTE);
  await rig.catchUp();

  const { dashboard } = rig.parts;
  const { events } = await dashboard.timeline(world.ref);
  expect(events.filter(({ kind }) => kind === 'not-watching')).toMatchObject([{ reason }]);
  expect((await findActivity(dashboard, new URLSearchParams())).unwatched).toMatchObject([{ reason, affects: null }]);
  const { status, deployment } = await dashboard.deploymentAt(world.ref, during);
  expect([status.listing, status.stalled ?? false, deployment.health]).toEqual(['unwatched', stalled, 'unknown']);
  expect(deployment.verdict).toContain(stalled ? busy : 'not watching');
  expect(JSON.stringify([events, status, deployment])).not.toContain(stalled ? stopped : busy);
  const after = await dashboard.deploymentAt(world.ref, world.now);
  expect([after.status.stalled, after.deployment.health]).toEqual([undefined, 'healthy']);
});
