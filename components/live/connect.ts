import { SECOND } from '@/lib/time';
import type { StreamEvent } from '@/lib/views';

export type Connection = 'connecting' | 'live' | 'lost';

/** The server sends `status` every 5 s. */
export const SILENCE = 15 * SECOND;
const HIDDEN_REST = 10 * SECOND;
const eventTypes: StreamEvent['type'][] = ['status', 'fleet', 'summary', 'deployment', 'timeline'];

/** Keeps one stream open. EventSource alone gives up after an HTTP error and never notices silence. */
export function connect(
  url: string,
  lastOfOpening: StreamEvent['type'],
  onEvent: (event: StreamEvent) => void,
  onChange: (connection: Connection) => void,
): () => void {
  let source: EventSource | undefined;
  let timer: ReturnType<typeof setTimeout> | undefined;
  let failures = 0;

  function schedule(action: () => void, delay: number): void {
    clearTimeout(timer);
    timer = setTimeout(action, delay);
  }

  function close(): void {
    clearTimeout(timer);
    source?.close();
  }

  function lose(): void {
    close();
    onChange('lost');
    failures += 1;
    schedule(open, Math.min(failures, 4) * SECOND * (0.5 + Math.random() / 2));
  }

  function open(): void {
    close();
    source = new EventSource(url);
    source.addEventListener('error', lose);
    schedule(lose, SILENCE);
    for (const type of eventTypes) {
      source.addEventListener(type, (message) => {
        onEvent({ type, data: JSON.parse(message.data) });
        if (type === 'status') {
          failures = 0;
          onChange('live');
          schedule(lose, SILENCE);
        }
        if (type === lastOfOpening && document.hidden) rest();
      });
    }
  }

  // Browsers allow six HTTP/1 connections to a host, so streams in hidden tabs would block the seventh tab.
  // A hidden tab only looks in now and then, to keep its title and icon true.
  function rest(): void {
    close();
    schedule(open, HIDDEN_REST);
  }

  function followVisibility(): void {
    if (!document.hidden) onChange('connecting');
    open();
  }

  followVisibility();
  document.addEventListener('visibilitychange', followVisibility);
  return () => {
    document.removeEventListener('visibilitychange', followVisibility);
    close();
  };
}
