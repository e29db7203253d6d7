import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';

export const root = join(import.meta.dirname, '..');

/**
 * @param {string} message
 * @returns {never}
 */
export function fail(message) {
  console.error(`rollcall: ${message}`);
  process.exit(1);
}

/**
 * @param {string} path
 * @returns {unknown} Null when the file is missing or cut short.
 */
export function readJson(path) {
  try {
    return JSON.parse(readFileSync(path, 'utf8'));
  } catch {
    return null;
  }
}

/**
 * Runs a program in the project's folder.
 * @param {string} program
 * @param {string[]} args
 * @param {import('node:child_process').SpawnSyncOptions} [options]
 * @returns {boolean} Whether it succeeded.
 */
export function run(program, args, options = {}) {
  return spawnSync(program, args, { cwd: root, stdio: 'inherit', ...options }).status === 0;
}

/**
 * Runs an installed package's command with this Node, which needs neither PATH nor a shell.
 * @param {string} name The package.
 * @param {string[]} args
 * @param {import('node:child_process').SpawnSyncOptions} [options]
 * @returns {boolean} Whether it succeeded.
 */
export function runPackage(name, args, options) {
  const folder = join(root, 'node_modules', name);
  const { bin } = /** @type {{bin: string | Record<string, string>}} */ (readJson(join(folder, 'package.json')));
  const script = typeof bin === 'string' ? bin : (Object.values(bin)[0] ?? '');
  return run(process.execPath, [join(folder, script), ...args], options);
}

/**
 * npm runs scripts in the project's folder, but a relative path in a flag means the folder it was typed in.
 * @returns {void}
 */
export function returnToCallersFolder() {
  const { INIT_CWD, npm_package_json } = process.env;
  if (INIT_CWD && npm_package_json === join(root, 'package.json')) process.chdir(INIT_CWD);
}
