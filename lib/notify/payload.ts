import { isWebUrl } from '../links/urls';
import { inert } from '../share/inert';
import type { Message } from './outbox';

export const formats = ['slack', 'json'] as const;
export type Format = (typeof formats)[number];

/** The three that Slack reads as control sequences. */
function escapeSlack(text: string): string {
  return text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
}

/** Only `text`, which every chat that takes Slack's form shows. Our own link is the one thing in it that is live. */
function slackPayload({ summary, url }: Message): object {
  const [headline, ...lines] = summary
    .split('\n')
    .slice(0, -1)
    .map((line) => escapeSlack(inert(line, line.length)));
  const link = isWebUrl(url) ? `<${escapeSlack(url)}|Open in Rollcall>` : `In Rollcall: ${escapeSlack(url)}`;
  return { text: [`*${headline}*`, ...lines, link].join('\n'), unfurl_links: false, unfurl_media: false };
}

export function payloadOf(message: Message, format: Format): object {
  const { event, owner, url, summary, finding } = message;
  return format === 'slack' ? slackPayload(message) : { event, owner, url, summary, finding };
}
