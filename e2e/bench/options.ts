import { resolve } from 'node:path';
import { Argument, Command, InvalidArgumentError, Option } from 'commander';
import { MINUTE, parseDuration } from '@/lib/format/time';
import { runs } from './runs';

const scenarios = [
  'cold-start',
  'fleet-api',
  'deployment-page',
  'typing',
  'change',
  'rest',
  'growth',
  'load',
  'red-badge',
  'frozen',
  'silent',
  'controller',
  'churn',
  ...(Object.keys(runs) as (keyof typeof runs)[]),
] as const;
export type ScenarioName = (typeof scenarios)[number];

export interface Options {
  scenarios: readonly ScenarioName[];
  size: number;
  churn: number;
  window: number;
  hold?: boolean;
  setUpOnly?: boolean;
  temporalDb?: string;
  nodeFlag: string[];
}

/** Each fault spoils a deployment of its own, and the churn needs some that are left. */
const SMALLEST_FLEET = 10;

function size(text: string): number {
  if (/^\d+$/.test(text) && Number(text) >= SMALLEST_FLEET) return Number(text);
  throw new InvalidArgumentError(`Give a whole number of at least ${SMALLEST_FLEET}.`);
}

function duration(text: string): number {
  const ms = parseDuration(text);
  if (ms && ms >= 4000) return ms;
  throw new InvalidArgumentError('Give a duration of at least 4s, such as 90s or 20m.');
}

export function readOptions(): Options {
  const command = new Command('npm run bench --')
    .addArgument(new Argument('[scenario...]', 'all, if none is named').choices(scenarios))
    .option('--size <n>', 'deployments in the large fleet; the small one is a tenth', size, 500)
    .addOption(new Option('--churn <duration>', 'of pod churn').argParser(duration).default(20 * MINUTE, '20m'))
    .addOption(
      new Option('--window <duration>', 'of each count of CPU or calls').argParser(duration).default(MINUTE, '1m'),
    )
    .option('--hold', 'set up the fleet and the dashboard, print where they are, and wait')
    .option('--set-up-only', 'set up the fleet, and exit')
    .option(
      '--temporal-db <file>',
      "keep Temporal's database, so that the next run need not register the fleet",
      (file) => resolve(process.env.INIT_CWD ?? '.', file),
    )
    .option('--node-flag <flag>', "for the dashboard's Node; repeatable", (flag, all: string[]) => [...all, flag], [])
    .parse();
  const named = command.args as ScenarioName[];
  return { ...command.opts<Omit<Options, 'scenarios'>>(), scenarios: named.length > 0 ? named : scenarios };
}
