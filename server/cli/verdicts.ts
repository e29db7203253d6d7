import { formatDuration, SECOND } from '@/lib/format/time';
import { type CheckState, checkExitCodes, judgeCheck } from '@/lib/terminal/check';
import { plainLine, printCheck, printJson, printWait, progressLine } from '@/lib/terminal/print';
import { judgeWait, type WaitState, waitExitCodes } from '@/lib/terminal/wait';
import type { Config } from '../config/config';
import type { CheckRequest, Outcome, WaitRequest } from './commands';
import { settle, type VerdictSource } from './settle';

/** A check that ends sooner than this says nothing but its result. */
const CHECK_QUIET_MS = 5 * SECOND;

function report(startedAt: number, line: string): void {
  process.stderr.write(`${formatDuration(Date.now() - startedAt).padStart(6)}  ${plainLine(line)}\n`);
}

/** Imported once chosen, because asking a server needs neither Kubernetes' client nor Temporal's. */
async function openSource({ server, ...request }: CheckRequest | WaitRequest, config: Config): Promise<VerdictSource> {
  if (server) return (await import('./remote')).askServer({ ...request, server }, config);
  return (await import('./one-shot')).startOneShot(config, request.named);
}

export async function check(request: CheckRequest, config: Config): Promise<Outcome> {
  const { named, json, timeoutMs, server } = request;
  const source = await openSource(request, config);
  const startedAt = Date.now();
  let shown = { line: '', at: startedAt };
  const { report: result } = await settle<CheckState>(source, (snapshot) => {
    const state = judgeCheck(snapshot, named, config.publicUrl ?? server);
    const [line, ...more] = state.awaited;
    if (line !== undefined && line !== shown.line && Date.now() - shown.at > CHECK_QUIET_MS) {
      report(startedAt, more.length > 0 ? `${line} (and ${more.length} more)` : line);
      shown = { line, at: Date.now() };
    }
    return { state, answer: line === undefined ? state.report.result : null, deadlineAt: startedAt + timeoutMs };
  });
  return { output: json ? printJson(result) : printCheck(result), code: checkExitCodes[result.result] };
}

export async function wait(request: WaitRequest, config: Config): Promise<Outcome> {
  const source = await openSource(request, config);
  const startedAt = Date.now();
  const goal = { ...request, soakMs: request.soakMs ?? 0, publicUrl: config.publicUrl ?? request.server };
  const result = await settle<WaitState>(source, (snapshot, before) => {
    const state = judgeWait(snapshot, goal, before);
    const shown = before?.progress.map(progressLine) ?? [];
    for (const line of state.progress.map(progressLine)) if (!shown.includes(line)) report(startedAt, line);
    return {
      state,
      answer: state.state === 'waiting' ? null : state.state,
      deadlineAt: startedAt + request.timeoutMs + (state.wasPromoted ? goal.soakMs : 0),
    };
  });
  return { output: printWait(result), code: waitExitCodes[result.state] };
}
