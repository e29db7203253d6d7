import { afterEach, expect, it, vi } from 'vitest';
import { Refresher } from './refresher';

afterEach(() => vi.useRealTimers());

it.each([
  [15_000, 500],
  [1000, 50],
])('reads every %i ms, in step with other refreshers and at most %i ms late', async (intervalMs, beatMs) => {
  vi.useFakeTimers({ now: 0 });
  const readings = [];
  for (let index = 0; index < 30; index++) {
    const times = [];
    readings.push(times);
    const refresher = new Refresher({
      read: async () => times.push(Date.now()),
      intervalMs: () => intervalMs,
      onResult() {},
    });
    refresher.want('orders', { pace: 'normal', serving: true });
    await vi.advanceTimersByTimeAsync(7);
  }
  await vi.advanceTimersByTimeAsync(3 * intervalMs);

  for (const [first, second, third] of readings) {
    expect([second % beatMs, third % beatMs]).toEqual([0, 0]);
    for (const gapMs of [second - first, third - second]) {
      expect(gapMs).toBeGreaterThan(intervalMs);
      expect(gapMs).toBeLessThanOrEqual(intervalMs + beatMs);
    }
  }
});

it.each([
  ['one hurry', [0], 1000],
  ['a burst', [0, 300, 900], 1900],
  ['hurries without end', [0, 800, 1600, 2400], 3000],
])('a hurried reading waits for a quiet second after %s, and for no more than three', async (_, hurries, readAt) => {
  vi.useFakeTimers({ now: -100 });
  const times = [];
  const refresher = new Refresher({
    read: async () => times.push(Date.now()),
    intervalMs: () => 15_000,
    onResult() {},
  });
  refresher.want('orders', { pace: 'normal', serving: true });
  for (const at of hurries) {
    await vi.advanceTimersByTimeAsync(at - Date.now());
    refresher.hurry(1000);
  }
  await vi.advanceTimersByTimeAsync(5000);
  expect(times).toEqual([-100, readAt]);
});
