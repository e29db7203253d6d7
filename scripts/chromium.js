import { accessSync, constants, existsSync, statSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { run, runPackage } from './project.js';

// The headless shell comes first: the whole browser spends a second of CPU on the toolbar of every new window.
const names = ['chromium-headless-shell', 'chromium', 'chromium-browser', 'google-chrome', 'google-chrome-stable'];

/** Without these, Chromium calls out to its maker's hosts at every start. */
export const chromiumArgs = [
  '--disable-gpu',
  '--disable-quic',
  '--no-first-run',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
  // Temporal's UI, too, asks for things elsewhere.
  '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost',
];

/**
 * @param {string} file
 * @returns {boolean}
 */
function isProgram(file) {
  try {
    accessSync(file, constants.X_OK);
    return statSync(file).isFile();
  } catch {
    return false;
  }
}

/**
 * `ROLLCALL_CHROMIUM` if set, else one on PATH, else Playwright's own.
 * @returns {Promise<string | undefined>}
 */
export async function findChromium() {
  const named = process.env.ROLLCALL_CHROMIUM;
  const folders = (process.env.PATH ?? '').split(delimiter).filter(Boolean);
  const onPath = (named ? [named] : names).flatMap((name) => folders.map((folder) => join(folder, name)));
  if (named) return [named, ...onPath].find(isProgram);
  const { chromium } = await import('@playwright/test');
  return [...onPath, chromium.executablePath()].find(isProgram);
}

/** @returns {Promise<string | null>} How to get Chromium, if it could not be installed. */
export async function ensureChromium() {
  if (await findChromium()) return null;
  const named = process.env.ROLLCALL_CHROMIUM;
  if (named) return `ROLLCALL_CHROMIUM names ${named}, which is not a program. Mend it or unset it.`;

  console.error('Installing Chromium');
  // Ubuntu has this file too, but its package is only a pointer to a snap.
  const debian = existsSync('/etc/debian_version') && !existsSync('/etc/lsb-release');
  if (debian && process.getuid?.() === 0) {
    const env = { ...process.env, DEBIAN_FRONTEND: 'noninteractive' };
    run('apt-get', ['update', '-qq'], { env });
    run(
      'apt-get',
      ['install', '-qq', '--yes', '--no-install-recommends', 'chromium-headless-shell', 'fonts-dejavu-core'],
      { env },
    );
  } else {
    runPackage('@playwright/test', ['install', '--no-shell', 'chromium']);
  }
  if (await findChromium()) return null;
  return 'Chromium could not be installed. Put chromium on PATH, or set ROLLCALL_CHROMIUM to a Chrome or Chromium.';
}
