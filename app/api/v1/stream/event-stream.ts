import type { Dashboard } from '@/lib/api/dashboard';
import { limits } from '@/lib/api/limits';
import type { StreamEvent, StreamSubject } from '@/lib/views';

const encoder = new TextEncoder();
let viewers = 0;

export function hasRoom(): boolean {
  return viewers < limits.viewers;
}

/** Server-sent events. A viewer that falls too far behind is dropped, and starts afresh when it reconnects. */
export function eventStream(
  dashboard: Pick<Dashboard, 'subscribe'>,
  subject: StreamSubject,
  left: AbortSignal,
): ReadableStream<Uint8Array> {
  let ended = false;
  let unsubscribe = (): void => {};
  const end = (finish?: () => void): void => {
    if (ended) return;
    ended = true;
    viewers -= 1;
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
        viewers += 1;
        if (ended) unsubscribe();
        // Next neither reads nor cancels the stream of a viewer that left before the answer began.
        const leave = (): void => end(() => controller.close());
        if (left.aborted) leave();
        else left.addEventListener('abort', leave);
      },
      cancel: () => end(),
    },
    new ByteLengthQueuingStrategy({ highWaterMark: limits.unreadBytes }),
  );
}
