import { defineConfig } from '@playwright/test';
import { chromiumArgs, findChromium } from './scripts/chromium.js';

/** A limit against hangs, not a measure of speed. The longest honest wait is the 50 s after which a silent watch of Events ends. */
const WAIT_MS = 90_000;

export default defineConfig({
  // More than there are cores, because a test in the lab mostly waits. With five, two slow cores starve the lab's servers.
  workers: 4,
  projects: [
    // The tests of one of these files share their dashboards, so they take turns.
    { name: 'browser', testMatch: '**/e2e/*.browser.spec.ts' },
    { name: 'lab', testMatch: '**/e2e/*.lab.spec.ts', fullyParallel: true },
    { name: 'process', testMatch: '**/e2e/*.spec.ts', testIgnore: '*.{browser,lab}.spec.ts' },
    // Each of these builds the project, which fills the cores.
    { name: 'installs', testDir: 'e2e/installs', workers: 1 },
    { name: 'sweeps', testDir: 'e2e/sweeps', fullyParallel: true },
  ],
  testDir: 'e2e',
  retries: 0,
  forbidOnly: Boolean(process.env.CI),
  reporter: 'list',
  timeout: 600_000,
  expect: { timeout: WAIT_MS, toPass: { timeout: WAIT_MS } },
  use: {
    // Otherwise a locator that matches nothing waits out the whole test.
    actionTimeout: WAIT_MS,
    launchOptions: { executablePath: await findChromium(), args: chromiumArgs },
    screenshot: 'only-on-failure',
  },
});
