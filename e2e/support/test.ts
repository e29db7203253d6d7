import { type BrowserContext, test as base, expect, type Page } from '@playwright/test';
import PQueue from 'p-queue';
import { type App, type Behaviour, type Lab, type LabOptions, startLab } from '../lab/index';

export interface PageOptions {
  phone?: boolean;
  /** The test takes the dashboard away, so Chromium's own notes about failed connections are expected. */
  losesConnection?: boolean;
}

export type Open = (url: string, options?: PageOptions) => Promise<Page>;

export const test = base.extend<{ open: Open }>({
  /** Opens a page and waits until it is live, unless it is frozen. A console error on it fails the test. */
  open: async ({ browser }, use) => {
    const contexts: BrowserContext[] = [];
    const errors: string[] = [];
    await use(async (url, { phone, losesConnection } = {}) => {
      // A context each, because a browser holds only six connections to a host, and each page keeps one.
      const context = await browser.newContext(phone ? { viewport: { width: 390, height: 664 } } : {});
      contexts.push(context);
      const page = await context.newPage();
      page.on('pageerror', (error) => errors.push(`${page.url()}: ${error.message}`));
      page.on('console', (message) => {
        const isExpected = losesConnection && message.text().includes('net::ERR_');
        if (message.type() === 'error' && !isExpected) errors.push(`${page.url()}: ${message.text()}`);
      });
      expect((await page.goto(url))?.status(), url).toBe(200);
      if (!new URL(url).searchParams.has('at')) await eventually(page.locator('[data-connection=live]')).toBeVisible();
      return page;
    });
    await Promise.all(contexts.map((context) => context.close()));
    expect(errors, 'console errors').toEqual([]);
  },
});

/** Long enough for a startup grace, a poller timeout and the confirmation of a silence, one after another. */
export const eventually = expect.configure({ timeout: 60_000 });

/** The lab of the spec that is running. */
export const lab = {} as Lab;

/** Starts one lab for the tests of a file. */
export function withLab(options: LabOptions = {}): void {
  test.describe.configure({ timeout: 240_000 });
  test.beforeAll(async () => {
    Object.assign(lab, await startLab(options));
  });
  test.afterAll(() => lab.stop?.());
}

/** For a test that fills both cores by itself. `npm test` runs nothing beside it. */
export const alone = { tag: '@alone' };

/** Most of a scenario is waiting, so they share the time. Each is a step, and each failure is reported. */
export async function sideBySide(scenarios: Record<string, () => Promise<unknown>>): Promise<void> {
  const results = await Promise.allSettled(Object.entries(scenarios).map(([name, run]) => test.step(name, run)));
  const failures = results.flatMap((result, index) =>
    result.status === 'rejected' ? `${Object.keys(scenarios)[index]}: ${result.reason?.stack ?? result.reason}` : [],
  );
  if (failures.length > 0) throw new Error(failures.join('\n\n'));
}

// With many more at once on two cores, a worker outlasts its startup grace.
const starts = new PQueue({ concurrency: 4 });

export function release(app: App, tag: string, behaviour?: Behaviour): Promise<string> {
  return starts.add(() => app.release(tag, behaviour));
}

/** Deploys a target and waits until it has registered. It goes ahead of releases, whose scenarios have not begun. */
export function register(app: App, tag: string, behaviour?: Behaviour): Promise<string> {
  const start = async (): Promise<string> => {
    const build = await app.deploy(tag, behaviour);
    await app.registered();
    return build;
  };
  return starts.add(start, { priority: 1 });
}
