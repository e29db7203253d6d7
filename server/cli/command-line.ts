import { Command, CommanderError } from 'commander';
import { description, version } from '@/package.json';
import { flagOf, type Layer, optionKeys, optionOf, variableOf } from './options';
import { UsageError } from './usage-error';

/** Null once `--help` or `--version` has been answered. */
export function readFlags(args: string[], folder: string): Layer | null {
  const layer: Layer = {};
  const command = new Command('rollcall')
    .description(description)
    .usage('[serve] [options]')
    .version(version)
    .allowExcessArguments()
    .addHelpText(
      'after',
      '\nEach flag is also a variable (ROLLCALL_POLL_INTERVAL) and a key in the file (pollInterval).',
    )
    .configureOutput({ outputError: () => {} })
    .exitOverride();
  for (const key of optionKeys) {
    const { placeholder, help, plural } = optionOf(key);
    const origin = flagOf(key);
    const usage = placeholder ? `${origin} <${placeholder}>` : origin;
    command.option(usage, plural ? `${help}; repeatable` : help, (text = 'true') => {
      if (text.startsWith('--')) throw new UsageError(`${origin} needs a value before ${text}. See rollcall --help.`);
      layer[key] = [...(layer[key] ?? []), { text, origin, folder }];
    });
  }
  try {
    command.parse(args, { from: 'user' });
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    if (error.exitCode === 0) return null;
    const [cause = '', suggestion] = error.message.replace(/^error: /, '').split('\n');
    throw new UsageError(`${cause}. ${suggestion?.slice(1, -1) ?? 'See rollcall --help.'}`);
  }
  const stray = command.args.find((word, position) => position > 0 || word !== 'serve');
  if (stray === undefined) return layer;
  throw new UsageError(`"${stray}" is not a command. See rollcall --help; with npm, flags go after "npm start --".`);
}

export function readVariables(env: Record<string, string | undefined>, folder: string): Layer {
  const layer: Layer = {};
  for (const key of optionKeys) {
    const origin = variableOf(key);
    const value = env[origin]?.trim();
    // Kubernetes sets this form itself in every pod beside a Service named `rollcall`.
    if (!value || (key === 'port' && value.startsWith('tcp://'))) continue;
    const texts = optionOf(key).plural ? value.split(',').filter((part) => part.trim()) : [value];
    layer[key] = texts.map((text) => ({ text, origin, folder }));
  }
  return layer;
}
