import { defineConfig } from '@playwright/test';
import { chromiumArgs, findChromium } from './scripts/chromium.js';

export default defineConfig({
  testDir: 'e2e',
  testMatch: '*.spec.ts',
  // A lab is several servers and their workers: two at once starve each other.
  workers: 1,
  retries: 0,
  forbidOnly: Boolean(process.env.CI),
  reporter: 'list',
  timeout: 120_000,
  expect: { timeout: 15_000 },
  use: {
    // Otherwise a locator that matches nothing waits out the whole test.
    actionTimeout: 60_000,
    launchOptions: { executablePath: await findChromium(), args: chromiumArgs },
    screenshot: 'only-on-failure',
  },
});
