import { SECOND } from '@/lib/format/time';
import type { StreamEvent } from '@/lib/views';

export type Connection = 'connecting' | 'live' | 'lost';

/** Why a lost stream does not open again, when the server is up. */
export type StreamRefusal = 'signed-out' | 'no-access' | 'full';

/** The server sends `status` every 5 s. */
export const STREAM_TIMEOUT_MS = 15 * SECOND;
const HIDDEN_REST = 10 * SECOND;
const eventTypes: StreamEvent['type'][] = [
  'status',
  'overview',
  'overview-patch',
  'deployment',
  'timeline',
  'pruned-versions',
  'earlier-events',
];

/** EventSource does not tell the status that refused it. A login proxy answers with a redirect. */
async function findRefusal(url: string, signal: AbortSignal): Promise<StreamRefusal | null> {
  const response = await fetch(url, { method: 'HEAD', redirect: 'manual', signal });
  if (response.status === 401 || response.type === 'opaqueredirect') return 'signed-out';
  if (response.status === 403) return 'no-access';
  return response.status === 429 ? 'full' : null;
}

/** Keeps one stream open. EventSource alone gives up after an HTTP error and never notices silence. */
export function connect(
  url: string,
  lastOfOpening: StreamEvent['type'],
  onEvent: (event: StreamEvent) => void,
  onChange: (connection: Connection) => void,
  onRefusal: (refusal: StreamRefusal | null) => void,
): () => void {
  let source: EventSource | undefined;
  let timer: ReturnType<typeof setTimeout> | undefined;
  let failures = 0;
  let asking: AbortController | undefined;

  function schedule(action: () => void, delay: number): void {
    clearTimeout(timer);
    timer = setTimeout(action, delay);
  }

  function close(): void {
    clearTimeout(timer);
    source?.close();
    asking?.abort();
  }

  function lose(): void {
    close();
    onChange('lost');
    asking = new AbortController();
    findRefusal(url, asking.signal).then(onRefusal, () => {});
    failures += 1;
    schedule(open, Math.min(failures, 4) * SECOND * (0.5 + Math.random() / 2));
  }

  function open(): void {
    close();
    source = new EventSource(url);
    source.addEventListener('error', lose);
    schedule(lose, STREAM_TIMEOUT_MS);
    for (const type of eventTypes) {
      source.addEventListener(type, (message) => {
        onEvent({ type, data: JSON.parse(message.data) } as StreamEvent);
        if (type === 'status') {
          failures = 0;
          onChange('live');
          onRefusal(null);
          schedule(lose, STREAM_TIMEOUT_MS);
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

  open();
  document.addEventListener('visibilitychange', followVisibility);
  return () => {
    document.removeEventListener('visibilitychange', followVisibility);
    close();
  };
}
