import { parseArgs } from 'node:util';
import { messageOf } from '@/lib/format/text';
import { executable, type RealFiles } from './real/programs';

export const usage = `Usage: npm run lab -- [OPTIONS] [-- DASHBOARD FLAGS]

  --controller FILE  run this Worker Controller binary in place of the scripts
  --keda FILE        and this KEDA operator binary; without it, nothing autoscales
  --soak N           in place of the story, check the dashboard through N rollouts and 5 rollbacks by --controller
  --bare             no story and no dashboard, for manifests of your own
  --crds DIR         install the CRDs in this folder (default: ROLLCALL_LAB_CRDS, else the lab's own)
  --no-dashboard     play the story without the dashboard
  --once             exit when the story ends`;

export class UsageError extends Error {}

export interface Options {
  help: boolean;
  bare: boolean;
  once: boolean;
  dashboard: boolean;
  dashboardFlags: string[];
  crds?: string;
  real?: RealFiles;
  soak?: number;
}

function parse(argv: string[]): Options {
  const split = argv.includes('--') ? argv.indexOf('--') : argv.length;
  const [flag, text] = [{ type: 'boolean', default: false }, { type: 'string' }] as const;
  const { values } = parseArgs({
    args: argv.slice(0, split),
    options: {
      controller: text,
      keda: text,
      soak: text,
      bare: flag,
      crds: text,
      'no-dashboard': flag,
      once: flag,
      help: flag,
    },
  });
  const { controller, keda, soak, help, bare, once, crds } = values;
  const dashboard = !bare && !values['no-dashboard'];
  const options = { help, bare, once, crds, dashboard, dashboardFlags: argv.slice(split + 1) };
  if (controller === undefined) {
    if (keda !== undefined) throw new Error('--keda needs --controller: the scripted controller plays KEDA too');
    if (soak !== undefined) throw new Error('--soak needs --controller');
    return options;
  }
  if (soak !== undefined && !/^[1-9]\d*$/.test(soak)) throw new Error('--soak needs a number of rollouts, such as 40');
  if (soak !== undefined && !dashboard) throw new Error('--soak needs the dashboard: drop --bare and --no-dashboard');
  const real = {
    controller: executable('--controller', controller),
    keda: keda === undefined ? undefined : executable('--keda', keda),
  };
  return { ...options, real, soak: soak === undefined ? undefined : Number(soak) };
}

export function readOptions(argv: string[]): Options {
  try {
    return parse(argv);
  } catch (error) {
    throw new UsageError(messageOf(error));
  }
}
