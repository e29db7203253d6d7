import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, posix } from 'node:path';
import { ensureChromium } from './chromium.js';
import { ensureLabPrograms } from './lab-programs.js';
import { fail, readJson, root, runPackage } from './project.js';

const rounds = { together: '--grep-invert=@alone', alone: '--grep=@alone' };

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
 * @param {string} round A name for the folder in which failures leave their screenshots.
 * @param {string[]} filters
 * @returns {Tally}
 */
function runPlaywright(report, round, filters) {
  const env = { ...process.env, PLAYWRIGHT_JSON_OUTPUT_FILE: report };
  const args = ['test', '--reporter=list,json', '--pass-with-no-tests', `--output=test-results/${round}`, ...filters];
  const succeeded = runPackage('@playwright/test', args, { env });
  const result = /** @type {{stats: Record<string, number>} | null} */ (readJson(report));
  const { expected = 0, unexpected = 0, flaky = 0, skipped = 0 } = result?.stats ?? {};
  return counted(succeeded, { passed: expected, failed: unexpected + flaky, skipped });
}

await import('./build.js');
const noPrograms = await ensureLabPrograms();
const noChromium = await ensureChromium();

// A folder of e2e/ is a suite of its own, such as the installs, which need the network and build again.
const [suite = ''] = process.argv.slice(2);
const specs = readdirSync(join(root, 'e2e', suite))
  .filter((name) => name.endsWith('.spec.ts'))
  .map((name) => posix.join(suite, name));
const skippedSpecs = specs.filter(
  (name) => (noChromium && /\.(lab|browser)\.spec\./.test(name)) || (noPrograms && name.includes('.lab.spec.')),
);

const reports = mkdtempSync(join(tmpdir(), 'rollcall-test-'));
const files = specs.filter((name) => !skippedSpecs.includes(name)).map((name) => `e2e/${name}`);
const unit = suite ? [] : [runVitest(join(reports, 'vitest.json'))];
// With no file named, Playwright would run them all.
const endToEnd = Object.entries(files.length > 0 ? rounds : {}).map(([round, filter]) =>
  runPlaywright(join(reports, `${round}.json`), round, [filter, ...files]),
);
rmSync(reports, { recursive: true });
if (files.length > 0 && endToEnd.every(({ passed, failed }) => passed + failed === 0)) fail('Playwright ran no test.');
const tallies = [...unit, ...endToEnd];

/** @type {(outcome: keyof Tally) => number} */
const total = (outcome) => tallies.reduce((sum, tally) => sum + tally[outcome], 0);
const skippedTests = total('skipped');
const skips = skippedSpecs.length + skippedTests;
const skipsFail = /^(true|1)$/i.test(process.env.CI ?? '');
if (skips > 0) {
  const lines = [
    ...skippedSpecs.map((name) => `SKIPPED: e2e/${name}`),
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
