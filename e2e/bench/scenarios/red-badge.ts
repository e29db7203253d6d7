import type { Page } from '@playwright/test';
import { MINUTE, SECOND } from '@/lib/format/time';
import { pageUrl } from '@/lib/links/urls';
import { waitFor } from '../../lab/host/wait';
import { recordPage } from '../../support/stream-recorder';
import type { Bench } from '../bench';
import { openLive, withPage } from '../browser';
import { spread, time, times, worst } from '../figures';
import type { Member } from '../fleet/member';

export interface Death {
  member: Member;
  killedAt: number;
  redAfterMs: number;
  otherStayedGreen: boolean;
}

async function kill(page: Page, member: Member): Promise<Death> {
  const badges = (id: string): string => `[data-queue][data-build="${id}"]`;
  const green = page.locator('[data-queue][data-build][data-health=healthy]');
  await waitFor('four green badges', async () => (await green.count()) === 4, { timeoutMs: 30 * SECOND });
  const red = await recordPage(page, `${badges(member.current.buildId)}[data-health=critical]`);
  const otherNotGreen = await recordPage(page, `${badges(member.draining.buildId)}:not([data-health=healthy])`);
  const killedAt = Date.now();
  await member.current.crashLoop();
  const { at } = await waitFor('a red badge', async () => (await red())[0], { timeoutMs: MINUTE });
  return { member, killedAt, redAfterMs: at - killedAt, otherStayedGreen: (await otherNotGreen()).length === 0 };
}

export async function redBadge({ browser, dashboard, fleet, report }: Bench): Promise<Death[]> {
  const deaths: Death[] = [];
  for (const member of fleet.takeSome()) {
    await withPage(browser, async (page) => {
      await openLive(page, dashboard.url + pageUrl.deployment(member.ref));
      deaths.push(await kill(page, member));
    });
  }
  const delays = deaths.map(({ redAfterMs }) => redAfterMs);
  const stayedGreen = deaths.every(({ otherStayedGreen }) => otherStayedGreen);
  report.add({
    what: `The current version's pods die, to a red badge, at ${fleet.size}`,
    figure: `${spread(delays)}; the draining version ${stayedGreen ? 'stayed' : 'did not stay'} green`,
    target: 'at most 5 s',
    met: worst(delays) <= 5 * SECOND && stayedGreen,
  });
  return deaths;
}

/** Follows the same deaths until Temporal forgets their pollers. */
export async function pollerDrop({ report }: Bench, deaths: Death[]): Promise<void> {
  const drops = await Promise.all(
    deaths.map(async ({ member, killedAt }) => {
      const isDropped = async (): Promise<boolean> => (await member.lastListedPollAt()) === null;
      await waitFor('Temporal to drop the poller', isDropped, { timeoutMs: 8 * MINUTE, intervalMs: SECOND });
      return Date.now() - killedAt;
    }),
  );
  const soonest = Math.min(...drops);
  const ratio = soonest / worst(deaths.map(({ redAfterMs }) => redAfterMs));
  report.add({
    what: 'The slowest red badge, against the soonest that Temporal drops the dead poller',
    figure: `Temporal ${time(soonest)}; ${times(ratio)} sooner`,
    target: 'at least 50 times sooner',
    met: ratio >= 50,
  });
}
