import { setTimeout as sleep } from 'node:timers/promises';
import { SECOND } from '@/lib/format/time';

export interface Timing {
  /** The longest that we ask the server to keep a watch open. With `answerMs`, it is how long a dead one goes unnoticed. */
  watchMs: number;
  /** The same for Events. They only explain a verdict, and the server has no cache of them, so each renewal reaches etcd. */
  eventWatchMs: number;
  /** For a watch to be accepted, and for its end to arrive once due. */
  answerMs: number;
  /** For the answer to a list or a single read. */
  readMs: number;
  firstRetryMs: number;
  /** The longest wait while the server is away. */
  quickRetryMs: number;
  /** The longest wait for what takes a person to mend, or costs the server a list. */
  slowRetryMs: number;
}

export const defaultTiming: Timing = {
  watchMs: 18 * SECOND,
  eventWatchMs: 40 * SECOND,
  answerMs: 10 * SECOND,
  readMs: 20 * SECOND,
  firstRetryMs: 250,
  quickRetryMs: 3 * SECOND,
  slowRetryMs: 30 * SECOND,
};

/** Ends early, and quietly, when the signal is aborted. */
export function pause(ms: number, signal: AbortSignal): Promise<void> {
  return sleep(ms, undefined, { signal }).catch(() => {});
}
