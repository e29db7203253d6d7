import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, posix } from 'node:path';
import { ensureChromium } from './chromium.js';
import { ensureLabPrograms } from './lab-programs.js';
import { readJson, root, runPackage } from './project.js';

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
 * @param {string[]} specs
 * @returns {Tally}
 */
function runPlaywright(report, specs) {
  const env = { ...process.env, PLAYWRIGHT_JSON_OUTPUT_FILE: report };
  const filters = specs.map((spec) => `e2e/${spec}`);
  const succeeded = runPackage('@playwright/test', ['test', '--reporter=list,json', ...filters], { env });
  const result = /** @type {{stats: Record<string, number>} | null} */ (readJson(report));
  const { expected = 0, unexpected = 0, flaky = 0, skipped = 0 } = result?.stats ?? {};
  return counted(succeeded, { passed: expected, failed: unexpected + flaky, skipped });
}

await import('./build.js');
const noPrograms = await ensureLabPrograms();
const noChromium = await ensureChromium();

// A folder of e2e/ is a suite of its own, such as the installs, which need the network.
const [suite = ''] = process.argv.slice(2);
const specs = readdirSync(join(root, 'e2e', suite))
  .filter((name) => name.endsWith('.spec.ts'))
  .map((name) => posix.join(suite, name));
const skippedSpecs = specs.filter(
  (name) => (noChromium && /\.(lab|browser)\.spec\./.test(name)) || (noPrograms && name.includes('.lab.spec.')),
);

const reports = mkdtempSync(join(tmpdir(), 'rollcall-test-'));
const unit = suite ? { passed: 0, failed: 0, skipped: 0 } : runVitest(join(reports, 'vitest.json'));
const endToEnd = runPlaywright(
  join(reports, 'playwright.json'),
  specs.filter((name) => !skippedSpecs.includes(name)),
);
rmSync(reports, { recursive: true });

const skippedTests = unit.skipped + endToEnd.skipped;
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

const failed = unit.failed + endToEnd.failed + (skipsFail ? skips : 0);
console.log(`\n${unit.passed + endToEnd.passed} passed, ${failed} failed`);
process.exitCode = failed > 0 ? 1 : 0;
