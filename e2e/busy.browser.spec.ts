import { expect, type Route } from '@playwright/test';
import { pino } from 'pino';
import { limits } from '@/lib/api/limits';
import { wholeScope } from '@/lib/api/scope';
import { type HttpServer, listen } from '@/server/http/server';
import { audit, test } from './support/audit';
import { DemoServers, demoRecording } from './support/demo-server';

const orders = '/d/demo/order/order-fulfillment';

const servers = new DemoServers();
let base: string;
/** With no room in its queues. */
let full: HttpServer;

async function refuse(route: Route) {
  await route.fulfill({ response: await route.fetch({ url: route.request().url().replace(base, full.url) }) });
}

test.beforeAll(async () => {
  const site = { host: '127.0.0.1', port: 0, publicUrl: null, basePath: '', auth: { mode: 'none' } } as const;
  full = await listen(site, async () => wholeScope(), pino({ enabled: false }), { ...limits, queued: 0 });
  full.serve({ close: async () => {} }, {});
  base = (await servers.replay(demoRecording)).url;
});

test.afterAll(() => Promise.all([servers.stop(), full.close()]));

test('a page whose navigation, charts and stream are refused comes whole by itself', async ({ page, errors }) => {
  await page.goto(base);
  await expect(page.locator('[data-connection=live]')).toBeVisible();
  let isBusy = true;
  await page.route(`${base}${orders}*`, (route) => (isBusy ? refuse(route) : route.continue()));
  // More often than a query tries after any other failure.
  await page.route('**/samples?*', refuse, { times: 2 });
  await page.route('**/stream?deployment=*', refuse, { times: 1 });

  await page.locator(`a[href="${orders}"]`).first().click();
  await expect(page.getByRole('heading', { name: 'Rollcall is busy' })).toBeVisible();
  await expect(page).toHaveURL(base + orders);
  isBusy = false;

  await expect(page.locator('.recharts-wrapper').first()).toBeVisible({ timeout: 30_000 });
  await expect(page.locator('[data-connection=live]')).toBeVisible();
  expect(errors.splice(0).filter((error) => !error.includes('503'))).toEqual([]);
});

test('the notice is fit to be seen', async ({ page, errors }) => {
  // It would reload in the middle of the audit.
  await page.route(`${full.url}/`, async (route) => {
    const response = await route.fetch();
    const { refresh: _, ...headers } = response.headers();
    await route.fulfill({ response, headers });
  });
  await page.goto(full.url);
  await audit(page, 'busy', /still watching your workers/);
  expect(errors.splice(0)).toEqual([expect.stringContaining('503')]);
});
