import { lastWords } from '../logs/last-words';
import type { CrashLog } from '../observation';

/** As read from a run that exited with 1. */
export function crashLog(log: string, finishedAt: number, change: Partial<CrashLog> = {}): CrashLog {
  const run = { pod: 'orders-v1-0', finishedAt, ...lastWords(log, '', false) };
  return { group: 'v1', container: 'worker', exitCode: 1, run, problem: null, ...change };
}
