import { expect, it, onTestFinished, vi } from 'vitest';
import { connect } from './connect';

function start(hidden, answer = { status: 502 }) {
  const sources = [];
  class Source extends EventTarget {
    close = vi.fn();
    constructor() {
      super();
      sources.push(this);
    }
  }
  vi.useFakeTimers();
  vi.stubGlobal('EventSource', Source);
  vi.stubGlobal('document', Object.assign(new EventTarget(), { hidden }));
  vi.stubGlobal('fetch', async () => answer);
  const states = [];
  const refusals = [];
  const stop = connect(
    '/stream',
    'overview',
    vi.fn(),
    (state) => states.push(state),
    (refusal) => refusals.push(refusal),
  );
  onTestFinished(() => {
    stop();
    vi.useRealTimers();
    vi.unstubAllGlobals();
  });
  return { sources, states, refusals };
}

it('lets a hidden tab look in now and then, without holding a connection', () => {
  const { sources, states } = start(true);
  sources[0].dispatchEvent(new MessageEvent('status', { data: '{}' }));
  expect(sources[0].close).not.toHaveBeenCalled();
  sources[0].dispatchEvent(new MessageEvent('overview', { data: '{}' }));
  expect(sources[0].close).toHaveBeenCalled();
  vi.advanceTimersByTime(10_000);
  sources[1].dispatchEvent(new Event('error'));
  expect(states).toEqual(['live', 'lost']);
});

it.each([
  [{ status: 401 }, 'signed-out'],
  [{ status: 0, type: 'opaqueredirect' }, 'signed-out'],
  [{ status: 403 }, 'no-access'],
  [{ status: 429 }, 'full'],
  [{ status: 503 }, null],
])('reads %j as the refusal %s, until the stream is back', async (answer, refusal) => {
  const { sources, refusals } = start(false, answer);
  sources[0].dispatchEvent(new Event('error'));
  await vi.advanceTimersByTimeAsync(1000);
  sources[1].dispatchEvent(new MessageEvent('status', { data: '{}' }));
  expect(refusals).toEqual([refusal, null]);
});
