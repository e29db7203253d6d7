import { spawn } from 'node:child_process';
import { accessSync, constants, mkdirSync, statSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { fetchPromtool } from './promtool';

export const projectRoot = join(dirname(fileURLToPath(import.meta.url)), '..', '..', '..');
export const builtCommand = join(projectRoot, 'dist', 'rollcall.js');
/** For a Node process that lives for a minute: optimising its code, and growing its heap in steps, would never pay. */
export const shortLived = ['--no-opt', '--min-semi-space-size=16', '--max-semi-space-size=16'];
const prefix = join(projectRoot, '.lab', 'programs');
const pixiProject = join(projectRoot, '.lab', 'pixi');
const debianPrograms = join(projectRoot, '.lab', 'debian');

const names = [
  'etcd',
  'kube-apiserver',
  'kube-controller-manager',
  'kubectl',
  'temporal',
  'helm',
  'initdb',
  'postgres',
] as const;
const packages = ['etcd', 'kubernetes-server', 'kubernetes-client', 'temporalio-cli', 'kubernetes-helm', 'postgresql'];

export type ProgramName = (typeof names)[number];
export type Programs = Record<ProgramName, string>;
/** `programs` is null when one is missing; `advice` then says how to get it. */
export type ProgramSearch =
  { programs: Programs; missing: []; advice: null } | { programs: null; missing: ProgramName[]; advice: string };

export function pathFolders(): string[] {
  return (process.env.PATH ?? '').split(delimiter).filter(Boolean);
}

export function locate(name: string, folders: string[]): string | undefined {
  return folders
    .map((folder) => join(folder, name))
    .find((file) => {
      try {
        accessSync(file, constants.X_OK);
        return statSync(file).isFile();
      } catch {
        return false;
      }
    });
}

/** Looks on PATH, then in what `ensurePrograms` installed. */
export function findPrograms(): ProgramSearch {
  const folders = [...pathFolders(), join(prefix, 'bin'), join(pixiProject, '.pixi', 'envs', 'default', 'bin')];
  const found = Object.fromEntries(names.map((name) => [name, locate(name, folders)]));
  const missing = names.filter((name) => !found[name]);
  if (missing.length === 0) return { programs: found as Programs, missing: [], advice: null };
  const advice =
    `The lab needs ${missing.join(', ')}. Put them on PATH, or install micromamba, mamba, conda or pixi and run again: ` +
    `they then come from conda-forge (${packages.join(', ')}).`;
  return { programs: null, missing, advice };
}

/** Only the alerts' spec needs it, so a lab starts without it. */
function findPromtool(): string | undefined {
  return locate('promtool', [...pathFolders(), debianPrograms]);
}

/** Fetches it where there is apt. */
export function ensurePromtool(): string | undefined {
  if (!findPromtool() && locate('apt-get', pathFolders())) {
    console.error("Unpacking promtool from Debian's package");
    fetchPromtool(debianPrograms);
  }
  return findPromtool();
}

function installSteps(installer: string): string[][] {
  if (installer !== 'pixi') {
    return [['create', '--yes', '--prefix', prefix, '--override-channels', '--channel', 'conda-forge', ...packages]];
  }
  const manifest = join(pixiProject, 'pixi.toml');
  const add = ['add', '--manifest-path', manifest, ...packages];
  return statSync(manifest, { throwIfNoEntry: false })
    ? [add]
    : [['init', '--channel', 'conda-forge', pixiProject], add];
}

function run(program: string, args: string[]): Promise<boolean> {
  return new Promise((resolve) => {
    // Progress goes to stderr so that a caller's stdout stays its own.
    spawn(program, args, { stdio: ['ignore', 2, 2] })
      .on('error', () => resolve(false))
      .on('exit', (code) => resolve(code === 0));
  });
}

/** Installs what is missing from conda-forge, and promtool from Debian. A failure is reported in the result, not thrown. */
export async function ensurePrograms(): Promise<ProgramSearch> {
  ensurePromtool();
  let search = findPrograms();
  const tried: string[] = [];
  for (const installer of ['micromamba', 'mamba', 'conda', 'pixi']) {
    const program = locate(installer, pathFolders());
    if (search.programs || !program) continue;
    console.error(`Installing ${packages.join(', ')} from conda-forge with ${installer}`);
    mkdirSync(dirname(prefix), { recursive: true });
    for (const args of installSteps(installer)) if (!(await run(program, args))) break;
    tried.push(installer);
    search = findPrograms();
  }
  if (search.programs || tried.length === 0) return search;
  const advice =
    `The lab needs ${search.missing.join(', ')}, and ${tried.join(' and ')} could not install ${packages.join(', ')} ` +
    'from conda-forge (see the output above). Mend that, or put the programs on PATH.';
  return { ...search, advice };
}
