import { setFlagsFromString } from 'node:v8';

type Invocation = Pick<NodeJS.Process, 'execPath' | 'execArgv' | 'argv' | 'env' | 'send'>;
type Execve = (file: string, args: string[], env: NodeJS.ProcessEnv) => never;

/** The same command with a cap on V8's space for young objects; null when it has one, or must not start again. */
export function withYoungCap({ execPath, execArgv, argv, env, send }: Invocation): string[] | null {
  const isCapped = [...execArgv, env.NODE_OPTIONS ?? ''].some((flags) => /max[-_]semi[-_]space[-_]size/.test(flags));
  // A new start would lose a parent's channel, and a file that a shell's `<(command)` names.
  const inherits = send || [...argv, ...Object.values(env)].some((text) => /\/(dev|proc\/self)\/fd\//.test(text ?? ''));
  return isCapped || inherits ? null : [execPath, ...execArgv, '--max-semi-space-size=16', ...argv.slice(1)];
}

/** V8's defaults suit a process that is busy for a short while, and ours is nearly idle for months. */
export function tuneEngine(): void {
  // Node 24 lets young objects take 134 MB, and only a flag at its start stops that. So the process replaces itself,
  // under the same ID. Node 20 cannot, and keeps to this cap anyway.
  const { execve } = process as { execve?: Execve };
  const capped = withYoungCap(process);
  if (capped && process.platform !== 'win32') execve?.(process.execPath, capped, process.env);

  // With memory to spare, the heap would grow to four times what is in use before it is collected.
  setFlagsFromString('--heap-growing-percent=50');
  // Waking helper threads costs more than the little that a young collection has to move.
  setFlagsFromString('--no-parallel-scavenge');
}
