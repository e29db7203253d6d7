import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { fail, readJson, root, run } from './project.js';

/** @typedef {{packages: Record<string, {version?: string, optional?: boolean}>} | null} LockFile */

/**
 * Compares the lock file with npm's own record, which it writes last, of what it installed.
 * @param {string} folder
 * @returns {boolean}
 */
export function isInstalled(folder) {
  const wanted = /** @type {LockFile} */ (readJson(join(folder, 'package-lock.json')));
  const present = /** @type {LockFile} */ (readJson(join(folder, 'node_modules', '.package-lock.json')));
  if (!wanted || !present) return false;
  return Object.entries(wanted.packages).every(([path, { version, optional }]) => {
    const found = present.packages[path];
    return found ? found.version === version : path === '' || optional === true;
  });
}

/** @returns {void} */
export function ensureDependencies() {
  if (isInstalled(root)) return;
  console.error('Installing dependencies');
  const command = existsSync(join(root, 'node_modules')) ? ['install', '--no-save'] : ['ci'];
  // The build needs the development dependencies, which NODE_ENV=production would leave out.
  const args = [...command, '--include=dev', '--include=optional', '--no-audit', '--no-fund'];
  if (!run('npm', args, { stdio: ['ignore', 2, 2], shell: process.platform === 'win32' })) {
    fail('npm could not install the dependencies. Mend what it reports above, and run this again.');
  }
}
