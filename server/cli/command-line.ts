import { Command, CommanderError } from 'commander';
import { nearest } from '@/lib/format/nearest';
import type { Option } from '@/lib/settings/option';
import { description, version } from '@/package.json';
import { flagOf, type Layer } from '../config/layers';
import { options } from '../config/options';
import { UsageError } from '../startup-error';
import { type CommandName, commands, type Request, readRequest, runFlags } from './commands';

export interface CommandLine {
  request: Request;
  flags: Layer;
}

const commandNames = Object.keys(commands) as CommandName[];

function helpOf({ flag, help, default: fallback, defaultText, repeatable }: Option): string {
  // That a switch is off goes without saying.
  const shown = defaultText ? `: ${defaultText}` : fallback && flag?.includes('<') && ` ${fallback}`;
  return `${help}${shown ? ` (default${shown})` : ''}${repeatable ? '; repeatable' : ''}`;
}

/** Of one command, or with none of `serve` and the list of commands. */
function helpText(name: CommandName | undefined): string {
  const { operand, help, exitCodes, flags, options: used } = commands[name ?? 'serve'];
  const program = new Command('rollcall')
    .description(name ? help : description)
    .usage([name ?? '[command]', operand, '[options]'].filter(Boolean).join(' '))
    .helpCommand(false);
  for (const option of Object.values({ ...flags, ...used })) {
    if (option.flag) program.option(option.flag, helpOf(option));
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
export function readCommandLine(args: string[], folder: string): CommandLine | null {
  // Someone who asks for help gets it, whatever else is wrong.
  const asksHelp = args.includes('--help') || args.includes('-h') || args[0] === 'help';
  if (asksHelp || args.includes('--version') || args.includes('-V')) {
    const name = commandNames.find((each) => args.includes(each));
    process.stdout.write(asksHelp ? helpText(name) : `${version}\n`);
    return null;
  }

  const flags: Layer = {};
  const program = new Command('rollcall')
    .helpOption(false)
    .option('-h, --help')
    .option('-V, --version')
    .allowExcessArguments()
    .configureOutput({ outputError: () => {} })
    .exitOverride();
  for (const [name, option] of Object.entries<Option>({ ...options, ...runFlags })) {
    if (!option.flag) continue;
    const origin = (): string => flagOf(option);
    program.option(option.flag, '', (text = 'true') => {
      if (text.startsWith('--')) {
        throw new UsageError(`${origin()} needs a value before ${text.split('=')[0]}. See rollcall --help.`);
      }
      flags[name] = [...(flags[name] ?? []), { value: text.trim(), origin, folder }];
    });
  }
  parse(program, args);

  const [word = 'serve', ...operands] = program.args;
  const command = commandNames.find((name) => name === word);
  if (!command) {
    const [meant] = nearest(word, commandNames);
    const mend = meant ? `Did you mean ${meant}?` : 'See rollcall --help; with npm, flags go after "npm start --".';
    throw new UsageError(`"${word}" is not a command. ${mend}`);
  }
  return { request: readRequest(command, operands, flags), flags };
}
