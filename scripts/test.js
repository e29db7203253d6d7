import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ensureChromium } from './chromium.js';
import { ensureLabPrograms } from './lab-programs.js';
import { fail, readJson, runPackage } from './project.js';

/**
 * The projects of playwright.config.ts that each command runs.
 * @type {Record<string, string[]>}
 */
const suites = { main: ['browser', 'lab', 'process'], sweeps: ['installs', 'sweeps'], installs: ['installs'] };

/** @typedef {{passed: number, failed: number, skipped: number}} Tally */

/**
 * A runner can fail with no failed test, as when a file does not load. That must count too.
 * @param {boolean} succeeded
 * @param {Tally} tally
 * @returns {Tally}
 */
function counted(succeeded, tally) {
  return { ...tally, failed: Math.max(tally.failed, succeeded ? 0 : 1) };
}

/** @typedef {{name: string, assertionResults: {fullName: string, failureMessages: string[]}[]}} VitestFile */

/**
 * Vitest's own account has scrolled far away by the time that Playwright ends.
 * @param {string} report
 * @returns {void}
 */
function repeatVitestFailures(report) {
  const result = /** @type {{testResults: VitestFile[]} | null} */ (readJson(report));
  for (const { name, assertionResults } of result?.testResults ?? []) {
    for (const { fullName, failureMessages } of assertionResults) {
      for (const message of failureMessages) console.log(`\nFailed in ${name}: ${fullName}\n${message.slice(0, 1000)}`);
    }
  }
}

/**
 * @param {string} report
 * @returns {Tally}
 */
function runVitest(report) {
  const succeeded = runPackage('vitest', [
    'run',
    '--reporter=default',
    '--reporter=json',
    `--outputFile.json=${report}`,
  ]);
  const result = /** @type {Record<string, number> | null} */ (readJson(report));
  const { numPassedTests: passed = 0, numFailedTests: failed = 0, numTotalTests: total = 0 } = result ?? {};
  return counted(succeeded, { passed, failed, skipped: total - passed - failed });
}

/**
 * @param {string} report
 * @param {string[]} args
 * @returns {Tally}
 */
function runPlaywright(report, args) {
  const env = { ...process.env, PLAYWRIGHT_JSON_OUTPUT_FILE: report };
  const succeeded = runPackage('@playwright/test', ['test', '--reporter=list,json', ...args], { env });
  const result = /** @type {{stats: Record<string, number>} | null} */ (readJson(report));
  const { expected = 0, unexpected = 0, flaky = 0, skipped = 0 } = result?.stats ?? {};
  return counted(succeeded, { passed: expected, failed: unexpected + flaky, skipped });
}

const [suite = '', ...args] = process.argv.slice(2);
const projects = suites[suite] ?? fail(`Name a suite: ${Object.keys(suites).join(', ')}.`);

await import('./build.js');
const noPrograms = await ensureLabPrograms();
const noChromium = await ensureChromium();

const skipped = projects.filter((name) => name !== 'process' && (noChromium || (noPrograms && name !== 'browser')));
const chosen = projects.filter((name) => !skipped.includes(name)).map((name) => `--project=${name}`);

const reports = mkdtempSync(join(tmpdir(), 'rollcall-test-'));
/** @type {Tally[]} */
const tallies = [];
// Arguments, such as --grep, are Playwright's, and ask for its tests alone.
if (suite === 'main' && args.length === 0) tallies.push(runVitest(join(reports, 'vitest.json')));
// With no project named, Playwright would run them all.
if (chosen.length > 0) {
  const options = [...chosen, `--output=test-results/${suite}`];
  tallies.push(runPlaywright(join(reports, 'playwright.json'), [...options, ...args]));
}
repeatVitestFailures(join(reports, 'vitest.json'));
rmSync(reports, { recursive: true });

/** @type {(outcome: keyof Tally) => number} */
const total = (outcome) => tallies.reduce((sum, tally) => sum + tally[outcome], 0);
const skippedTests = total('skipped');
const skips = skipped.length + skippedTests;
const skipsFail = /^(true|1)$/i.test(process.env.CI ?? '');
if (skips > 0) {
  const lines = [
    ...skipped.map((name) => `SKIPPED: the tests of the project "${name}"`),
    skippedTests > 0 && `SKIPPED: ${skippedTests} of the tests listed above`,
    noPrograms,
    noChromium,
    skipsFail && 'CI is set, so each skip counts as a failure.',
  ];
  console.log(['', '!'.repeat(80), ...lines.filter(Boolean), '!'.repeat(80)].join('\n'));
}

const failed = total('failed') + (skipsFail ? skips : 0);
console.log(`\n${total('passed')} passed, ${failed} failed`);
process.exitCode = failed > 0 ? 1 : 0;
