import { performance } from 'node:perf_hooks';
import { SECOND } from '@/lib/format/time';

/** An event loop that stands still for longer has stalled. */
const STALL_MS = SECOND;
/** Sockets are read and verdicts made between two stalls, so a dead connection must fail however often we stall. */
const MOST_EXTENSIONS = 2;

let lookedAt = performance.now();
let totalMs = 0;

/** For how long this process has been unable to hear an answer, in all. */
export function stalledMs(): number {
  const now = performance.now();
  if (now - lookedAt > STALL_MS) totalMs += now - lookedAt;
  lookedAt = now;
  return totalMs;
}

setInterval(stalledMs, STALL_MS / 4).unref();

/**
 * A timeout that makes up for our own stalls. Node runs timers before it reads sockets, so a plain one would blame a
 * server whose answer has long been waiting. Returns the way to cancel it.
 */
export function setDeadline(expire: () => void, ms: number): () => void {
  let timer: NodeJS.Timeout;
  const wait = (waitMs: number, extensions: number): void => {
    const before = stalledMs();
    timer = setTimeout(() => {
      const lostMs = stalledMs() - before;
      if (lostMs > 0 && extensions < MOST_EXTENSIONS) wait(Math.min(lostMs, ms), extensions + 1);
      else expire();
    }, waitMs);
  };
  wait(ms, 0);
  return () => clearTimeout(timer);
}
