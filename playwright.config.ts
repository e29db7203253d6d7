import { setFlagsFromString } from 'node:v8';
import { defineConfig } from '@playwright/test';
import { chromiumArgs, findChromium } from './scripts/chromium.js';

// In so short a run V8's optimiser costs more than it saves, here and in the browser.
setFlagsFromString('--no-opt');
const args = [...chromiumArgs, '--js-flags=--no-turbofan'];

const heavy = ['*.lab.spec.ts', 'installs/*.spec.ts'];

export default defineConfig({
  testDir: 'e2e',
  // Two labs or builds at once starve each other, so they take turns. The other specs use the time that they wait.
  workers: 2,
  projects: [
    { name: 'heavy', testMatch: heavy, workers: 1 },
    { name: 'light', testMatch: '*.spec.ts', testIgnore: heavy, workers: 1 },
  ],
  retries: 0,
  forbidOnly: Boolean(process.env.CI),
  reporter: 'list',
  timeout: 120_000,
  expect: { timeout: 15_000 },
  use: {
    // Otherwise a locator that matches nothing waits out the whole test.
    actionTimeout: 60_000,
    launchOptions: { executablePath: await findChromium(), args },
    screenshot: 'only-on-failure',
  },
});
