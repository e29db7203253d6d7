import { capitalise, clip } from '../format/text';
import { iso } from '../format/time';
import type { Fact, PageSummary, StatusView } from '../views';
import { inert, isHarmless } from './inert';
import { utcText } from './instant';
import { withoutAction } from './page-summary';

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

type Account = Pick<PageSummary, 'verdict' | 'facts'>;

function factsAt({ facts }: Account, at: string): Fact[] {
  return [...facts, { term: 'Time', text: utcText(at), marks: [] }];
}

/** A command must still run, so it is given as it is or not at all. A step's URL is our own. */
function inertText(fact: Fact): string {
  const { text, step } = fact;
  const action = step?.command ?? step?.url;
  if (!action) return inert(text);
  if (step?.command && !isHarmless(action)) return inert(withoutAction(fact).text);
  return `${inert(text.slice(0, -action.length))} ${action}`;
}

/** For pasting in a chat. Lines and no table, which chat tools would flatten. */
export function incidentSummary(account: PageSummary, at: string, url: string, isRecording: boolean): Clipping {
  const title = inert(headline(account));
  const opening = [...(isRecording ? [RECORDING_NOTE] : []), inert(account.verdict)];
  const facts = factsAt(account, at).map((fact) => ({ term: fact.term, text: inertText(fact) }));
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

/** The same lines under another headline, with upstream text as it came. */
export function titledSummary(title: string, account: Account, at: string, url: string): string {
  const facts = factsAt(account, at).map(({ term, text }) => `${term}: ${clip(text)}`);
  return [title, clip(account.verdict), ...facts, url].join('\n');
}

/**
 * The instant at which to freeze a live page: not before what it shows was judged.
 * `heardAt` is the server's time when the page last knew itself to be current.
 */
export function freezeAt(status: StatusView, assessedAt: string | undefined, heardAt: number): string {
  const hasEnded = status.recording?.playing === false;
  return iso(Math.max(Date.parse(status.now), Date.parse(assessedAt ?? status.now), hasEnded ? 0 : heardAt));
}
