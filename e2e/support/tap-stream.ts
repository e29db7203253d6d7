import type { Page } from '@playwright/test';

declare const window: { EventSource: typeof EventSource; stream: EventSource; hasOpened: boolean };

/** A replay has ended by the time it serves, so the test adds events to the stream of a deployment's page. */
export async function tapStream(page: Page): Promise<(type: string, view: unknown) => Promise<boolean>> {
  await page.addInitScript(() => {
    window.EventSource = class extends EventSource {
      constructor(url: string | URL) {
        super(url);
        Object.assign(window, { stream: this, hasOpened: false });
        this.addEventListener('timeline', () => Object.assign(window, { hasOpened: true }));
      }
    };
  });
  return async (type, view) => {
    // The page is live from the first event, and the rest of the opening would overwrite this one.
    await page.waitForFunction(() => window.hasOpened);
    return page.evaluate(({ type, data }) => window.stream.dispatchEvent(new MessageEvent(type, { data })), {
      type,
      data: JSON.stringify(view),
    });
  };
}
