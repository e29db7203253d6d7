import { performance } from 'node:perf_hooks';
import { expect, onTestFinished, test, vi } from 'vitest';
import { SECOND } from '@/lib/format/time';
import { setDeadline, stalledMs } from './stalls';

test('a deadline makes up for a stall, but not for stalls without end, which would leave a dead watch green', () => {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  let now = performance.now();
  const clock = vi.spyOn(performance, 'now').mockImplementation(() => now);
  onTestFinished(() => {
    clock.mockRestore();
    vi.useRealTimers();
    stalledMs();
  });
  const stall = () => {
    now += 2 * SECOND;
    vi.advanceTimersByTime(2 * SECOND);
  };
  const expire = vi.fn();
  setDeadline(expire, 2 * SECOND);
  stall();
  expect(expire).not.toHaveBeenCalled();
  for (let times = 0; times < 10; times++) stall();
  expect(expire).toHaveBeenCalledOnce();
});
