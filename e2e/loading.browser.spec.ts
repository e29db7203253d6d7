import { expect, test } from '@playwright/test';
import { DemoServers, demoRecording } from './support/demo-server';

const orders = '/d/demo/order/order-fulfillment';

const servers = new DemoServers();
let base: string;

test.beforeAll(async () => {
  base = (await servers.replay(demoRecording)).url;
});

test.afterAll(() => servers.stop());

test('until its scripts arrive, a page has working links and no control that would ignore a press', async ({
  page,
}) => {
  await page.route('**/_next/static/**/*.js', (route) => route.fulfill({ contentType: 'text/javascript', body: '' }));
  const { now } = await (await fetch(`${base}/api/v1/status`)).json();
  const controls = page.locator('button, input, select');
  for (const path of [orders, `${orders}?at=${Date.parse(now)}`, '/activity', '/platform', '/']) {
    expect((await page.goto(base + path)).status(), path).toBe(200);
    await expect(controls, path).not.toHaveCount(0);
    await expect(controls.and(page.locator(':enabled')), path).toHaveCount(0);
  }
  await page.locator(`a[href="${orders}"]`).first().click();
  await expect(page).toHaveURL(base + orders);
});

test('the rules can be searched without scripts', async ({ browser }) => {
  const page = await browser.newPage({ javaScriptEnabled: false });
  await page.goto(`${base}/rules`);
  await page.getByLabel('Search the rules').fill('zzz');
  await page.getByRole('button', { name: 'Search' }).click();
  await expect(page.getByRole('main')).toContainText('No rule matches “zzz”');
  await page.close();
});

test('a press counts from the instant that its button is enabled', async ({ page }) => {
  await page.addInitScript(() => {
    new MutationObserver((_, observer) => {
      const button = [...document.querySelectorAll('button:enabled')].find((each) => each.textContent === 'Table');
      if (!button) return;
      observer.disconnect();
      button.click();
    }).observe(document, { subtree: true, childList: true, attributes: true });
  });
  await page.goto(base + orders);
  await expect(page.getByRole('button', { name: 'Table', exact: true })).toHaveAttribute('aria-pressed', 'true');
  await expect(page).toHaveURL(`${base}${orders}?view=table`);
});
