// "At no moment" cannot be shown by sampling, so these keep everything that a client is sent or shown.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Page } from '@playwright/test';
import { type App, type Dashboard, waitFor } from '../lab/index';

export interface StreamRecord {
  text(): string;
  /** Everything that was ever warning or critical. */
  alarms(): string[];
  stop(): void;
}

function alarmsIn(json: string): string[] {
  const alarms: string[] = [];
  JSON.parse(json, (_, value) => {
    if (/^(warning|critical)$/.test(value?.severity ?? value?.health) || value?.reason === 'NoActivePollers') {
      alarms.push(`${value.rule ?? value.name ?? value.buildId}: ${value.summary ?? value.verdict ?? value.reason}`);
    }
    return value;
  });
  return alarms;
}

/** Records the fleet's stream, or one deployment's, and reconnects as a page does. */
export async function recordStream({ url }: Dashboard, app?: App): Promise<StreamRecord> {
  const stopping = new AbortController();
  const source = `${url}/api/v1/stream${app ? `?deployment=lab/${app.deploymentName}` : ''}`;
  const connections: string[] = [];
  async function listen(): Promise<void> {
    const { body } = await fetch(source, { signal: stopping.signal });
    const place = connections.push('') - 1;
    const write = (chunk: string): void => {
      connections[place] += chunk;
    };
    await body?.pipeThrough(new TextDecoderStream()).pipeTo(new WritableStream({ write }));
  }
  void (async () => {
    while (!stopping.signal.aborted) {
      await listen().catch(() => {});
      await sleep(100, null, { ref: false });
    }
  })();
  const events = (): string[] => connections.flatMap((text) => text.match(/(?<=^data: ).*(?=\n)/gm) ?? []);
  await waitFor('the stream to open', () => events().length > 1);
  return {
    text: () => connections.join('\n'),
    alarms: () => [...new Set(events().flatMap(alarmsIn))],
    stop: () => stopping.abort(),
  };
}

export const alarming = ['severity', 'health']
  .flatMap((name) => [`[data-${name}=warning]`, `[data-${name}=critical]`])
  .join(',');

export interface Sighting {
  text: string;
  at: number;
}

/** Notes each text that ever shows under the selector, in order. Reading them fails if the page has reloaded. */
export async function recordPage(page: Page, selector: string): Promise<() => Promise<Sighting[]>> {
  const seen = await page.evaluateHandle((wanted) => {
    const sightings: Sighting[] = [];
    new MutationObserver(() => {
      for (const element of document.querySelectorAll(wanted)) {
        const text = element.textContent?.trim() ?? '';
        if (!sightings.some((each) => each.text === text)) sightings.push({ text, at: Date.now() });
      }
    }).observe(document, { subtree: true, childList: true, attributes: true, characterData: true });
    // Takes a first look.
    document.body.append('');
    return sightings;
  }, selector);
  return () => seen.jsonValue();
}
