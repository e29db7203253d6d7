import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import type { Page } from '@playwright/test';
import { pageUrl } from '@/lib/links/urls';
import { refKey } from '@/lib/observation/ref';
import type { Row } from '@/lib/views';
import { waitFor } from '../../lab/host/wait';
import { recordPage } from '../../support/stream-recorder';
import type { Bench } from '../bench';
import { openLive, withPage } from '../browser';
import { bytes, median, percentile, time, worst } from '../figures';
import type { Member } from '../fleet/member';
import { openViewer } from '../viewer';

const CHANGES = 20;

/** Each change names a new target build in the resource's status, and counts until the page shows that name. */
async function measure(page: Page, selector: string, member: Member, series: number): Promise<number[]> {
  const sightings = await recordPage(page, selector);
  const delays: number[] = [];
  for (let run = 0; run < CHANGES; run++) {
    const build = `${series}.${run + 10}.0-c4d5`;
    const changedAt = Date.now();
    await member.writeStatus(build);
    const shown = async (): Promise<number | undefined> =>
      (await sightings()).find(({ text }) => text.includes(build))?.at;
    delays.push((await waitFor(`${build} on the page`, shown, { timeoutMs: 15_000 })) - changedAt);
    // Out of step with the monitor's passes.
    await sleep((run * 37) % 200);
  }
  await member.writeStatus(member.current.buildId);
  return delays;
}

export async function change({ browser, dashboard, fleet, report }: Bench): Promise<void> {
  const member = fleet.take();
  const key = refKey(member.ref);
  const pages = [
    { name: 'fleet page with every row', path: '/?rows=all', selector: `[data-deployment="${key}"]` },
    { name: 'deployment page', path: pageUrl.deployment(member.ref), selector: 'main' },
  ];
  const viewer = await openViewer(dashboard, { overview: 'rows=all' });
  for (const [index, { name, path, selector }] of pages.entries()) {
    const delays = await withPage(browser, async (page) => {
      await openLive(page, dashboard.url + path);
      return measure(page, selector, member, index + 2);
    });
    const p95 = percentile(delays, 0.95);
    report.add({
      what: `A Kubernetes change, to the open ${name}, at ${fleet.size}`,
      figure: `p95 ${time(p95)}, median ${time(median(delays))} of ${CHANGES}`,
      target: 'p95 at most 1 s',
      met: p95 <= 1000,
    });
  }
  viewer.close();
  const [whole, ...again] = viewer.heard.filter(({ type }) => type === 'overview');
  const patches = viewer.heard.flatMap((event) => (event.type === 'overview-patch' ? event : []));
  const rows = patches.flatMap(({ data }) => (data.rows ?? []) as (Row | number)[]);
  // The others have traffic, so some of their rows do change.
  const known = new Map(
    whole?.type === 'overview' && whole.data.kind !== 'wall' ? whole.data.rows.map((row) => [refKey(row), row]) : [],
  );
  let [others, unchanged] = [0, 0];
  for (const row of rows.filter((each) => typeof each !== 'number')) {
    if (isDeepStrictEqual(known.get(refKey(row)), row)) unchanged++;
    else if (refKey(row) !== key) others++;
    known.set(refKey(row), row);
  }
  const largest = worst(patches.map((each) => each.bytes));
  report.add({
    what: `What ${CHANGES * pages.length} changes to one deployment send to the fleet page`,
    figure: `${patches.length} patches of at most ${bytes(largest)}, with ${others} rows of others that changed and ${unchanged} that did not; the whole page (${bytes(whole?.bytes ?? 0)}) ${again.length} times`,
    target: 'only the rows that changed',
    met: again.length === 0 && unchanged === 0,
  });
}
