import type { TimelineEvent } from '../views';

/** A timeline event to store. One whose key is already stored replaces it, so nothing is ever doubled. */
export interface KeyedEvent {
  key: string;
  event: TimelineEvent;
}

export interface Revision extends KeyedEvent {
  recordedAt: number;
}
