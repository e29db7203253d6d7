import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { chromiumArgs, ensureChromium, findChromium } from './chromium.js';
import { fail, root } from './project.js';

const outage = '/d/demo/checkout/checkout-abandon';
const backlog = '42 tasks waiting';
const desk = /** @type {const} */ ({ width: 1280, colorScheme: 'light' });
const phone = /** @type {const} */ ({ width: 390, height: 844, colorScheme: 'dark' });
const shots = [
  { file: 'screenshot.png', path: '/d/demo/payments/charges', shows: 'column total_cents', ...desk, height: 1120 },
  { file: 'fleet.png', path: '/', shows: 'on record', ...desk, height: 1060 },
  { file: 'activity.png', path: '/activity', shows: 'still open', ...desk, height: 858 },
  { file: 'version-phone.png', path: `${outage}/v/0.13.2-f678`, shows: backlog, ...phone },
  { file: 'platform.png', path: '/platform', shows: 'Connections to Temporal', ...desk, height: 800 },
];

await import('./build.js');
const advice = await ensureChromium();
if (advice) fail(advice);

const server = spawn(process.execPath, [join(root, 'dist', 'rollcall.js'), '--demo', '--port', '0'], {
  stdio: ['ignore', 'pipe', 'inherit'],
});
process.on('exit', () => server.kill());

/** @returns {Promise<string>} */
async function address() {
  for await (const line of createInterface(server.stdout)) {
    const url = /ready at (\S+)/.exec(line)?.[1];
    if (url) return url;
  }
  return fail('The demo did not start.');
}

const { chromium } = await import('@playwright/test');
const url = await address();
server.stdout.resume();
const browser = await chromium.launch({ executablePath: await findChromium(), args: chromiumArgs });
for (const { file, path, shows, width, height, colorScheme } of shots) {
  const page = await browser.newPage({ viewport: { width, height }, colorScheme });
  await page.goto(url + path);
  await page.locator('[data-connection=live]').waitFor();
  await page.getByText(shows).first().waitFor({ timeout: 60_000 });
  for (const chart of await page.locator('[data-chart=comparison]').all())
    await chart.locator('.recharts-surface').first().waitFor();
  await page.evaluate(() => document.fonts.ready.then(() => undefined));
  await page.screenshot({ path: join(root, 'docs', file) });
  await page.close();
}
await browser.close();
server.kill();
await once(server, 'exit');
