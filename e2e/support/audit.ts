import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { test as base, expect, type Page } from '@playwright/test';

declare const axe: typeof import('axe-core');

const axeSource = readFileSync(createRequire(import.meta.url).resolve('axe-core/axe.min.js'), 'utf8');

const RAW =
  /undefined|NaN|\bnull\b|\[object|Invalid Date|no-pollers|gate-failed|api-key|not-found|_(STATUS|STATE|TYPE)_/;

/** With the console's errors and warnings. A test takes out those that it expects, and fails on any that are left. */
export const test = base.extend<{ errors: string[] }>({
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern
  errors: ({}, use) => use([]),
  page: async ({ page, errors }, use) => {
    page.on('console', (message) => ['error', 'warning'].includes(message.type()) && errors.push(message.text()));
    page.on('pageerror', (error) => errors.push(error.message));
    await use(page);
    expect(errors, 'console errors').toEqual([]);
  },
});

export async function expectToFit(page: Page, width: number): Promise<void> {
  await page.setViewportSize({ width, height: 800 });
  await expect.poll(() => page.evaluate(() => document.documentElement.scrollWidth), page.url()).toBe(width);
}

async function wording(page: Page): Promise<string> {
  const labels = await page
    .locator('[title], [aria-label]')
    .evaluateAll((all: HTMLElement[]) => all.flatMap((each) => [each.title, each.ariaLabel]));
  return [await page.title(), await page.locator('body').innerText(), ...labels].join('\n');
}

/** Not Playwright's wrapper, which loads axe twice for each run and carries every result out of the page. */
function violations(page: Page): Promise<string[]> {
  return page.evaluate(async () => {
    // A colour that is still fading to the other theme's has neither's contrast.
    for (const each of document.getAnimations()) if (each instanceof CSSTransition) each.finish();
    const found = await axe.run({ resultTypes: ['violations'], selectors: false });
    return found.violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
  });
}

function clippedChips(page: Page): Promise<string[]> {
  return page
    .locator('.chip > span')
    .evaluateAll((all) => all.flatMap((each) => (each.scrollWidth > each.clientWidth ? (each.textContent ?? '') : [])));
}

/**
 * Checks the page as it stands: plain words, health never by colour alone, no clipped badge, no sideways scrolling, and
 * nothing for any rule of axe, light on a laptop and dark on a phone.
 */
export async function audit(page: Page, name: string, says: RegExp): Promise<void> {
  // axe does not check the contrast of what is disabled.
  await expect(page.locator('[data-hydrated=false]')).toHaveCount(0);
  await expect(page.locator('[data-loading], [data-chart] [class*=animate-pulse]')).toHaveCount(0);
  await expectToFit(page, 1280);
  await expect.poll(() => wording(page), name).toMatch(says);
  expect.soft(await wording(page), name).not.toMatch(RAW);
  await expect.soft(page.locator('[data-health]:empty, .chip:not(:has(svg)), .chip > span:empty'), name).toHaveCount(0);
  if (await page.evaluate(() => !('axe' in window))) await page.evaluate(`${axeSource};0`);
  expect.soft(await violations(page), `${name}, light`).toEqual([]);

  await page.emulateMedia({ colorScheme: 'dark' });
  await expectToFit(page, 360);
  expect.soft(await clippedChips(page), `${name}, clipped on a phone`).toEqual([]);
  expect.soft(await violations(page), `${name}, dark`).toEqual([]);
  await page.emulateMedia({ colorScheme: 'light' });
  await page.setViewportSize({ width: 1280, height: 800 });
}
