import { capitalise, clip } from '../format/text';
import { iso } from '../format/time';
import type { StatusView } from '../views';
import { utcText } from './instant';
import type { PageSummary } from './page-summary';

/** One thing to paste, for editors that take HTML and for those that do not. */
export interface Clipping {
  text: string;
  html?: string;
}

export const RECORDING_NOTE = 'From a recording, not a live cluster.';

export function escapeHtml(text: string): string {
  return text.replace(/[&<>"']/g, (letter) => `&#${letter.charCodeAt(0)};`);
}

export function linkClipping(url: string): Clipping {
  return { text: url, html: `<a href="${escapeHtml(url)}">${escapeHtml(url)}</a>` };
}

export function headline({ health, name }: Pick<PageSummary, 'health' | 'name'>): string {
  return `${capitalise(health)}: ${name}`;
}

/** Lines and no table, which chat tools would flatten. */
export function incidentSummary(account: PageSummary, at: string, url: string, isRecording: boolean): Clipping {
  return titledSummary(headline(account), account, at, url, isRecording);
}

/** The same under another headline. */
export function titledSummary(
  title: string,
  account: Pick<PageSummary, 'verdict' | 'facts'>,
  at: string,
  url: string,
  isRecording = false,
): Clipping {
  const facts = [...account.facts, { term: 'Time', text: utcText(at) }].map(({ term, text }) => ({
    term,
    text: clip(text),
  }));
  const opening = [...(isRecording ? [RECORDING_NOTE] : []), clip(account.verdict)];
  return {
    text: [title, ...opening, ...facts.map(({ term, text }) => `${term}: ${text}`), url].join('\n'),
    html: [
      `<b>${escapeHtml(title)}</b>`,
      ...opening.map(escapeHtml),
      ...facts.map(({ term, text }) => `<b>${term}:</b> ${escapeHtml(text)}`),
      linkClipping(url).html,
    ].join('<br>'),
  };
}

/**
 * The instant at which to freeze a live page: not before what it shows was judged.
 * `heardAt` is the server's time when the page last knew itself to be current.
 */
export function freezeAt(status: StatusView, assessedAt: string | undefined, heardAt: number): string {
  const hasEnded = status.recording?.playing === false;
  return iso(Math.max(Date.parse(status.now), Date.parse(assessedAt ?? status.now), hasEnded ? 0 : heardAt));
}
