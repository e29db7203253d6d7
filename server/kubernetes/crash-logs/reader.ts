import PQueue from 'p-queue';
import { MINUTE, SECOND } from '@/lib/format/time';
import type { CrashLog } from '@/lib/observation';
import type { CrashedRun } from '@/lib/scene/crashes';
import type { Api } from '../api';
import { pause } from '../timing';
import { readCrash } from './read';

export const READS_PER_SECOND = 5;
export const READS_AT_ONCE = 4;
/** Between two reads of one crash loop. It doubles, as the kubelet's own back-off does. */
const FIRST_WAIT_MS = 10 * SECOND;
const LONGEST_WAIT_MS = 5 * MINUTE;

/** The runs of one container, in all the pods of a group, that end with one exit code. */
interface Loop {
  log: CrashLog;
  /** Newest first. */
  runs: CrashedRun[];
  isQueued: boolean;
  /** No run that had ended by then is read again. */
  readUpTo: number;
  last: { pod: string; at: number; waitMs: number; failed: boolean } | null;
}

function isDue({ runs, isQueued, readUpTo, last }: Loop): boolean {
  if (isQueued || runs.every(({ finishedAt }) => finishedAt <= readUpTo)) return false;
  if (!last) return true;
  // Pods that were replaced may well have another story.
  return Date.now() - last.at >= (runs.some(({ pod }) => pod === last.pod) ? last.waitMs : FIRST_WAIT_MS);
}

/** Reads what crashed containers wrote last, in the background and within one budget for a cluster. */
export class CrashLogReader {
  private readonly queue = new PQueue({ concurrency: READS_AT_ONCE, interval: SECOND, intervalCap: READS_PER_SECOND });
  private readonly loops = new Map<string, Map<string, Loop>>();

  constructor(private readonly api: Api) {
    api.signal.addEventListener('abort', () => this.queue.clear());
  }

  /** What is known now of the subject's crashes. It forgets the others, and calls `onRead` when it knows more. */
  logs(subject: string, runs: CrashedRun[], onRead: () => void): CrashLog[] {
    const known = this.loops.get(subject);
    for (const loop of known?.values() ?? []) loop.runs = [];
    const loops = new Map<string, Loop>();
    for (const run of runs.toSorted((a, b) => b.finishedAt - a.finishedAt)) {
      const { group, container, exitCode } = run;
      const key = `${group}/${container}/${exitCode}`;
      const log = { group, container, exitCode, run: null, problem: null };
      const loop = loops.get(key) ?? known?.get(key) ?? { log, runs: [], isQueued: false, readUpTo: -1, last: null };
      loop.runs.push(run);
      loops.set(key, loop);
    }
    if (loops.size > 0) this.loops.set(subject, loops);
    else this.loops.delete(subject);
    for (const loop of [...loops.values()].filter(isDue)) {
      loop.isQueued = true;
      void this.queue.add(() => this.read(loop, onRead), { priority: loop.last ? 0 : 1 });
    }
    return [...loops.values()].map(({ log }) => log);
  }

  private async read(loop: Loop, onRead: () => void): Promise<void> {
    const { runs, last, log } = loop;
    // The pod that failed may be on a node that is gone.
    const crash = runs.find(({ pod }) => !last?.failed || pod !== last.pod) ?? runs[0];
    if (!crash) return;
    const { run, failure } = await readCrash(this.api, crash);
    if (this.api.signal.aborted) return;
    const waitMs = last ? Math.min(2 * last.waitMs, LONGEST_WAIT_MS) : FIRST_WAIT_MS;
    loop.last = { pod: crash.pod, at: Date.now(), waitMs, failed: failure !== null };
    loop.isQueued = false;
    if (!failure) {
      loop.log = { ...log, run, problem: null };
      loop.readUpTo = Math.max(run?.finishedAt ?? 0, runs[0]?.finishedAt ?? 0);
    } else if (!log.run || log.problem) {
      const reason = failure.kind === 'forbidden' ? 'forbidden' : 'failed';
      loop.log = { ...log, run: run ?? log.run, problem: { reason, detail: failure.message } };
    }
    onRead();
    // It keeps its place in the queue, so that a server that asks for a rest gets one.
    if (failure?.retryAfterMs) await pause(Math.min(failure.retryAfterMs, MINUTE), this.api.signal);
  }
}
