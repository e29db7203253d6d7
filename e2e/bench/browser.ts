import { type Browser, chromium, type Page } from '@playwright/test';
import { chromiumArgs, findChromium } from '../../scripts/chromium.js';

export async function launchBrowser(): Promise<Browser> {
  // Playwright's own handlers would exit before the dashboard has written its profile.
  const signals = { handleSIGINT: false, handleSIGTERM: false };
  return chromium.launch({ executablePath: await findChromium(), args: chromiumArgs, ...signals });
}

/** Each page has a context of its own, so its cache is cold. */
export async function withPage<T>(browser: Browser, use: (page: Page) => Promise<T>): Promise<T> {
  const page = await browser.newPage();
  try {
    return await use(page);
  } finally {
    await page.close();
  }
}

export async function openLive(page: Page, url: string): Promise<void> {
  await page.goto(url);
  await page.locator('[data-connection=live]').waitFor({ state: 'attached' });
}

/** From the start of the navigation to the first frame that shows the text, by the page's own clock. */
export async function timeToText(page: Page, url: string, text: string): Promise<number> {
  await page.addInitScript(`(function look() {
    if (document.body?.innerText.includes(${JSON.stringify(text)})) window.shownAfterMs = performance.now();
    else requestAnimationFrame(look);
  })()`);
  await page.goto(url, { waitUntil: 'commit' });
  const shown = await page.waitForFunction(() => Reflect.get(window, 'shownAfterMs'), null, { polling: 100 });
  return shown.jsonValue();
}
