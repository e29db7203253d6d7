import { DAY, SECOND } from '@/lib/format/time';
import type { Option, Table, Values } from '@/lib/settings/option';
import { boolean, duration, name } from '@/lib/settings/values';
import type { Named } from '@/lib/terminal/snapshot';
import { flagOf, type Layer, readValues } from '../config/layers';
import { options } from '../config/options';
import { UsageError } from '../startup-error';

const timeout = { flag: '--timeout <duration>', value: duration(SECOND, 7 * DAY), help: 'when to give up' };

const checkFlags = {
  json: { flag: '--json', value: boolean, default: 'false', help: 'print the result as JSON' },
  // It outlasts the startup grace, and the poller timeout with the confirmation of a silence.
  timeoutMs: { ...timeout, default: '3m' },
} satisfies Table;

const waitFlags = {
  build: { flag: '--build <id>', value: name, defaultText: 'the target', help: 'the build ID to wait for' },
  timeoutMs: { ...timeout, default: '30m' },
} satisfies Table;

/** Flags of one run, which are neither variables nor settings. */
export const runFlags: Table = { ...checkFlags, ...waitFlags };

export type CheckRequest = Values<typeof checkFlags> & { command: 'check'; named: Named | null };
export type WaitRequest = Values<typeof waitFlags> & { command: 'wait'; named: Named };
export type Request = CheckRequest | WaitRequest | { command: 'serve' } | { command: 'copy-history' };
export type CommandName = Request['command'];

/** How a command that ends by itself has ended. */
export interface Outcome {
  output: string;
  code: number;
}

interface CommandRecord {
  operand: string;
  help: string;
  exitCodes: string;
  flags: Table;
  /** It ignores the others, so that one settings file and environment serve every command. */
  options: Table;
}

const watching: Table = {
  ...Object.fromEntries(Object.entries<Option>(options).filter(([, row]) => !row.serveOnly && !row.needsAuth)),
  logLevel: { ...options.logLevel, default: 'warn' },
};

export const commands: Record<CommandName, CommandRecord> = {
  serve: {
    operand: '',
    help: 'Run the dashboard (the default)',
    exitCodes: '0 stopped by a signal, 1 cannot start, 2 wrong usage',
    flags: {},
    options,
  },
  check: {
    operand: '[namespace/name]',
    help: 'Print the verdicts once',
    exitCodes: '0 fine, 1 a critical finding, 2 wrong usage, 3 cannot tell',
    flags: checkFlags,
    options: watching,
  },
  wait: {
    operand: '<namespace/name>',
    help: 'Wait until the target is current and polled',
    exitCodes: '0 current and polled, 1 failed gate, superseded or deleted, 2 wrong usage, 3 timed out or cannot start',
    flags: waitFlags,
    options: watching,
  },
  'copy-history': {
    operand: '',
    help: 'Copy the history in --data-dir to --database-url',
    exitCodes: '0 copied, 1 not copied, 2 wrong usage',
    flags: {},
    options: { config: options.config, dataDir: options.dataDir, databaseUrl: options.databaseUrl },
  },
};

function readNamed(operand: string): Named {
  const [, cluster = null, namespace, name] = operand.match(/^(?:([\w.-]+)\/)?([a-z0-9-]+)\/([a-z0-9.-]+)$/) ?? [];
  if (namespace && name) return { cluster, namespace, name };
  throw new UsageError(`"${operand}" names no WorkerDeployment. Give NAMESPACE/NAME, such as shop/orders.`);
}

export function readRequest(command: CommandName, operands: string[], given: Layer): Request {
  const { operand, flags, options: used } = commands[command];
  for (const [name, option] of Object.entries<Option>({ ...options, ...runFlags })) {
    const isStrict = name in runFlags || option.serveOnly === 'refused';
    if (given[name] && isStrict && !(name in flags || name in used)) {
      throw new UsageError(`${command} has no ${flagOf(option)}. See rollcall ${command} --help.`);
    }
  }
  const stray = operands[operand ? 1 : 0];
  if (stray !== undefined) throw new UsageError(`"${stray}" is one word too many. See rollcall ${command} --help.`);

  const named = operands[0] === undefined ? null : readNamed(operands[0]);
  if (command === 'check') return { command, named, ...readValues(checkFlags, given) };
  if (command !== 'wait') return { command };
  if (!named) throw new UsageError('wait needs a WorkerDeployment, as in rollcall wait shop/orders.');
  return { command, named, ...readValues(waitFlags, given) };
}
