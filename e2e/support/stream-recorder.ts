// "At no moment" cannot be shown by sampling, so these keep everything that a client is sent or shown.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Page } from '@playwright/test';
import { type App, type Dashboard, waitFor } from '../lab/index';

export interface StreamRecord {
  text(): string;
  /** The data of each event of a type, oldest first. */
  sent<T>(type: string): T[];
  /** Everything that was ever warning or critical. */
  alarms(): string[];
  stop(): void;
}

/** Everything in it that is warning or critical. */
export function alarmsIn(value: unknown): string[] {
  if (typeof value !== 'object' || value === null) return [];
  const { severity, health, reason, rule, name, buildId, summary, verdict } = value as Record<string, unknown>;
  const isAlarm = /^(warning|critical)$/.test(String(severity ?? health)) || reason === 'NoActivePollers';
  const within = Object.values(value).flatMap(alarmsIn);
  return isAlarm ? [...within, `${rule ?? name ?? buildId}: ${summary ?? verdict ?? reason}`] : within;
}

/** Records the fleet's stream, or one deployment's, and reconnects as a page does. */
export async function recordStream({ url }: Dashboard, app?: Pick<App, 'deploymentName'>): Promise<StreamRecord> {
  const stopping = new AbortController();
  const source = `${url}/api/v1/stream${app ? `?deployment=lab/${app.deploymentName}` : ''}`;
  const events: { type: string; json: string; data: unknown }[] = [];
  async function listen(): Promise<void> {
    const { body } = await fetch(source, { signal: stopping.signal });
    let rest = '';
    const write = (chunk: string): void => {
      const blocks = (rest + chunk).split('\n\n');
      rest = blocks.pop() ?? '';
      for (const block of blocks) {
        const [, type, json] = /^event: (.*)\ndata: (.*)$/m.exec(block) ?? [];
        if (type && json) events.push({ type, json, data: JSON.parse(json) });
      }
    };
    await body?.pipeThrough(new TextDecoderStream()).pipeTo(new WritableStream({ write }));
  }
  void (async () => {
    while (!stopping.signal.aborted) {
      await listen().catch(() => {});
      await sleep(100, null, { ref: false });
    }
  })();
  await waitFor('the stream to open', () => events.length > 1);
  return {
    text: () => events.map(({ json }) => json).join('\n'),
    sent: <T>(wanted: string) => events.flatMap(({ type, data }) => (type === wanted ? [data as T] : [])),
    alarms: () => [...new Set(events.flatMap(({ data }) => alarmsIn(data)))],
    stop: () => stopping.abort(),
  };
}

export const alarming = ['severity', 'health']
  .flatMap((name) => [`[data-${name}=warning]`, `[data-${name}=critical]`])
  .join(',');

export interface ShownText {
  text: string;
  at: number;
}

/** Notes each text that ever shows under the selector, in order. Reading them fails if the page has reloaded. */
export async function recordPage(page: Page, selector: string): Promise<() => Promise<ShownText[]>> {
  const seen = await page.evaluateHandle((wanted) => {
    const shown: ShownText[] = [];
    new MutationObserver(() => {
      for (const element of document.querySelectorAll(wanted)) {
        const text = element.textContent?.trim() ?? '';
        if (!shown.some((each) => each.text === text)) shown.push({ text, at: Date.now() });
      }
    }).observe(document, { subtree: true, childList: true, attributes: true, characterData: true });
    // Takes a first look.
    document.body.append('');
    return shown;
  }, selector);
  return () => seen.jsonValue();
}
