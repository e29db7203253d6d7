import { formatDuration, SECOND } from '@/lib/format/time';
import { checkExitCodes, judgeCheck } from '@/lib/terminal/check';
import { plainLine, printCheck, printJson, printWait, progressLine } from '@/lib/terminal/print';
import { judgeWait, waitExitCodes } from '@/lib/terminal/wait';
import type { Config } from '../config/config';
import type { CheckRequest, Outcome, WaitRequest } from './commands';
import { settle, startOneShot } from './one-shot';

/** A check that ends sooner than this says nothing but its result. */
const CHECK_QUIET_MS = 5 * SECOND;

function report(startedAt: number, line: string): void {
  process.stderr.write(`${formatDuration(Date.now() - startedAt).padStart(6)}  ${plainLine(line)}\n`);
}

export async function check({ named, json, timeoutMs }: CheckRequest, config: Config): Promise<Outcome> {
  const snapshot = await startOneShot(config, named);
  const startedAt = Date.now();
  let shown = { line: '', at: startedAt };
  const state = await settle(
    () => judgeCheck(snapshot(), named, config.publicUrl),
    ({ awaited: [line, ...more], report: { result } }) => {
      if (line === undefined) return result;
      if (line !== shown.line && Date.now() - shown.at > CHECK_QUIET_MS) {
        report(startedAt, more.length > 0 ? `${line} (and ${more.length} more)` : line);
        shown = { line, at: Date.now() };
      }
      return null;
    },
    startedAt + timeoutMs,
  );
  return {
    output: json ? printJson(state.report) : printCheck(state.report),
    code: checkExitCodes[state.report.result],
  };
}

export async function wait({ named, build, timeoutMs }: WaitRequest, config: Config): Promise<Outcome> {
  const snapshot = await startOneShot(config, named);
  const goal = { named, build, startedAt: Date.now(), publicUrl: config.publicUrl };
  let shown: string[] = [];
  const state = await settle(
    () => judgeWait(snapshot(), goal),
    ({ state, progress }) => {
      const lines = progress.map(progressLine);
      for (const line of lines) if (!shown.includes(line)) report(goal.startedAt, line);
      shown = lines;
      return state === 'waiting' ? null : state;
    },
    goal.startedAt + timeoutMs,
  );
  return { output: printWait(state), code: waitExitCodes[state.state] };
}
