import { once } from 'node:events';
import { statSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { DAY, HOUR, iso, MINUTE } from '@/lib/format/time';
import { atMoment, pageUrl } from '@/lib/links/urls';
import type { Sandbox } from '../../lab/host/sandbox';
import { launchBrowser, timeToText, withPage } from '../browser';
import { Dashboard } from '../dashboard';
import { bytes, race, time, times } from '../figures';
import type { Options } from '../options';
import type { Report } from '../report';
import { keepATenthOfOutages } from './database';
import type { Generated } from './generate';

function writeKubeconfig(file: string, cluster: string, port: number): string {
  const config = {
    apiVersion: 'v1',
    kind: 'Config',
    clusters: [{ name: cluster, cluster: { server: `http://127.0.0.1:${port}`, 'insecure-skip-tls-verify': true } }],
    users: [{ name: cluster, user: {} }],
    contexts: [{ name: cluster, context: { cluster, user: cluster } }],
    'current-context': cluster,
  };
  writeFileSync(file, stringify(config));
  return file;
}

/** The generated deployments exist in no cluster, so the API server is down: the live page shows what is remembered. */
export async function frozenPage(
  sandbox: Sandbox,
  dataDir: string,
  { life, outageAt, days }: Generated,
  options: Options,
  report: Report,
): Promise<void> {
  const { ref } = life.world;
  const apiServer = createServer((_, response) => response.writeHead(503).end());
  await once(apiServer.listen(0, '127.0.0.1'), 'listening');
  const { port } = apiServer.address() as AddressInfo;
  const kubeconfig = writeKubeconfig(join(sandbox.dir, 'kubeconfig'), ref.cluster, port);
  const browser = await launchBrowser();
  try {
    const start = (): Promise<Dashboard> =>
      Dashboard.start(sandbox, options.nodeFlag, ['--kubeconfig', kubeconfig, '--data-dir', dataDir]);
    let dashboard = await start();
    const open = (path: string, text = ref.name): Promise<number> =>
      withPage(browser, (page) => timeToText(page, dashboard.url + path, text));
    const startMs = Date.now() - dashboard.startedAt;
    const history = `${bytes(statSync(join(dataDir, 'history.db')).size)} of history for ${options.size} deployments`;
    // Every copy has the outage at once, so that fleet also carries findings, of which the live one has none.
    for (const [name, live, text, at] of [
      ['deployment page', pageUrl.deployment(ref), 'payments', outageAt],
      ['fleet page', pageUrl.fleet(), ref.name, outageAt],
      ['fleet page with no outage', pageUrl.fleet(), ref.name, outageAt - 10 * MINUTE],
    ] as const) {
      const frozen = atMoment(live, iso(at));
      for (const path of [live, frozen]) await dashboard.text(path);
      const [frozenMs, liveMs] = await race(
        5,
        () => open(frozen, text),
        () => open(live, text),
      );
      report.add({
        what: `A frozen ${name}, over ${history}`,
        figure: `${time(frozenMs)}; live ${time(liveMs)}; ${times(frozenMs / liveMs)} as long (ready after ${time(startMs)}, in ${bytes(dashboard.usage().residentBytes)})`,
        target: 'at most twice as long',
        met: frozenMs <= 2 * liveMs,
      });
    }
    async function timeActivity(name: string, chosen: Generated['days']): Promise<void> {
      const left = [...chosen];
      const openDay = (): Promise<number> => {
        const day = left.shift();
        if (!day) throw new Error('The history has too few such days');
        return open(pageUrl.activity({ from: iso(day.at - HOUR), to: iso(day.at - HOUR + DAY) }));
      };
      const [activityMs, liveMs] = await race(5, openDay, () => open(pageUrl.fleet()));
      report.add({
        what: `The activity of a day on which every deployment rolls out and ${name}, over ${history}`,
        figure: `${time(activityMs)}; the live fleet page ${time(liveMs)}; ${times(activityMs / liveMs)} as long (in ${bytes(dashboard.usage().residentBytes)})`,
        target: 'at most twice as long',
        met: activityMs <= 2 * liveMs,
      });
    }
    const calm = days.filter(({ hasOutage }) => !hasOutage).reverse();
    const stormy = days.filter(({ hasOutage }) => hasOutage);
    await timeActivity('none has an outage, not asked for before', calm);
    await timeActivity('has an outage, not asked for before', stormy);
    await timeActivity(
      'has an outage, asked for again',
      stormy.flatMap(() => stormy.slice(-1)),
    );
    await dashboard.stop();

    await keepATenthOfOutages(dataDir);
    dashboard = await start();
    await timeActivity('a tenth have an outage, not asked for before', stormy);
    await dashboard.stop();
  } finally {
    apiServer.close();
    await browser.close();
  }
}
