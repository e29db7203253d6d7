import { afterEach, expect, it, vi } from 'vitest';
import { Poll } from './refresher';

afterEach(() => vi.useRealTimers());

it.each([
  [15_000, 500],
  [1000, 50],
])('reads every %i ms, in step with other polls and at most %i ms late', async (intervalMs, beatMs) => {
  vi.useFakeTimers({ now: 0 });
  const readings = [];
  for (let index = 0; index < 30; index++) {
    const times = [];
    readings.push(times);
    const poll = new Poll({ read: async () => times.push(Date.now()), intervalMs: () => intervalMs, onResult() {} });
    poll.want('orders', { pace: 'normal', serving: true });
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
