import { iso } from '../format/time';
import { saysTheSame } from '../logs/last-words';
import type { Container, ControllerPod, CrashLog, Pod } from '../observation';
import type { Crash } from '../views/crash';
import { hasEnded, hasRecovered, lastExit } from './pods';

export interface CrashedRun extends Pick<CrashLog, 'group' | 'container' | 'exitCode'> {
  namespace: string;
  pod: string;
  finishedAt: number;
}

export function controllerGroup({ namespace, release }: ControllerPod): string {
  return `${namespace}/${release}`;
}

/** From the first exit on, so that the words are at hand when a second one opens the finding. */
export function crashedRuns(pod: Pod, namespace: string, group: string, graceMs: number, now: number): CrashedRun[] {
  if (pod.terminating || hasEnded(pod)) return [];
  return pod.containers.flatMap((container) => {
    const exit = lastExit(container);
    if (!exit || hasRecovered(container, graceMs, now)) return [];
    const { code: exitCode, finishedAt } = exit;
    return { namespace, group, pod: pod.name, container: container.name, exitCode, finishedAt };
  });
}

/** `logs` is undefined without --crash-logs. */
export function crashOf(logs: CrashLog[] | undefined, group: string, container: Container): Crash | undefined {
  const exitCode = lastExit(container)?.code;
  if (exitCode === undefined) return undefined;
  const { run, problem } =
    logs?.find((log) => log.group === group && log.container === container.name && log.exitCode === exitCode) ?? {};
  const known = { container: container.name, exitCode };
  if (!run) return { ...known, quote: null, output: null, unread: problem ?? { reason: logs ? 'pending' : 'off' } };
  const { pod, finishedAt, quote, terminationMessage, lines } = run;
  const lineCount = terminationMessage.length + lines.length;
  const output = { pod, at: iso(finishedAt), lineCount, terminationMessage, lines };
  return { ...known, quote, output, unread: problem ?? null };
}

/** A finding keeps its words until a crash says something else, so a loop writes and streams nothing new. */
export function keepWords(kept: Crash | undefined, latest: Crash): Crash {
  const isSameCrash = kept?.container === latest.container && kept.exitCode === latest.exitCode;
  if (!isSameCrash || !kept.output || latest.unread?.reason === 'off') return latest;
  if (!latest.output) return kept;
  if (Boolean(kept.unread) !== Boolean(latest.unread)) return kept.unread ? latest : kept;
  return saysTheSame(kept.quote, latest.quote) ? kept : latest;
}
