import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, type Locator, type Page } from '@playwright/test';
import { apiUrl, pageUrl } from '@/lib/links/urls';
import { audit, expectToFit, test } from './support/audit';
import { DemoServers } from './support/demo-server';
import {
  crowded,
  empty,
  legacyRef,
  partial,
  silent,
  unstarted,
  versionlessRef,
  veteran,
  wide,
} from './support/extremes';
import { ready } from './support/locators';
import { tapFleet } from './support/tap-fleet';
import { tapStream } from './support/tap-stream';

const recordings = { empty, partial, silent, unstarted, crowded };
const bases: Record<string, string> = {};
const orders = pageUrl.deployment(veteran.ref);
const oldVersion = pageUrl.version(veteran.ref, veteran.oldBuild);
const member = (index: number) => ({ cluster: 'prod', namespace: `team-${index % 25}`, name: `service-${index}` });
const [crashing, ramping, gated] = [0, 1, 2].map(member);

const servers = new DemoServers();

// Far from the server's zone and language, so that anything that depends on them fails to hydrate.
test.use({ timezoneId: 'Asia/Kathmandu', locale: 'de-DE' });

async function open(page: Page, path: string, recording = 'crowded') {
  await page.goto(bases[recording] + path);
  await expect(ready(page)).toBeVisible();
}

async function tabTo(page: Page, selector: string) {
  for (let presses = 0; presses < 40; presses++) {
    await page.keyboard.press('Tab');
    if (await page.locator(`${selector}:focus`).count()) return;
  }
  throw new Error(`Tab never reaches ${selector}`);
}

function exactShownBy(time: Locator) {
  return time.evaluate((element) => getComputedStyle(element, '::after').content);
}

async function ask(path: string) {
  return (await fetch(bases.crowded + path)).json();
}

// The small ones first, which start while the large one is simulated.
test.beforeAll(async () => {
  const starts = Object.entries(recordings).map(async ([name, record]) => {
    bases[name] = (await servers.replay(record().write(join(servers.home, `${name}.jsonl`)))).url;
  });
  await Promise.all(starts);
});

test.afterAll(() => servers.stop());

const pages = [
  ['one namespace of 500 deployments', 'crowded', '/?namespace=team-0', /2 of 20 deployments in team-0 need attention/],
  ['a fleet with long names', 'crowded', '/?q=settlement', /123,456 tasks waiting/],
  ['the wall', 'crowded', '/?view=wall', /of 500 deployments need attention.*staging: .*team-0/s],
  ['a month of activity', 'crowded', '/activity?last=30d', /Last 30 days.*other deployments.*Older entries/s],
  ['no activity', 'empty', '/activity', /No activity on record.*no history of this time/s],
  ['no deployment', 'empty', '/', /No WorkerDeployments yet.*Create one/s],
  ['a partial fleet', 'partial', '/', /A partial fleet: only namespace shop/],
  ['a silent cluster', 'silent', orders, /Cannot read Kubernetes.*Check that the cluster is reachable/s],
  ['40 queues with long names', 'crowded', pageUrl.deployment(wide.ref), /39 more queues.*123,?456 tasks waiting/s],
  ['a version with long names', 'crowded', pageUrl.version(wide.ref, wide.current), /Out of memory/],
  ['its report', 'crowded', pageUrl.report(wide.ref, wide.ramping), /In progress/],
  ['100 versions', 'crowded', orders, /Show 9\d older versions/],
  ['a failed gate', 'crowded', `${pageUrl.deployment(gated)}?view=table`, /ledger schema 41/],
  ['a week-old link', 'crowded', `${oldVersion}?at=${veteran.oldAt}`, /This is the past.*7 d before/s],
  [
    'a time when Rollcall was off',
    'crowded',
    `${orders}?at=2026-01-06T09:00:00Z`,
    /not watching.*Step to the previous/s,
  ],
  ['a pruned version', 'crowded', oldVersion, /Pruned 7 d ago.*1\.99\.0 is current.*5 Jan 08:59/s],
  ['the legacy kind', 'crowded', pageUrl.deployment(legacyRef), /staging is down.*TemporalWorkerDeployment/s],
  ['connections', 'crowded', `/platform?cluster=${wide.ref.cluster}`, /Expires in 5 d.*port-forward.*no API for/s],
  ['a controller that is down', 'crowded', '/platform', /controller of staging,.*CRD missing.*Upgrade plan/s],
  ['the rules', 'empty', pageUrl.rules(), /NoActivePollers/],
  ['a rule', 'empty', pageUrl.rule('NoActivePollers'), /No live worker/],
  ['no rule that matches', 'empty', pageUrl.rules('zzz'), /No rule matches.*Try fewer words/s],
  ['no deployment that matches', 'crowded', '/?q=zzz', /No deployment matches.*Clear the filters/s],
  ['a wrong address', 'crowded', `${orders}z`, /no record of.*Where to go.*prod\/shop\/orders/s],
  ['no such page', 'empty', '/nowhere', /Not found.*go to the fleet/s],
  ['a link from before history', 'crowded', `${orders}?at=1000000000`, /history begins.*Its first moment/s],
  ['a time that is none', 'empty', '/?at=soon', /Accepted forms.*Mend the address/s],
  ['a deployment that cannot be seen', 'silent', `${orders}z`, /does not mean it is gone/],
] as const;

/** The browser logs the status of each wrong address. */
const statuses = {
  'a wrong address': ['404'],
  'no such page': ['404'],
  'a link from before history': ['404'],
  'a time that is none': ['400'],
};

test.describe('plain words, nothing for axe in either theme, and no sideways scrolling', () => {
  for (const [name, recording, path, says] of pages) {
    test(name, async ({ page, errors }) => {
      await open(page, path, recording);
      const share = page.locator('button:text-is("Share")');
      if (await share.count()) await share.press('Enter');
      await audit(page, name, says);
      expect(errors.splice(0).map((error) => /status of (\d+)/.exec(error)?.[1] ?? error)).toEqual(
        statuses[name] ?? [],
      );
    });
  }
});

test('the longest pages fit a phone, a tablet and a wall screen', async ({ page }) => {
  for (const path of ['/', `${orders}?lanes=all`, `${pageUrl.deployment(wide.ref)}?view=table`]) {
    await page.setViewportSize({ width: 360, height: 800 });
    await open(page, path);
    for (const width of [360, 768, 2560]) await expectToFit(page, width);
  }
});

test('a panel with nothing to say takes a line, or no room', async ({ page }) => {
  const expectLines = async (...names: string[]) => {
    for (const name of names) {
      const panel = page.getByRole('region', { name, exact: true });
      const [title, text] = await Promise.all(['h2', 'p'].map((part) => panel.locator(part).boundingBox()));
      expect([text.y, text.height], name).toEqual([title.y, title.height]);
    }
  };
  await open(page, pageUrl.deployment(versionlessRef), 'unstarted');
  await expectLines('Versions', 'Task queues');
  await expect(page.getByRole('region', { name: 'Charts' })).toHaveCount(0);
  await open(page, pageUrl.version(veteran.ref, 'v1'), 'unstarted');
  await expectLines('Task queues and pollers', 'Pods');
  await audit(page, 'a version that has not started', /No task queue is known yet.*It is scaled to zero/s);
  await open(page, '/platform', 'empty');
  await expectLines('Connections to Temporal');
});

test.describe('on a phone', () => {
  test.use({ viewport: { width: 360, height: 740 }, hasTouch: true, isMobile: true });

  test('the first screen has the queue, impact, cause and next command, and a tap gives the exact time', async ({
    page,
  }) => {
    const card = page.locator('[data-rule=NoActivePollers]');
    for (const path of [pageUrl.version(crashing, 'v1'), pageUrl.deployment(crashing)]) {
      await open(page, path);
      for (const part of ['h2', '[data-impact]', '[data-cause]', 'ol code.block']) {
        await expect(card.locator(part)).toBeInViewport({ ratio: 1 });
      }
      // Another cluster's controller is no concern of this page.
      await expect(page.locator('[data-banner=controller]')).toHaveCount(0);
    }
    const age = card.locator('time').nth(1);
    await age.tap();
    // The hover that a tap leaves behind does not last.
    await page.mouse.move(0, 0);
    await expect.poll(() => exactShownBy(age)).toBe('"2026-01-12 08:59:59 UTC"');
  });
});

test('"and more" leads to the queues and Connections that it counts', async ({ page }) => {
  await open(page, '/?q=settlement');
  await page.getByRole('link', { name: /^and \d+ more$/ }).click();
  const queues = page.getByRole('region', { name: 'Task queues by version' }).locator('tbody th code');
  await expect.poll(async () => new Set(await queues.allTextContents())).toEqual(new Set(wide.queues));

  await open(page, pageUrl.platform(wide.ref.cluster));
  const connections = page.getByRole('definition').filter({ hasText: 'and 2 more' });
  await connections.getByText('List them all').click();
  await expect(connections.locator('code')).toBeVisible();
  await expect(connections.locator('code')).toContainText(/get connections\.temporal\.io.*tmprl\.cloud:7233/);
});

test('a third version, which a phone has no room for, is announced', async ({ page }) => {
  const send = await tapStream(page);
  const view = await ask(apiUrl.deployment(ramping));
  await page.setViewportSize({ width: 360, height: 740 });
  await open(page, pageUrl.deployment(ramping));
  const hint = page.getByText('Scroll sideways');
  await expect(hint).toHaveCount(0);
  const third = { ...view.versions[0], buildId: 'v3', phase: 'pending' };
  await send('deployment', { ...view, versions: [third, ...view.versions] });
  await expect(hint).toHaveText('Scroll sideways to see all 3 versions.');
  await expect(hint).toBeVisible();
});

test('a new build is not said to lack a queue while its workers register', async ({ page }) => {
  const send = await tapStream(page);
  const view = await ask(apiUrl.deployment(ramping));
  await open(page, pageUrl.deployment(ramping));
  const current = view.versions.find(({ phase }) => phase === 'current');
  const [queue] = current.taskQueues;
  const grid = page.getByRole('region', { name: 'Task queues by version' });
  for (const [taskQueues, says] of [
    [[], ['Not registered yet', 'Not registered yet']],
    [[queue], ['Not one of its queues']],
    [[{ ...queue, state: 'starting' }], ['Not registered yet']],
  ] as const) {
    await send('deployment', {
      ...view,
      versions: [{ ...current, buildId: 'v3', phase: 'pending', taskQueues }, current],
    });
    await expect(grid.getByText(/^Not (registered|one of)/)).toHaveText([...says]);
  }
});

test('two builds with equal figures can be told apart in a chart', async ({ page }) => {
  await open(page, pageUrl.deployment(wide.ref));
  const lines = page.locator('[data-chart=livePollers] .recharts-line-curve');
  await expect(lines).toHaveCount(2);
  const [below, above] = await lines.evaluateAll((all) =>
    all.map((line) => {
      const { stroke, strokeWidth, strokeDasharray } = getComputedStyle(line);
      return { stroke, width: Number.parseFloat(strokeWidth), strokeDasharray };
    }),
  );
  expect(below.width).toBeGreaterThanOrEqual(above.width + 2);
  expect(above.stroke).not.toBe(below.stroke);
  expect(above.strokeDasharray).not.toBe(below.strokeDasharray);
});

test('what is not measured shows as neither zero nor healthy', async ({ page }) => {
  await open(page, orders, 'silent');
  const queues = page.getByRole('region', { name: 'Task queues by version' });
  await expect(queues.locator('[data-state]')).toHaveText(['Unknown', 'Unknown']);
  await expect(queues).not.toContainText(/no backlog|\b0\b/);
  await expect(page.locator('[data-health=healthy]')).toHaveCount(0);
});

test('/ and Ctrl-K find deployments, builds, queues and pods', async ({ page }) => {
  await open(page, '/rules');
  const search = page.getByRole('combobox', { name: /^Search/ });
  for (const [key, text, kind, path] of [
    ['/', 'service-496', 'Deployment', pageUrl.deployment(member(496))],
    ['Control+k', '1.42.0', 'Build', pageUrl.version(veteran.ref, '1.42.0')],
    ['/', 'ledger-33', 'Queue', pageUrl.deployment(wide.ref)],
    ['Control+k', 'service-61-v2-1', 'Pod', pageUrl.version(member(61), 'v2')],
  ]) {
    await page.keyboard.press(key);
    await expect(search).toBeFocused();
    await page.keyboard.insertText(text);
    await expect(page.getByRole('listbox').getByRole('option', { selected: true })).toHaveText(
      new RegExp(`^${text}.*${kind}$`),
    );
    await page.keyboard.press('Enter');
    await expect(page).toHaveURL(bases.crowded + path);
    await expect(page.locator('[data-connection=live]')).toBeVisible();
  }
  const share = page.getByRole('button', { name: 'Share' });
  await share.press('/');
  await page.keyboard.insertText('ledger');
  await audit(page, 'the search', /ledger-10.*Filter the fleet/s);
  await page.keyboard.press('Escape');
  await expect(share).toBeFocused();
});

test('the keyboard alone reaches the timeline and its table, and Back and reload keep the view', async ({ page }) => {
  await open(page, orders);
  await tabTo(page, 'button:text-is("Skip to the content")');
  await page.keyboard.press('Enter');
  await tabTo(page, 'button:text-is("Table")');
  await page.keyboard.press('Enter');
  const newest = page.locator('[data-kind]').first();
  await expect(newest).toBeVisible();
  await page.reload();
  await expect(newest).toBeVisible();
  await expect(page.locator('[data-connection=live]')).toBeVisible();
  await page.goBack();
  await expect(page.locator('[data-lane="1.99.0"]')).toBeVisible();
  await tabTo(page, '[data-lane] [data-phase=current]');
  await page.keyboard.press('Enter');
  await expect(page.locator('[data-banner=past]')).toContainText('1.99.0 becomes current');
});

test('the fleet leads past its cards, and keeps its filters through a visit, Back and reload', async ({ page }) => {
  await open(page, '/');
  const rows = page.locator('[data-deployment] th a');
  await expect(rows.first()).not.toBeInViewport();
  await page.getByRole('button', { name: /^Skip \d+ problems/ }).press('Enter');
  await expect(rows.first()).toBeInViewport();
  await page.keyboard.press('Tab');
  await expect(rows.first()).toBeFocused();

  await page.keyboard.press('/');
  await page.keyboard.insertText('service-12');
  await page.getByRole('option', { name: /^Filter the fleet/ }).click();
  await expect(page).toHaveURL(/q=service-12/);
  await page.getByRole('button', { name: /^Rolling out/ }).click();
  await expect(rows).toHaveText(['service-122', 'service-121']);
  await rows.first().click();
  await expect(page.getByRole('heading', { level: 1 })).toHaveText('service-122');
  await page.goBack();
  await expect(rows).toHaveText(['service-122', 'service-121']);
  await page.reload();
  await expect(rows).toHaveText(['service-122', 'service-121']);
});

test('an unfolded list and the place in it outlast a visit, Back and reload', async ({ page }) => {
  await open(page, orders);
  await page.getByRole('button', { name: /^Show all \d+ rollouts/ }).click();
  const report = page.getByRole('link', { name: 'Report of 1.40.0' });
  await report.click();
  await expect(page.getByRole('heading', { level: 1 })).toHaveText('Rollout of 1.40.0');
  await page.goBack();
  await expect(report).toBeInViewport();
  await page.reload();
  await expect(report).toBeInViewport();
  await page.getByRole('button', { name: 'Show fewer rollouts' }).click();
  await page.reload();
  await expect(page.locator('[data-connection=live]')).toBeVisible();
  await expect(report).toHaveCount(0);
});

test('with several clusters, a card in the fleet names its own', async ({ page }) => {
  await open(page, '/?q=service-120');
  await expect(page.locator('article[data-rule=NoActivePollers]')).toContainText('prod/team-20/service-120');
});

test('a report follows the switch of time zones, unless its link names one', async ({ page }) => {
  const report = pageUrl.report(veteran.ref, veteran.oldBuild);
  const column = page.getByRole('columnheader', { name: /^Time/ }).first();
  await open(page, report);
  await page.getByRole('button', { name: 'UTC' }).click();
  await expect(column).toHaveText(/Asia\/Kath?mandu/);
  await open(page, report);
  await expect(column).toHaveText(/Asia\/Kath?mandu/);
  await page.getByLabel('Time zone').selectOption('UTC');
  await expect(column).toHaveText('Time (UTC)');
  await open(page, `${report}?tz=Asia/Bangkok`);
  await expect(column).toHaveText('Time (Asia/Bangkok)');
  await page.getByRole('button', { name: 'Local' }).click();
  await expect(column).toHaveText('Time (UTC)');
});

test('times are exact on demand, and the choice of local time outlasts a reload', async ({ page, errors }) => {
  await open(page, pageUrl.version(crashing, 'v1'));
  const age = page.locator('[data-rule=NoActivePollers] time').nth(1);
  await expect(age).toHaveText('1 s');
  await expect(age).toHaveAttribute('title', '2026-01-12 08:59:59 UTC');
  await tabTo(page, 'button:has-text("Let Tab stop at times")');
  await page.keyboard.press('Enter');
  await tabTo(page, '[data-rule=NoActivePollers] time');
  expect(await exactShownBy(age)).toBe('none');
  await page.keyboard.press('Tab');
  expect(await exactShownBy(age)).toBe('"2026-01-12 08:59:59 UTC"');
  await page.getByRole('button', { name: 'UTC' }).click();
  await page.reload();
  await expect(age).toHaveAttribute('title', '2026-01-12 14:44:59 local time');
  await open(page, `${oldVersion}?at=${veteran.oldAt}`);
  await expect(page.locator('[data-banner=past] time')).toHaveText('2026-01-05 14:45:14 local time');
  await expect(page.locator('[data-banner=recording]')).toContainText('2026-01-12 14:45:00 local time');
  await open(page, `${orders}?at=1000000000`);
  await expect(page.locator('main')).toContainText('at 2001-09-09 07:31:40 local time');
  await expect(page.locator('main')).not.toContainText('UTC');
  expect(errors.splice(0)).toEqual([expect.stringContaining('status of 404')]);
});

test('a filtered fleet warns of a dead controller once one of its deployments comes into view', async ({ page }) => {
  const { deployments, put } = await tapFleet(page, bases.crowded);
  const banner = page.locator('[data-banner=controller]');
  await open(page, '/?namespace=team-1');
  await expect(banner).toHaveCount(0);
  const newcomer = { ...deployments.find(({ cluster }) => cluster === legacyRef.cluster), namespace: 'team-1' };
  put(newcomer);
  await expect(banner).toHaveCount(1);
});

test('a change in the fleet draws one row, and moves neither the rows being read nor the focus', async ({ page }) => {
  const { deployments, put } = await tapFleet(page, bases.crowded);
  await open(page, '/?problems=all');
  const rows = page.locator('[data-deployment]');
  const reading = rows.nth(50);
  await reading.evaluate((row) => row.scrollIntoView());
  await reading.getByRole('link').first().focus();
  const place = async () => (await reading.boundingBox()).y;
  const order = () => rows.evaluateAll((all) => all.map(({ dataset }) => dataset.deployment));
  const [before, orderBefore] = [await place(), await order()];

  // A first change, by which time the stream's opening has been drawn.
  put({ ...deployments[51], health: 'warning' });
  await expect(rows.nth(51).locator('td').first()).toHaveText('Warning');
  // React gives an element new props whenever its component is drawn again.
  const propsOf = await page.evaluateHandle(() => {
    const read = () =>
      [...document.querySelectorAll('[data-deployment]')].map(
        (row) => Object.entries(row).find(([key]) => key.startsWith('__reactProps'))[1],
      );
    return { read, before: read() };
  });
  const { name, namespace } = deployments[50];
  const findings = deployments[0].findings
    .slice(0, 1)
    .map((each) => ({ ...each, id: 'new', cards: [], name, namespace }));
  put({ ...deployments[50], health: 'critical', findings });
  await expect(reading.locator('td').first()).toHaveText('Critical');
  await expect(page.locator('article', { hasText: `${namespace}/${name}` })).toHaveCount(1);
  expect(
    await propsOf.evaluate(({ read, before }) => read().filter((props, row) => props !== before[row]).length),
  ).toBe(1);
  expect(await order()).toEqual(orderBefore);
  // Browsers scroll by whole pixels.
  expect(Math.abs((await place()) - before)).toBeLessThanOrEqual(1);
  await expect(reading.getByRole('link').first()).toBeFocused();

  await page.getByRole('button', { name: 'Share' }).focus();
  await expect.poll(async () => (await order()).indexOf(orderBefore[50])).toBeLessThan(15);

  // Asking for an exact time leaves the focus in the table, which must not hold the rows.
  const time = rows.locator('time').first();
  await time.click();
  await page.mouse.move(0, 0);
  await expect(time).toBeFocused();
  put({ ...deployments[60], health: 'critical' });
  await expect.poll(async () => (await order()).indexOf(orderBefore[60])).toBeLessThan(15);
});

test('a deployment beyond the first rows that turns critical gets a row while the table is read', async ({ page }) => {
  const { deployments, put } = await tapFleet(page, bases.crowded);
  await open(page, '/');
  const rows = page.locator('[data-deployment]');
  await rows.nth(99).getByRole('link').first().focus();
  put({ ...deployments[300], health: 'critical' });
  await expect(rows.nth(100)).toContainText(`Critical${deployments[300].name}`);
  await expect(rows.nth(99).getByRole('link').first()).toBeFocused();
});

test('the rows come in pages, and another filter starts on the first', async ({ page }) => {
  await open(page, '/');
  const rows = page.locator('[data-deployment]');
  const pager = page.getByRole('navigation', { name: 'Pages of rows' });
  const keys = () => rows.evaluateAll((all) => all.map(({ dataset }) => dataset.deployment));
  const first = await keys();
  await pager.getByRole('button', { name: 'Next' }).click();
  await expect(pager).toContainText('101 to 200 of 500');
  await expect(rows.first()).toBeInViewport();
  expect(new Set([...first, ...(await keys())]).size).toBe(200);
  await page.getByRole('button', { name: /^All 500/ }).click();
  await expect(pager).toContainText('1 to 100 of 500');
  await page.getByRole('button', { name: 'Show all 500' }).click();
  await expect(rows).toHaveCount(500);
});

test('an outage that opens above a reader moves neither the page nor the focus', async ({ page }) => {
  const send = await tapStream(page);
  const [view, { findings }] = await Promise.all([ramping, crashing].map((ref) => ask(apiUrl.deployment(ref))));
  await open(page, pageUrl.deployment(ramping));
  await expect(page.locator('.recharts-wrapper').first()).toBeVisible();
  const queues = page.getByRole('region', { name: 'Task queues by version' });
  await queues.focus();
  await queues.evaluate((grid) => grid.scrollIntoView());
  const before = await queues.boundingBox();
  await send('deployment', { ...view, health: 'critical', findings });
  await expect(page.locator('[data-rule=NoActivePollers]')).toHaveCount(1);
  expect(Math.abs((await queues.boundingBox()).y - before.y)).toBeLessThanOrEqual(1);
  await expect(queues).toBeFocused();
});

test('a page that cannot be drawn says what to do, and that this is a recording', async ({ page, errors }) => {
  const send = await tapStream(page);
  await open(page, orders, 'partial');
  await send('timeline', { events: [null] });
  await expect(page.locator('main')).toContainText(/could not be drawn.*Reload/);
  await expect(page.locator('[data-banner=recording]')).toBeVisible();
  await audit(page, 'the error page', /could not be drawn/);
  expect([...new Set(errors.splice(0))]).toEqual([expect.stringMatching(/^TypeError: .*\bnull\b/)]);
});

test('the deployment page needs at most 200 kB of gzipped script before its charts', async () => {
  const html = await (await fetch(bases.crowded + orders)).text();
  const tags = [...html.matchAll(/<script src="([^"]+)"[^>]*>/g)].filter(([tag]) => !/nomodule/i.test(tag));
  const scripts = await Promise.all(tags.map(async ([, src]) => (await fetch(bases.crowded + src)).arrayBuffer()));
  const bytes = scripts.reduce((sum, script) => sum + gzipSync(script).length, 0);
  expect(bytes).toBeGreaterThan(0);
  expect(bytes).toBeLessThanOrEqual(200_000);
});
