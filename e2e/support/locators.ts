import type { Locator, Page } from '@playwright/test';
import type { App } from '../lab/index';
import { pagePath } from './api';

/** A page whose scripts have taken over, and whose stream is open unless it is frozen. */
export function ready(page: Page): Locator {
  return page.locator(':is([data-connection=live], [data-connection=frozen]):not(:has([data-hydrated=false]))');
}

export function badge(page: Page, build: string, type = 'workflow'): Locator {
  return page.locator(`[data-state][data-build="${build}"][data-type=${type}]`);
}

/** A build's bars on the timeline, such as `['pending', 'ramping 10']`. */
export function phasesShown(page: Page, build: string): Promise<string[]> {
  return page
    .locator(`[data-lane="${build}"] [data-phase]`)
    .evaluateAll((bars) => bars.map(({ dataset }) => `${dataset.phase} ${dataset.percentage ?? ''}`.trim()));
}

/** The fleet page's cards about one deployment. */
export function cardsOf(fleet: Page, app: App): Locator {
  return fleet.locator('article[data-rule]').filter({ has: fleet.locator(`a[href="${pagePath(app)}"]`) });
}

/** Opens a card's evidence and all its steps. */
export function unfold(card: Locator): Promise<void> {
  return card.getByRole('button', { name: 'Details' }).click();
}

/** Such as `['critical NoActivePollers: PodsCrashing']`. */
export function describeCards(cards: Locator): Promise<string[]> {
  return cards.evaluateAll((articles) =>
    articles.map((article) => {
      const causes = [...article.querySelectorAll<HTMLElement>('[data-cause]')].map(({ dataset }) => dataset.cause);
      const lead = `${article.dataset.severity} ${article.dataset.rule}`;
      return causes.length > 0 ? `${lead}: ${causes.sort().join(', ')}` : lead;
    }),
  );
}
