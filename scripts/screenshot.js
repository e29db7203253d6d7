import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { chromiumArgs, ensureChromium, findChromium } from './chromium.js';
import { fail, root } from './project.js';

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
const page = await browser.newPage({ viewport: { width: 1280, height: 1040 } });
await page.goto(`${url}/d/demo/checkout/checkout-abandon`);
await page.getByText('42 tasks waiting').first().waitFor({ timeout: 60_000 });
await page.screenshot({ path: join(root, 'docs', 'screenshot.png') });
await browser.close();
server.kill();
await once(server, 'exit');
