import { isWebUrl } from '../links/urls';
import type { Report, Row, Section } from './report';

const entities: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;' };

/** Upstream text must not end a table's cell, or become a link, an image or HTML. */
function literal(text: string): string {
  return text
    .replace(/[\s\p{Cc}]+/gu, ' ')
    .replace(/[\\`*_[\]|~$]/g, '\\$&')
    .replace(/[&<>]/g, (letter) => entities[letter] ?? letter);
}

function link(label: string, url: string): string {
  const escaped = url.replace(/[()]/g, (letter) => (letter === '(' ? '%28' : '%29'));
  return `[${label}](${escaped.replace(/[\s\p{Cc}<>|\\]/gu, encodeURIComponent)})`;
}

function line({ time, text, url }: Row): string {
  return `| ${time} | ${literal(text)}${url && isWebUrl(url) ? ` (${link('run', url)})` : ''} |`;
}

function table({ column, rows, empty }: Section, zone: string): string {
  if (rows.length === 0) return empty;
  return [`| Time (${literal(zone)}) | ${column} |`, '| --- | --- |', ...rows.map(line)].join('\n');
}

/** `url` is the report's page, frozen at the report's instant. */
export function reportMarkdown({ title, zone, notes, facts, sections }: Report, url: string): string {
  const blocks = [
    `# ${literal(title)}`,
    ...notes.map(literal),
    facts.map(({ term, text }) => `- **${literal(term)}:** ${literal(text)}`).join('\n'),
    ...sections.flatMap((section) => [`## ${section.title}`, table(section, zone)]),
    link('This report in Rollcall', url),
  ];
  return `${blocks.join('\n\n')}\n`;
}
