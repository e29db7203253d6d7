import type { Page } from '@playwright/test';

declare const window: { EventSource: typeof EventSource; stream: EventSource };

/** A replay has ended by the time it serves, so the test adds events to the page's stream. */
export async function tapStream(page: Page): Promise<(type: string, view: unknown) => Promise<boolean>> {
  await page.addInitScript(() => {
    window.EventSource = class extends EventSource {
      constructor(url: string | URL) {
        super(url);
        window.stream = this;
      }
    };
  });
  return (type, view) =>
    page.evaluate(({ type, data }) => window.stream.dispatchEvent(new MessageEvent(type, { data })), {
      type,
      data: JSON.stringify(view),
    });
}
