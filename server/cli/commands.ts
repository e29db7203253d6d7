import { DAY, SECOND } from '@/lib/format/time';
import type { Option, Table, Values } from '@/lib/settings/option';
import { boolean, duration, name } from '@/lib/settings/values';
import { imageReference } from '@/lib/terminal/image';
import type { Named } from '@/lib/terminal/snapshot';
import { flagOf, type Layer, readValues } from '../config/layers';
import { options } from '../config/options';
import { baseUrl } from '../config/values';
import { UsageError } from '../startup-error';

const timeout = { flag: '--timeout <duration>', value: duration(SECOND, 7 * DAY), help: 'when to give up' };

const server = { flag: '--server <url>', value: baseUrl, help: 'ask this running Rollcall, and read no cluster' };

const checkFlags = {
  json: { flag: '--json', value: boolean, default: 'false', help: 'print the result as JSON' },
  // It outlasts the startup grace, and the poller timeout with the confirmation of a silence.
  timeoutMs: { ...timeout, default: '3m' },
  server,
} satisfies Table;

const waitFlags = {
  build: { flag: '--build <id>', value: name, defaultText: 'the target', help: 'the build ID to wait for' },
  image: { flag: '--image <ref>', value: imageReference, help: 'wait for a target with this image, tag or digest' },
  soakMs: {
    flag: '--soak <duration>',
    value: duration(0, 7 * DAY),
    help: 'keep watching for this long after the promotion, on top of --timeout',
  },
  failOnCritical: {
    flag: '--fail-on-critical',
    value: boolean,
    default: 'false',
    help: 'fail on a critical finding or a crash loop, and do not wait for it to mend',
  },
  timeoutMs: { ...timeout, default: '30m' },
  server,
} satisfies Table;

/** Flags of one run, which are neither variables nor settings. */
export const runFlags: Table = { ...checkFlags, ...waitFlags };

export type CheckRequest = Values<typeof checkFlags> & { command: 'check'; named: Named | null };
export type WaitRequest = Values<typeof waitFlags> & { command: 'wait'; named: Named };
export type Request =
  CheckRequest | WaitRequest | { command: 'serve' } | { command: 'copy-history' } | { command: 'test-notify' };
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

const { needsAuth: _, ...apiTokens } = options.apiTokens;

/** With `--server`, the other settings are the server's own. */
const asking: Table = {
  config: options.config,
  namespaces: options.namespaces,
  publicUrl: options.publicUrl,
  ignoreRules: options.ignoreRules,
  apiTokens: { ...apiTokens, help: 'bearer token for --server; the first is sent' },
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
    options: { ...watching, ...asking },
  },
  wait: {
    operand: '<namespace/name>',
    help: 'Wait until the target is current, polled and not failing',
    exitCodes:
      '0 current and polled, 1 failing work, failed gate, superseded or deleted, 2 wrong usage, 3 timed out or cannot start',
    flags: waitFlags,
    options: { ...watching, ...asking },
  },
  'copy-history': {
    operand: '',
    help: 'Copy the history in --data-dir to --database-url',
    exitCodes: '0 copied, 1 not copied, 2 wrong usage',
    flags: {},
    options: { config: options.config, dataDir: options.dataDir, databaseUrl: options.databaseUrl },
  },
  'test-notify': {
    operand: '',
    help: 'Send a test message to each webhook of notify',
    exitCodes: '0 all sent, 1 some not sent, 2 wrong usage or no webhook',
    flags: {},
    options: {
      config: options.config,
      notify: options.notify,
      publicUrl: options.publicUrl,
      host: options.host,
      port: options.port,
    },
  },
};

/** The settings that this run reads. */
export function optionsOf(request: Request): Table {
  if (!('server' in request)) return commands[request.command].options;
  return request.server ? asking : watching;
}

/** The flags that a run with `--server` was given in vain. The log's are harmless, since it has none. */
export function idleFlags(request: Request, given: Layer): string[] {
  const used = optionsOf(request);
  return Object.entries(watching)
    .filter(([name]) => given[name] && !(name in used) && !['logLevel', 'logFormat'].includes(name))
    .map(([, option]) => flagOf(option));
}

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
  if (given.build && given.image) throw new UsageError('--build and --image both name the target. Remove one.');
  return { command, named, ...readValues(waitFlags, given) };
}
