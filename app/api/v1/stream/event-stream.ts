import type { Dashboard, StreamSubject } from '@/lib/dashboard';
import type { StreamEvent } from '@/lib/views';

const MOST_UNREAD_BYTES = 8 * 1024 * 1024;
const encoder = new TextEncoder();

/** Server-sent events. A viewer that falls too far behind is dropped, and starts afresh when it reconnects. */
export function eventStream(
  dashboard: Pick<Dashboard, 'subscribe'>,
  subject: StreamSubject,
): ReadableStream<Uint8Array> {
  let ended = false;
  let unsubscribe = (): void => {};
  const end = (finish?: () => void): void => {
    if (ended) return;
    ended = true;
    unsubscribe();
    finish?.();
  };
  return new ReadableStream<Uint8Array>(
    {
      start(controller): void {
        const send = ({ type, data }: StreamEvent): void => {
          if ((controller.desiredSize ?? 0) <= 0)
            end(() => controller.error(new Error('Dropped a viewer that stopped reading')));
          if (!ended) controller.enqueue(encoder.encode(`event: ${type}\ndata: ${JSON.stringify(data)}\n\n`));
        };
        unsubscribe = dashboard.subscribe(subject, send, () => end(() => controller.close()));
        if (ended) unsubscribe();
      },
      cancel: () => end(),
    },
    new ByteLengthQueuingStrategy({ highWaterMark: MOST_UNREAD_BYTES }),
  );
}
