import { refKey } from '@/lib/observation/ref';
import type { StreamEvent } from '@/lib/views';

export const MOST_EVENTS = 250;

/** An event replaces the waiting one with the same key. */
function keyOf(event: StreamEvent): unknown {
  switch (event.type) {
    case 'summary':
      return refKey(event.data);
    // Each builds on the one before.
    case 'overview-patch':
      return Symbol();
    case 'overview':
    case 'status':
    case 'fleet':
    case 'deployment':
    case 'timeline':
    case 'pruned-versions':
    case 'earlier-events':
      return event.type;
    default:
      return event satisfies never;
  }
}

/** What one viewer has yet to be sent: the latest state of each thing, in the order of their last changes. */
export class Backlog {
  /** Too much has changed to keep track of. The viewer needs the stream's opening again. */
  hasOverflowed = false;
  private readonly events = new Map<unknown, StreamEvent>();

  add(event: StreamEvent): void {
    const key = keyOf(event);
    this.events.delete(key);
    this.events.set(key, event);
    this.hasOverflowed ||= this.events.size > MOST_EVENTS;
    if (this.hasOverflowed) this.events.clear();
  }

  take(): StreamEvent | undefined {
    const [key, event] = this.events.entries().next().value ?? [];
    this.events.delete(key);
    return event;
  }
}
