import { Command, CommanderError } from 'commander';
import { description, version } from '@/package.json';
import { flagOf, type Layer, type Option, optionKeys, optionOf, variableOf } from '../config/options';
import { nearest } from '../config/spelling';
import { UsageError } from '../config/usage-error';
import {
  type CommandName,
  commands,
  type Request,
  type RunFlag,
  readRequest,
  runFlags,
  serveOnlyFlags,
} from './commands';

export interface Flags extends Layer {
  request: Request;
}

const commandNames = Object.keys(commands) as CommandName[];

function usageOf(flag: string, { placeholder }: Option): string {
  return placeholder ? `${flag} <${placeholder}>` : flag;
}

/** Of one command, or with none of `serve` and the list of commands. */
function helpText(name: CommandName | undefined): string {
  const { operand, help, exitCodes, flags, options } = commands[name ?? 'serve'];
  const program = new Command('rollcall')
    .description(name ? help : description)
    .usage([name ?? '[command]', operand, '[options]'].filter(Boolean).join(' '))
    .helpCommand(false);
  for (const flag of flags) program.option(usageOf(`--${flag}`, runFlags[flag]), runFlags[flag].help);
  for (const key of options) {
    const option = optionOf(key);
    program.option(usageOf(flagOf(key), option), option.plural ? `${option.help}; repeatable` : option.help);
  }
  for (const each of name ? [] : commandNames) {
    program.command(`${each} ${commands[each].operand}`).description(commands[each].help);
  }
  const ending = name ? `Exit codes: ${exitCodes}.` : 'Each command has its own --help.';
  const spellings = 'A setting is also a variable (ROLLCALL_DATA_DIR) and a key in the --config file (dataDir).';
  return `${program.version(version).helpInformation()}\n${spellings}\n${ending}\n`;
}

function parse(program: Command, args: string[]): void {
  try {
    program.parse(args, { from: 'user' });
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    const [cause = '', suggestion] = error.message.replace(/^error: /, '').split('\n');
    // What follows the = of a misspelt flag may be a secret.
    const flag = cause.replace(/^(unknown option '[^=]*)=.*/, "$1'");
    throw new UsageError(`${flag}. ${suggestion?.slice(1, -1) ?? 'See rollcall --help.'}`);
  }
}

/** Flags may come before or after the command. Null once `--help` or `--version` has been answered. */
export function readFlags(args: string[], folder: string): Flags | null {
  const layer: Layer = {};
  const given: Partial<Record<RunFlag, string>> = {};
  const program = new Command('rollcall')
    .helpOption(false)
    .option('-h, --help')
    .option('-V, --version')
    .allowExcessArguments()
    .configureOutput({ outputError: () => {} })
    .exitOverride();
  const accept = (flag: string, option: Option, keep: (text: string) => void): void => {
    program.option(usageOf(flag, option), '', (text = 'true') => {
      if (text.startsWith('--')) {
        throw new UsageError(`${flag} needs a value before ${text.split('=')[0]}. See rollcall --help.`);
      }
      keep(text);
    });
  };
  for (const key of optionKeys) {
    accept(flagOf(key), optionOf(key), (text) => {
      layer[key] = [...(layer[key] ?? []), { text, origin: flagOf(key), folder }];
    });
  }
  for (const [flag, option] of Object.entries(runFlags)) {
    accept(`--${flag}`, option, (text) => Object.assign(given, { [flag]: text }));
  }
  // Someone who asks for help gets it, whatever else is wrong.
  const asksHelp = args.includes('--help') || args.includes('-h') || args[0] === 'help';
  if (asksHelp || args.includes('--version') || args.includes('-V')) {
    const name = commandNames.find((each) => args.includes(each));
    process.stdout.write(asksHelp ? helpText(name) : `${version}\n`);
    return null;
  }
  parse(program, args);

  const [word = 'serve', ...operands] = program.args;
  const command = commandNames.find((name) => name === word);
  if (!command) {
    const meant = nearest(word, commandNames);
    const mend = meant ? `Did you mean ${meant}?` : 'See rollcall --help; with npm, flags go after "npm start --".';
    throw new UsageError(`"${word}" is not a command. ${mend}`);
  }
  const foreign = serveOnlyFlags.find((key) => layer[key] && command !== 'serve');
  if (foreign) throw new UsageError(`${command} has no ${flagOf(foreign)}. See rollcall ${command} --help.`);
  return { ...layer, request: readRequest(command, operands, given) };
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
