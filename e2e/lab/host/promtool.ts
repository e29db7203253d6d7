import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';

function run(cwd: string, program: string, ...args: string[]): boolean {
  return spawnSync(program, args, { cwd, stdio: ['ignore', 2, 2] }).status === 0;
}

/**
 * conda-forge's Prometheus has no promtool. This takes it out of Debian's package, which is never installed, so no
 * service starts. The package lists are our own, so it needs no root and works on a machine that has none yet.
 */
export function fetchPromtool(folder: string): void {
  mkdirSync(folder, { recursive: true });
  const scratch = mkdtempSync(join(folder, 'fetch-'));
  try {
    mkdirSync(join(scratch, 'lists', 'partial'), { recursive: true });
    const state = ['-qq', '-o', `Dir::State::Lists=${join(scratch, 'lists')}`, '-o', `Dir::Cache=${scratch}`];
    // One source that fails should not stop us, so the download decides.
    run(scratch, 'apt-get', ...state, 'update');
    // Newer releases give it a package of its own.
    const own = spawnSync('apt-cache', [...state, 'show', 'promtool'], { encoding: 'utf8' }).stdout;
    if (!run(scratch, 'apt-get', ...state, 'download', own ? 'promtool' : 'prometheus')) return;
    const archive = readdirSync(scratch).find((file) => file.endsWith('.deb'));
    if (archive && run(scratch, 'dpkg-deb', '--extract', archive, 'files')) {
      renameSync(join(scratch, 'files', 'usr', 'bin', 'promtool'), join(folder, 'promtool'));
    }
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}
