import { join } from 'node:path';
import { expect, type Page } from '@playwright/test';
import { pageUrl } from '@/lib/links/urls';
import { refKey } from '@/lib/observation/ref';
import { audit, test } from './support/audit';
import { DemoServers } from './support/demo-server';
import { ready, unfold } from './support/locators';
import { builds, earlyAt, longBuilds, markup, ramps, refs } from './support/ramps';

const servers = new DemoServers();
let base = '';

test.beforeAll(async () => {
  base = (await servers.replay(ramps().write(join(servers.home, 'ramps.jsonl')))).url;
});

test.afterAll(() => servers.stop());

async function open(page: Page, path: string) {
  await page.goto(base + path);
  await expect(ready(page)).toBeVisible();
}

function figures(page: Page, label: string) {
  return page
    .getByRole('row')
    .filter({ has: page.getByRole('rowheader', { name: label }) })
    .getByRole('cell');
}

test('a bad build shows in the comparison, its chart and the timeline, and a frozen link shows it earlier', async ({
  page,
}) => {
  await open(page, pageUrl.deployment(refs.bad));
  const panel = page.getByRole('region', { name: 'New build against current Worse' });
  await expect(figures(page, 'Workflows failed')).toHaveText([/^\d\d of \d\d$/, /^\d of \d{3}$/]);
  await expect(panel.locator('.recharts-line-curve')).toHaveCount(2);
  await expect(panel.locator('[data-chart]')).toContainText(/10%.*50%/);
  await expect(page.locator(`[data-lane="${builds.new}"] [data-outage=WorkflowsFailing] .bg-critical`)).toBeVisible();
  await expect(page.locator(`[data-lane="${builds.old}"] [data-outage]`)).toHaveCount(0);
  await audit(page, 'a bad build', /Cause\s+SchemaError in ChargeOrder: “column total_cents does not exist”/);

  await open(page, `${pageUrl.version(refs.bad, builds.old)}?at=${earlyAt}`);
  await expect(page.locator('[data-comparison=too-early]')).toHaveAttribute('data-health', 'unknown');
  await expect(figures(page, 'Workflows failed').first()).toHaveText(/^\d of \d$/);
  await expect(page.locator('[data-chart=comparison]')).toContainText('10%');
  await expect(page.locator('[data-chart=comparison] .recharts-reference-line')).toHaveCount(1);
});

test('a promoted build is set against the last hour, and what is missing or estimated says so', async ({ page }) => {
  await open(page, pageUrl.version(refs.stuck, longBuilds.new));
  await expect(page.getByRole('region', { name: 'New build against the previous one’s last hour' })).toBeVisible();
  await expect(figures(page, 'Workflows stuck')).toHaveText([/^about \d+ of \d+$/, 'none']);
  await expect(figures(page, 'Workflow tasks failed')).toHaveText(['not measured', 'not measured']);
  await expect(page.locator('[data-failure]')).toContainText(markup);
  await audit(page, 'stuck workflows', /Each build: .*no heartbeat/);
});

test('the fleet has each verdict, and builds that fail together share a card and are not green', async ({ page }) => {
  await open(page, '/');
  for (const [ref, label, health] of [
    [refs.bad, 'Worse', 'critical'],
    [refs.together, 'Alike', 'idle'],
    [refs.sound, 'Alike', 'healthy'],
    [refs.idle, 'Too early', 'unknown'],
  ] as const) {
    const chip = page.locator(`[data-deployment="${refKey(ref)}"] [data-comparison]`);
    await expect(chip).toHaveText(label);
    await expect(chip).toHaveAttribute('data-health', health);
  }
  await expect(page.locator(`[data-deployment="${refKey(refs.resting)}"] [data-comparison]`)).toHaveCount(0);
  const card = page.locator('article', { hasText: `payments/${refs.together.name}` });
  await expect(card.locator('[data-failure]')).toBeVisible();
  await unfold(card);
  await expect(card).toContainText('suspect a dependency');
  await expect(card.locator('[data-failure]').getByRole('link', { name: 'Open one' })).toHaveCount(2);
  await expect(card.locator('[data-failure]')).toHaveCount(1);
  await expect(card).not.toContainText('Related');
  await audit(page, 'a fleet with failing work', /Worse/);
});

test('a comparison with no work or a closed one takes a line, and a version at rest has its work', async ({ page }) => {
  await open(page, pageUrl.deployment(refs.idle));
  const line = page.getByRole('region', { name: 'New build against current' });
  await expect(line).toContainText('Too little work to judge');
  expect((await line.boundingBox()).height).toBeLessThan(60);

  await open(page, pageUrl.version(refs.resting, builds.new));
  await expect(page.getByRole('region', { name: 'Last comparison' })).toContainText(/Alike.*does no worse/);
  await expect(page.getByRole('region', { name: 'Work', exact: true })).toContainText(/Workflows failed0 of 3\d\d/);
  await expect(page.locator('[data-chart=comparison]')).toHaveCount(0);
});

test.describe('on a phone', () => {
  test.use({ viewport: { width: 360, height: 740 }, hasTouch: true, isMobile: true });

  test('the first screen has the error, its links and the command that holds the ramp', async ({ page }) => {
    await open(page, pageUrl.deployment(refs.bad));
    const card = page.locator('article[data-rule=WorkflowsFailing]');
    for (const part of ['h2', '[data-impact]', '[data-failure]', 'ol code.block']) {
      await expect(card.locator(part)).toBeInViewport({ ratio: 1 });
    }
    await expect(card.getByRole('link', { name: 'Open one' })).toHaveAttribute('href', /\/workflows\/order-\d+\/run-/);
    await expect(card.getByRole('link', { name: 'List all' })).toHaveAttribute('href', /\/workflows\?query=.*Failed/);
  });
});
