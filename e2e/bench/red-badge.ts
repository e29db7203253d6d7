// How long a dead current version takes to turn red in the browser, with Temporal's and Rollcall's own timings.
import { cpus, loadavg, totalmem } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Browser, chromium } from '@playwright/test';
import { chromiumArgs, findChromium } from '../../scripts/chromium.js';
import { type Dashboard, type Lab, startDashboard, startLab, waitFor } from '../lab/index';
import { listedPollers, pagePath } from '../support/api';
import { recordPage } from '../support/witness';

const RUNS = 5;
const TARGET_MS = 5000;

interface Result {
  redAfterMs: number;
  stillListed: boolean;
  otherStayedGreen: boolean;
}

async function measure(lab: Lab, dashboard: Dashboard, browser: Browser, run: number): Promise<Result> {
  // A new deployment each time, because earlier exits would make a pod count as failing sooner.
  const app = await lab.createDeployment({ namespace: 'bench', name: `run-${run}` });
  const old = await app.release('1');
  await app.startWorkflow({ build: old });
  const build = await app.release('2');
  const [pod] = app.workers(build).podNames();
  const page = await browser.newPage();
  await page.goto(dashboard.url + pagePath(app));
  const badges = (id: string): string => `[data-connection=live] [data-queue][data-build="${id}"]`;
  const green = page.locator(`:is(${badges(old)}, ${badges(build)})[data-health=healthy]`);
  await waitFor('four green badges', async () => (await green.count()) === 4);
  const red = await recordPage(page, `${badges(build)}[data-health=critical]`);
  const otherNotGreen = await recordPage(page, `${badges(old)}:not([data-health=healthy])`);
  // Past the rollout's own readings, and at another point of the 15 s poll interval in each run.
  await sleep(5000 + run * 3000);

  const killedAt = Date.now();
  app.workers(build).crashLoop();
  const { at } = await waitFor('a red badge', async () => (await red())[0], 180_000);
  const stillListed = (await listedPollers(lab, app.name)).includes(`1@${pod}`);
  const otherStayedGreen = (await otherNotGreen()).length === 0;
  await page.close();
  await app.scale(old, 0);
  return { redAfterMs: at - killedAt, stillListed, otherStayedGreen };
}

const lab = await startLab({ temporal: { stock: true } });
const browser = await chromium.launch({ executablePath: await findChromium(), args: chromiumArgs });
try {
  const dashboard = await startDashboard(lab, { fast: false });
  const results: Result[] = [];
  for (let run = 0; run < RUNS; run++) results.push(await measure(lab, dashboard, browser, run));
  console.table(results);
  const machine = `${cpus().length} × ${cpus()[0]?.model}, ${Math.round(totalmem() / 2 ** 30)} GB`;
  console.log(`${machine}, load ${loadavg()[0]?.toFixed(1)}, Node ${process.version}, Chromium ${browser.version()}`);
  const met = results.every((each) => each.redAfterMs <= TARGET_MS && each.stillListed && each.otherStayedGreen);
  console.log(`Red within ${TARGET_MS / 1000} s while Temporal still lists the poller: ${met ? 'met' : 'MISSED'}`);
  process.exitCode = met ? 0 : 1;
} finally {
  await browser.close();
  await lab.stop();
}
