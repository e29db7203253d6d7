#!/usr/bin/env node
import { inspect } from 'node:util';
import { clip, list, plural } from '@/lib/format/text';
import { maskPasswords } from '@/lib/logs/mask';
import { type Config, loadConfig, readVariables } from '../config/config';
import { StartupError, UsageError } from '../startup-error';
import { type CommandLine, readCommandLine } from './command-line';
import { idleFlags, type Outcome, optionsOf } from './commands';

// Next and React read these as they load, which is why `serve` is imported later.
Object.assign(process.env, { NODE_ENV: 'production', NEXT_TELEMETRY_DISABLED: '1' });

let failureCode = 1;

function fail(error: unknown): never {
  const isExpected = error instanceof StartupError;
  console.error(isExpected ? `rollcall: ${clip(maskPasswords(error.message), 1000)}` : maskPasswords(inspect(error)));
  process.exit(error instanceof UsageError ? 2 : failureCode);
}

async function copy({ dataDir, databaseUrl }: Config): Promise<Outcome> {
  if (!databaseUrl) {
    throw new UsageError('copy-history needs a destination. Give --database-url or ROLLCALL_DATABASE_URL.');
  }
  const { copyHistory } = await import('../store/postgres/copy');
  const copied = Object.entries(await copyHistory(dataDir, databaseUrl));
  const lines = copied.map(([table, rows]) => `  ${table}: ${plural(rows, 'row')}\n`);
  return { output: `Copied the history in ${dataDir} to PostgreSQL.\n${lines.join('')}`, code: 0 };
}

/** Null for `serve`, which runs on. Each command is imported once it is chosen, so that `--help` waits for none. */
async function run({ request, flags }: CommandLine): Promise<Outcome | null> {
  const variables = readVariables(process.env, process.cwd());
  if (request.command === 'serve') {
    const { serve } = await import('./serve');
    await serve(loadConfig(flags, variables));
    return null;
  }
  // From these two, a 1 is a verdict on the workers, which a fault of ours must not pass for.
  if (request.command === 'check' || request.command === 'wait') failureCode = 3;
  process.on('uncaughtException', fail);
  // A reader that has gone, such as `head`, must not change the exit code.
  for (const stream of [process.stdout, process.stderr]) stream.on('error', () => undefined);
  const config = loadConfig(flags, variables, optionsOf(request));
  if (request.command === 'copy-history') return copy(config);
  if (request.command === 'test-notify') return (await import('./test-notify')).testNotify(config);
  const idle = idleFlags(request, flags);
  if (idle.length > 0) console.error(`rollcall: With --server, its settings apply in place of ${list(idle, 9)}.`);
  const { check, wait } = await import('./verdicts');
  return request.command === 'check' ? check(request, config) : wait(request, config);
}

try {
  const commandLine = readCommandLine(process.argv.slice(2), process.cwd());
  const outcome = commandLine && (await run(commandLine));
  // A pipe takes a long output in parts, and exiting at once would cut it off.
  if (outcome) process.stdout.write(outcome.output, () => process.exit(outcome.code));
} catch (error) {
  fail(error);
}
