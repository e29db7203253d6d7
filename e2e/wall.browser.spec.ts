import { join } from 'node:path';
import { expect, type Page } from '@playwright/test';
import { startRelay } from './lab/servers/relay';
import { audit, test } from './support/audit';
import { DemoServers } from './support/demo-server';
import { longest, partial, silent } from './support/extremes';
import { shift } from './support/shift';
import { tapFleet } from './support/tap-fleet';

const servers = new DemoServers();
const bases: Record<string, string> = {};
const screens = { '1080p': [1920, 1080], '4K': [3840, 2160], portrait: [1080, 1920], phone: [360, 740] };

test.beforeAll(async () => {
  const starts = Object.entries({ partial, silent, shift }).map(async ([name, record]) => {
    bases[name] = (await servers.replay(record().write(join(servers.home, `${name}.jsonl`)))).url;
  });
  await Promise.all(starts);
});

test.afterAll(() => servers.stop());

async function open(page: Page, base: string, query = '') {
  await page.goto(`${base}/?view=wall${query}`);
  await expect(page.locator('[data-wall][data-connection=live]')).toBeVisible();
}

function tiles(page: Page) {
  return page
    .locator('[data-tile]')
    .evaluateAll((all) => all.map(({ dataset }) => `${dataset.tile} ${dataset.health}`));
}

/** What is drawn outside the screen or its own tile, and the smallest text in hundredths of the screen's short side. */
function measure(page: Page) {
  return page.evaluate(() => {
    const { scrollWidth, scrollHeight } = document.documentElement;
    const all = [...document.querySelectorAll('[data-tile]')];
    const isCut = (tile) =>
      tile.scrollHeight > tile.clientHeight + 1 || tile.getBoundingClientRect().bottom > innerHeight;
    const sizes = all.map((tile) => Number.parseFloat(getComputedStyle(tile).fontSize));
    return {
      scrolls: scrollWidth > innerWidth || scrollHeight > innerHeight,
      cut: all.filter(isCut).map(({ dataset }) => dataset.tile),
      isLarge: (100 * Math.min(...sizes)) / Math.min(innerWidth, innerHeight) > 2.2,
    };
  });
}

/** The greatest difference between the red, green and blue of anything drawn on a tile. Grey has next to none. */
function colourOfTiles(page: Page) {
  return page.locator('[data-tile], [data-tile] *').evaluateAll((all) => {
    const colours = all.flatMap((each) => [getComputedStyle(each).color, getComputedStyle(each).backgroundColor]);
    const channels = colours.map((colour) => colour.match(/\d+/g).slice(0, 3).map(Number));
    return Math.max(...channels.map((rgb) => Math.max(...rgb) - Math.min(...rgb)));
  });
}

test('the fleet leads to its wall, which keeps the filter and has no commands', async ({ page }) => {
  await page.goto(bases.shift);
  await page.getByRole('link', { name: 'Wall', exact: true }).click();
  await expect.poll(() => tiles(page)).toEqual(['shop critical', 'discovery healthy', 'money healthy']);
  await expect(page.locator('[data-trouble]')).toHaveText(/cart.*Crash loop.*6 min/);
  await expect(page.locator('button, input, select, code')).toHaveCount(0);
  await audit(page, 'the wall', /1 of 3 deployments needs attention.*A recording/s);

  await page.goto(`${bases.shift}/?owner=money`);
  await page.getByRole('link', { name: 'Wall', exact: true }).click();
  await expect.poll(() => tiles(page)).toEqual(['refunds healthy']);
  await expect(page).toHaveTitle(/^Healthy: Fleet owned by money/);
  await page.getByRole('link', { name: 'Leave the wall' }).click();
  await expect(page).toHaveURL(`${bases.shift}/?owner=money`);
  await expect(page.getByRole('banner')).toBeVisible();
});

test('what cannot be seen is said, and is never green', async ({ page }) => {
  await open(page, bases.silent);
  expect(await tiles(page)).toEqual(['orders unknown']);
  await audit(page, 'a silent cluster', /may be incomplete.*Cannot read Kubernetes/s);
  await open(page, bases.partial);
  await expect(page.getByRole('list', { name: 'Platform' })).toContainText('may list only shop');
  await open(page, bases.shift, '&owner=mony');
  await expect(page).toHaveTitle(/^Unknown/);
  await expect(page.locator('main')).toContainText('no deployment to show');
});

test('any fleet fits any screen, and every deployment in trouble is named or counted', async ({ page }) => {
  const { deployments, replace } = await tapFleet(page, bases.shift);
  const [broken, sound] = [deployments[0], deployments.at(-1)];
  await open(page, bases.shift);
  for (const [size, owners, troubled] of [
    [3, 3, 1],
    [80, 15, 8],
    [80, 15, 0],
    [5000, 60, 12],
    [5000, 60, 700],
    [5000, 0, 45],
  ]) {
    const fleet = Array.from({ length: size }, (_, index) => {
      const name = index === 1 ? longest('settlement-') : `service-${index}`;
      const own = { name, namespace: `space-${index % 200}`, owner: owners ? `team-${index % owners}` : null };
      const { findings, ...rest } = index < troubled ? broken : sound;
      const renamed = findings.map((each) => ({ ...each, ...own, id: each.id + index, cards: [name] }));
      return { ...rest, ...own, findings: renamed };
    });
    replace(fleet);
    await expect(page.locator('h1')).toContainText(troubled ? `${troubled} of ${size} ` : `${size} deployments, none`);
    for (const [screen, [width, height]] of Object.entries(screens)) {
      const name = `${size} deployments, ${owners} owners, ${troubled} in trouble, ${screen}`;
      await page.setViewportSize({ width, height });
      await page.evaluate(() => new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn))));
      await expect.poll(() => measure(page), name).toEqual({ scrolls: false, cut: [], isLarge: true });
      await expect(async () => {
        const tallies = (await page.locator('[data-tile] > h2 + p, [data-left]').allTextContents()).join(' ');
        const sum = (health) => [...tallies.matchAll(health)].reduce((total, [, count]) => total + Number(count), 0);
        expect([sum(/(\d+) critical/g), sum(/(\d+) healthy/g)]).toEqual([troubled, size - troubled]);
        const named = await page.locator('[data-trouble]').count();
        if (await page.locator('[data-tile][data-health=healthy]').count()) expect(named).toBe(troubled);
      }, name).toPass();
    }
  }
});

test('a long name keeps its end, and the deployments that a tile has no room for are a link away', async ({ page }) => {
  const { deployments, replace } = await tapFleet(page, bases.shift);
  const [broken] = deployments;
  await open(page, bases.shift);
  const fleet = Array.from({ length: 90 }, (_, index) => {
    const own = { name: longest('settlement-').slice(0, -3) + (100 + index), owner: `team-${index % 3}` };
    const findings = broken.findings.map((each) => ({ ...each, ...own, id: each.id + index, cards: [own.name] }));
    return { ...broken, ...own, findings };
  });
  replace(fleet);
  const tile = page.locator('[data-tile=team-0]');
  const name = tile.locator('[data-trouble] bdi').first();
  const [text, room] = [await name.boundingBox(), await name.locator('..').boundingBox()];
  expect(text.width).toBeGreaterThan(room.width);
  expect(text.x + text.width).toBeCloseTo(room.x + room.width, 0);
  const more = tile.getByRole('link', { name: /^and \d+ more$/ });
  await expect(more).toHaveText(`and ${30 - (await tile.locator('[data-trouble]').count())} more`);
  await expect(more).toHaveAttribute('href', /owner=team-0/);
});

test('it turns grey when the server goes, falls silent or ends the sign-in, and comes back by itself', async ({
  page,
  errors,
}) => {
  const relay = await startRelay(Number(new URL(bases.shift).port));
  await open(page, `http://127.0.0.1:${relay.port}`);
  const signOut = async () => {
    await page.route('**/api/v1/stream*', (route) => route.fulfill({ status: 401 }));
    relay.cut();
  };
  for (const [lose, says] of [
    [relay.cut, 'does not answer'],
    [relay.freeze, 'does not answer'],
    [signOut, 'The sign-in has ended. Sign in again'],
  ] as const) {
    expect(await colourOfTiles(page)).toBeGreaterThan(100);
    await lose();
    await expect(page.getByRole('main').getByRole('alert')).toHaveText(
      new RegExp(`since \\d\\d:\\d\\d:\\d\\d UTC.*${says}`),
    );
    await expect(page).toHaveTitle(/^Offline/);
    expect(await colourOfTiles(page)).toBeLessThan(30);
    await expect.poll(() => measure(page)).toMatchObject({ scrolls: false, cut: [] });
    if (lose === signOut) await audit(page, 'a lost wall', /Last known: 1 of 3/);
    await page.unrouteAll();
    relay.mend();
    await expect.poll(() => tiles(page)).toContain('money healthy');
    await expect(page.locator('[data-banner]')).toHaveCount(0);
  }
  await page.close();
  relay.close();
  expect(errors.splice(0).filter((error) => !/^Failed to load resource/.test(error))).toEqual([]);
});
