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
