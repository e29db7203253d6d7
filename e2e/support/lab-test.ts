import { type BrowserContext, test as base, expect, type Page } from '@playwright/test';
import { type Lab, type LabOptions, startLab } from '../lab/index';
import { ready } from './locators';

export interface PageOptions {
  phone?: boolean;
  /** The test takes the dashboard away, so Chromium's own notes about failed connections are expected. */
  losesConnection?: boolean;
  /** The test takes the database away, so the fleet page's line of recent activity gets a 503. */
  losesHistory?: boolean;
}

interface Fixtures {
  labOptions: LabOptions;
  /** A new lab for each test. Whatever was started in it ends with the test. */
  lab: Lab;
  /** Opens a page and waits until it is ready. A console error on it fails the test. */
  open(url: string, options?: PageOptions): Promise<Page>;
}

export const test = base.extend<Fixtures>({
  labOptions: [{}, { option: true }],
  lab: async ({ labOptions }, use, { errors }) => {
    const lab = await startLab(labOptions);
    await use(lab);
    // Among the errors, since the report's end may be all that is kept of a run.
    if (errors.length > 0) errors.push({ message: `The lab's programs said:\n${lab.sandbox.lastWords()}` });
    await lab.stop();
  },
  // Naming the lab makes the pages close before their dashboards end.
  open: async ({ browser, lab: _ }, use) => {
    const contexts: BrowserContext[] = [];
    const errors: string[] = [];
    await use(async (url, { phone, losesConnection, losesHistory } = {}) => {
      // A context each, because a browser holds only six connections to a host, and each page keeps one.
      const context = await browser.newContext(phone ? { viewport: { width: 390, height: 664 } } : {});
      contexts.push(context);
      const page = await context.newPage();
      page.on('pageerror', (error) => errors.push(`${page.url()}: ${error.message}`));
      page.on('console', (message) => {
        const isExpected =
          (losesConnection && message.text().includes('net::ERR_')) ||
          (losesHistory && message.text().includes('503') && message.location().url.includes('/api/ui/recap'));
        if (message.type() === 'error' && !isExpected) errors.push(`${page.url()}: ${message.text()}`);
      });
      expect((await page.goto(url))?.status(), url).toBe(200);
      await expect(ready(page)).toBeVisible();
      return page;
    });
    await Promise.all(contexts.map((context) => context.close()));
    expect(errors, 'console errors').toEqual([]);
  },
});
