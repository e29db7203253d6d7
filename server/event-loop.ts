import { performance } from 'node:perf_hooks';
import { setImmediate, setTimeout as sleep } from 'node:timers/promises';

let accepted = 0;

export function noteConnection(): void {
  accepted += 1;
}

/**
 * Node accepts one connection a turn of the event loop, so a probe behind fifty viewers waits for fifty turns. Await this
 * from a timer before long work, to keep those turns short.
 */
export async function acceptWaiting(mostMs: number): Promise<void> {
  const endAt = performance.now() + mostMs;
  let before: number;
  do {
    before = accepted;
    await setImmediate();
  } while (accepted > before && performance.now() < endAt);
}

/** Lets others have the event loop, until they have left it idle for `idleMs` or `mostMs` have passed. */
export async function untilIdle(idleMs: number, mostMs: number, isOver: () => boolean = () => false): Promise<void> {
  const start = performance.eventLoopUtilization();
  for (;;) {
    await sleep(1);
    const { idle, active } = performance.eventLoopUtilization(start);
    if (isOver() || idle > idleMs || idle + active >= mostMs) return;
  }
}
