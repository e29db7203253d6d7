import { gzipSync } from 'node:zlib';
import type { Page, Response } from '@playwright/test';
import { pageUrl } from '@/lib/links/urls';
import type { Bench } from '../bench';
import { timeToText, withPage } from '../browser';
import { bytes, race, sum, time, times } from '../figures';

interface Script {
  file: string;
  isCharts: boolean;
  gzipped: number;
}

/** Those that the page asks for until `load` ends, gzipped here so that both servers are weighed alike. */
async function scriptsOf(page: Page, load: () => Promise<unknown>): Promise<Script[]> {
  const responses: Response[] = [];
  page.on('response', (response) => responses.push(response));
  await load();
  const scripts = new Map(responses.map((response) => [new URL(response.url()).pathname, response]));
  return Promise.all(
    [...scripts]
      .filter(([path]) => path.endsWith('.js'))
      .map(async ([file, response]) => {
        const body = await response.body();
        return { file, isCharts: body.includes('recharts-wrapper'), gzipped: gzipSync(body).length };
      }),
  );
}

function weight(scripts: Script[]): number {
  return sum(scripts.map(({ gzipped }) => gzipped));
}

export async function deploymentPage({ browser, dashboard, servers, fleet, report }: Bench): Promise<void> {
  const { ref, app, deploymentName, current } = fleet.take();
  const ourUrl = dashboard.url + pageUrl.deployment(ref);
  const theirUrl = `${servers.temporal.uiUrl}/namespaces/${app.temporalNamespace}/workers/deployments/${encodeURIComponent(deploymentName)}`;
  const open = (url: string): Promise<number> => withPage(browser, (page) => timeToText(page, url, current.buildId));
  const [ours, theirs] = await race(
    5,
    () => open(ourUrl),
    () => open(theirUrl),
  );
  report.add({
    what: 'The deployment page, cold cache, to content',
    figure: `${time(ours)}; Temporal's UI ${time(theirs)}; ${times(theirs / ours)} sooner`,
    target: 'at least 5 times sooner',
    met: theirs / ours >= 5,
  });

  const html = await dashboard.text(pageUrl.deployment(ref));
  const all = await withPage(browser, (page) =>
    scriptsOf(page, async () => {
      await page.goto(ourUrl);
      await page.locator('[data-connection=live]').waitFor({ state: 'attached' });
      await page.waitForTimeout(1500);
    }),
  );
  const first = weight(all.filter(({ file, isCharts }) => html.includes(file) && !isCharts));
  const peer = await withPage(browser, (page) => scriptsOf(page, () => timeToText(page, theirUrl, current.buildId)));
  report.add({
    what: "The deployment page's gzipped script, before charts",
    figure: `${bytes(first)} (${bytes(weight(all))} with all that loads later); Temporal's UI ${bytes(weight(peer))}`,
    target: 'at most 200 kB',
    met: first > 0 && first <= 200_000,
  });
}
