import { expect, it, onTestFinished, vi } from 'vitest';
import { connect } from './connect';

it('lets a hidden tab look in now and then, without holding a connection', () => {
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
  vi.stubGlobal('document', Object.assign(new EventTarget(), { hidden: true }));
  const states = [];
  const stop = connect('/stream', 'fleet', vi.fn(), (state) => states.push(state));
  onTestFinished(() => {
    stop();
    vi.useRealTimers();
    vi.unstubAllGlobals();
  });

  sources[0].dispatchEvent(new MessageEvent('status', { data: '{}' }));
  expect(sources[0].close).not.toHaveBeenCalled();
  sources[0].dispatchEvent(new MessageEvent('fleet', { data: '{}' }));
  expect(sources[0].close).toHaveBeenCalled();
  vi.advanceTimersByTime(10_000);
  sources[1].dispatchEvent(new Event('error'));
  expect(states).toEqual(['live', 'lost']);
});
