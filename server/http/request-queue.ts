import type { ServerResponse } from 'node:http';
import { performance } from 'node:perf_hooks';
import { setTimeout as sleep } from 'node:timers/promises';
import type { limits } from '@/lib/api/limits';
import { SECOND } from '@/lib/format/time';
import { acceptWaiting, untilIdle } from '../event-loop';

/** An answer that leaves the event loop idle for this long is waiting for its reader or the database. */
const WAITING_MS = 20;
/** The longest that one answer keeps the next from starting. */
const LONGEST_TURN_MS = 5 * SECOND;

interface Waiting {
  response: ServerResponse;
  sinceAt: number;
  start(): Promise<void>;
  refuse(): void;
}

/** The requests for one kind of route. */
interface Lane {
  /** Oldest first. */
  waiting: Set<Waiting>;
  /** Started, and not yet taken by their readers. */
  answering: Set<ServerResponse>;
  spentMs: number;
}

/** A pipelined response hears nothing of the end of its connection. */
function hasLeft(response: ServerResponse): boolean {
  return response.req.socket.destroyed;
}

/**
 * Viewers share one thread with the monitor. So answers start one at a time, and after each the watches, the monitor and
 * the probes get the event loop until they are done, or for as long as that answer took. Lanes get equal time.
 */
export class RequestQueue {
  private readonly lanes = new Map<string, Lane>();
  /** What the lane that was served last had spent before. */
  private levelMs = 0;
  private isRunning = false;

  constructor(private readonly bounds: Pick<typeof limits, 'queued' | 'answering' | 'queuedMs'>) {}

  /** False if there was no room for it, or its turn did not come in time. Rejects when `answer` does. */
  run(name: string, response: ServerResponse, answer: () => Promise<void>): Promise<boolean> {
    const lane = this.lanes.get(name) ?? { waiting: new Set(), answering: new Set(), spentMs: 0 };
    this.lanes.set(name, lane);
    this.prune(lane);
    if (lane.waiting.size + lane.answering.size >= this.bounds.queued) return Promise.resolve(false);
    return new Promise((resolve, reject) => {
      const start = (): Promise<void> =>
        Promise.resolve()
          .then(answer)
          .then(() => resolve(true), reject);
      lane.waiting.add({ response, sinceAt: performance.now(), start, refuse: () => resolve(false) });
      if (!this.isRunning) void this.drain();
    });
  }

  private prune({ waiting, answering }: Lane): void {
    const oldest = performance.now() - this.bounds.queuedMs;
    for (const each of waiting) {
      if (!hasLeft(each.response) && each.sinceAt > oldest) continue;
      waiting.delete(each);
      each.refuse();
    }
    for (const response of answering) if (hasLeft(response)) answering.delete(response);
  }

  private async drain(): Promise<void> {
    this.isRunning = true;
    // Only from a timer does `acceptWaiting` see a whole turn.
    await sleep(1);
    for (;;) {
      await acceptWaiting(SECOND);
      const lanes = [...this.lanes.values()];
      for (const lane of lanes) this.prune(lane);
      const wanting = lanes.filter(({ waiting }) => waiting.size > 0).sort((a, b) => a.spentMs - b.spentMs);
      if (wanting.length === 0) break;
      const lane = wanting.find(({ answering }) => answering.size < this.bounds.answering);
      const [next] = lane?.waiting ?? [];
      if (!lane || !next) {
        await sleep(WAITING_MS);
        continue;
      }
      lane.waiting.delete(next);
      // A lane saves up no time while it is empty or full.
      this.levelMs = Math.max(lane.spentMs, this.levelMs);
      const tookMs = await this.takeTurn(lane, next);
      lane.spentMs = this.levelMs + tookMs;
      await untilIdle(0, tookMs);
    }
    this.isRunning = false;
  }

  private async takeTurn({ answering }: Lane, { response, start }: Waiting): Promise<number> {
    const startedAt = performance.now();
    let isAnswered = false;
    answering.add(response);
    void start().then(() => {
      isAnswered = true;
      // A stream stays open, under a limit of its own.
      if (!response.writableEnded || response.writableFinished) answering.delete(response);
      else response.once('close', () => answering.delete(response));
    });
    await untilIdle(WAITING_MS, LONGEST_TURN_MS, () => isAnswered);
    return Math.min(performance.now() - startedAt, LONGEST_TURN_MS);
  }
}
