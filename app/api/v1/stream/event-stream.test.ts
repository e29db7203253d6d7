import { expect, it, onTestFinished, vi } from 'vitest';
import { limits } from '@/lib/api/limits';
import { eventStream, hasRoom } from './event-stream';

function open(connection = new AbortController()) {
  onTestFinished(() => connection.abort());
  const viewer = { unsubscribe: vi.fn(), connection };
  const subscribe = (_, send, shutDown) => {
    Object.assign(viewer, { send, shutDown });
    send({ type: 'timeline', data: { events: ['two\nlines'] } });
    return viewer.unsubscribe;
  };
  return Object.assign(viewer, { stream: eventStream({ subscribe }, 'fleet', connection.signal) });
}

it('frames events, and ends at shutdown', async () => {
  const { stream, shutDown } = open();
  shutDown();
  expect(await new Response(stream).text()).toBe('event: timeline\ndata: {"events":["two\\nlines"]}\n\n');
});

it('unsubscribes when the viewer leaves, and ignores a late event', async () => {
  const { stream, send, unsubscribe } = open();
  await stream.cancel();
  send({ type: 'status', data: {} });
  expect(unsubscribe).toHaveBeenCalledOnce();
});

it('drops a viewer that does not read, but not one that does', async () => {
  const [idle, reading] = [open(), open()];
  const reader = reading.stream.getReader();
  for (let sent = 0; sent < 10; sent++) {
    for (const { send } of [idle, reading]) send({ type: 'status', data: 'x'.repeat(1024 * 1024) });
    await reader.read();
  }
  expect(idle.unsubscribe).toHaveBeenCalledOnce();
  expect(reading.unsubscribe).not.toHaveBeenCalled();
  await expect(idle.stream.getReader().read()).rejects.toThrow('stopped reading');
});

it('keeps no place for a viewer that has left, however early', () => {
  const gone = new AbortController();
  gone.abort();
  expect(open(gone).unsubscribe).toHaveBeenCalledOnce();
  const viewers = Array.from({ length: limits.viewers - 1 }, () => open());
  expect(hasRoom()).toBe(true);
  open();
  expect(hasRoom()).toBe(false);
  viewers[0].connection.abort();
  expect(hasRoom()).toBe(true);
});
