import { DAY, MINUTE, SECOND } from '@/lib/format/time';
import type { Named } from '@/lib/terminal/snapshot';
import { authOptions } from '../config/auth-options';
import { type Option, type OptionKey, optionKeys } from '../config/options';
import { UsageError } from '../config/usage-error';
import * as values from '../config/values';

export interface CheckRequest {
  command: 'check';
  named: Named | null;
  json: boolean;
  timeoutMs: number;
}

export interface WaitRequest {
  command: 'wait';
  named: Named;
  build: string | null;
  timeoutMs: number;
}

export type Request = CheckRequest | WaitRequest | { command: 'serve' } | { command: 'copy-history' };
export type CommandName = Request['command'];

/** How a command that ends by itself has ended. */
export interface Outcome {
  output: string;
  code: number;
}

/** Flags of one run, which are neither variables nor settings. */
export const runFlags = {
  json: { help: 'print the result as JSON', read: values.boolean },
  build: { placeholder: 'id', help: 'the build ID to wait for (default: the target)', read: values.name },
  timeout: {
    placeholder: 'duration',
    help: 'when to give up (default 3m for check, 30m for wait)',
    read: values.duration(SECOND, 7 * DAY),
  },
} satisfies Record<string, Option>;
export type RunFlag = keyof typeof runFlags;

interface CommandRecord {
  operand: string;
  help: string;
  exitCodes: string;
  flags: RunFlag[];
  /** It ignores the others, so that one settings file and environment serve every command. */
  options: OptionKey[];
}

/** Ignoring one of these flags would leave undone what was asked for. */
export const serveOnlyFlags: OptionKey[] = ['demo', 'replay', 'record', 'emitEvents'];
const serving = [...serveOnlyFlags, 'host', 'port', 'dataDir', 'databaseUrl', 'retention', ...Object.keys(authOptions)];
const watching = optionKeys.filter((key) => !serving.includes(key));

export const commands: Record<CommandName, CommandRecord> = {
  serve: {
    operand: '',
    help: 'Run the dashboard (the default)',
    exitCodes: '0 stopped by a signal, 1 cannot start, 2 wrong usage',
    flags: [],
    options: optionKeys,
  },
  check: {
    operand: '[namespace/name]',
    help: 'Print the verdicts once',
    exitCodes: '0 fine, 1 a critical finding, 2 wrong usage, 3 cannot tell',
    flags: ['json', 'timeout'],
    options: watching,
  },
  wait: {
    operand: '<namespace/name>',
    help: 'Wait until the target is current and polled',
    exitCodes: '0 current and polled, 1 failed gate, superseded or deleted, 2 wrong usage, 3 timed out or cannot start',
    flags: ['build', 'timeout'],
    options: watching,
  },
  'copy-history': {
    operand: '',
    help: 'Copy the history in --data-dir to --database-url',
    exitCodes: '0 copied, 1 not copied, 2 wrong usage',
    flags: [],
    options: ['config', 'dataDir', 'databaseUrl'],
  },
};

function readNamed(operand: string): Named {
  const [, cluster = null, namespace, name] = operand.match(/^(?:([\w.-]+)\/)?([a-z0-9-]+)\/([a-z0-9.-]+)$/) ?? [];
  if (namespace && name) return { cluster, namespace, name };
  throw new UsageError(`"${operand}" names no WorkerDeployment. Give NAMESPACE/NAME, such as shop/orders.`);
}

export function readRequest(
  command: CommandName,
  operands: string[],
  given: Partial<Record<RunFlag, string>>,
): Request {
  const stray = operands[commands[command].operand ? 1 : 0];
  if (stray !== undefined) throw new UsageError(`"${stray}" is one word too many. See rollcall ${command} --help.`);
  const foreign = Object.keys(given).find((flag) => !commands[command].flags.includes(flag as RunFlag));
  if (foreign) throw new UsageError(`${command} has no --${foreign}. See rollcall ${command} --help.`);
  const read = <T>(flag: RunFlag, reader: values.Reader<T>): T | null =>
    given[flag] === undefined
      ? null
      : values.readWritten(reader, { text: given[flag], origin: `--${flag}`, folder: '' });

  const named = operands[0] === undefined ? null : readNamed(operands[0]);
  const timeoutMs = read('timeout', runFlags.timeout.read);
  // The default outlasts the startup grace, and the poller timeout with the confirmation of a silence.
  if (command === 'check') return { command, named, json: 'json' in given, timeoutMs: timeoutMs ?? 3 * MINUTE };
  if (command !== 'wait') return { command };
  if (!named) throw new UsageError('wait needs a WorkerDeployment, as in rollcall wait shop/orders.');
  return { command, named, build: read('build', runFlags.build.read), timeoutMs: timeoutMs ?? 30 * MINUTE };
}
