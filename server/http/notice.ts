import type { ServerResponse } from 'node:http';
import { escapeHtml } from '@/lib/share/incident-summary';
import type { Link } from '@/lib/views';
import { CHALLENGE } from './refusal';
import { nonceOf } from './security-headers';

export interface Notice {
  status: number;
  title: string;
  lines: string[];
  links: Link[];
  /** It posts to its URL. */
  button?: Link;
}

const style = `
:root { color-scheme: light dark; --page: #f7f8fa; --surface: #fff; --line: #e1e4ea; --ink: #16191f; --link: #2f45c8 }
@media (prefers-color-scheme: dark) {
  :root { --page: #0e1116; --surface: #171b22; --line: #2a303b; --ink: #e8eaef; --link: #9daaff }
}
body { margin: 0; padding: 12vh 14px; background: var(--page); color: var(--ink); font: 16px/1.5 system-ui, sans-serif }
main { max-width: 34rem; margin: auto; padding: 20px 24px; border: 1px solid var(--line); border-radius: 10px;
  background: var(--surface); overflow-wrap: anywhere }
h1 { margin: 8px 0; font-size: 22px }
code { white-space: nowrap }
a { color: var(--link) }
button { padding: 6px 14px; border: 1px solid var(--line); border-radius: 6px; background: var(--page); color: inherit;
  font: inherit; cursor: pointer }`;

/** A page that needs nothing else, since scripts, styles and fonts are closed to whoever sees it. */
export function sendNotice(response: ServerResponse, { status, title, lines, links, button }: Notice): void {
  const paragraphs = [
    ...lines.map((line) => escapeHtml(line).replace(/--[a-z][a-z-]{1,30}/g, '<code>$&</code>')),
    ...links.map(({ label, url }) => `<a href="${escapeHtml(url)}">${escapeHtml(label)}</a>`),
  ];
  const form =
    button &&
    `<form method="post" action="${escapeHtml(button.url)}"><button>${escapeHtml(button.label)}</button></form>`;
  if (status === 401) response.setHeader('WWW-Authenticate', CHALLENGE);
  response.writeHead(status, { 'Content-Type': 'text/html; charset=utf-8', 'Cache-Control': 'no-store' });
  response.end(`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="robots" content="noindex">
<title>${escapeHtml(title)} · Rollcall</title>
<link rel="icon" href="data:,">
<style nonce="${nonceOf(response)}">${style}</style>
<main>
<strong>Rollcall</strong>
<h1>${escapeHtml(title)}</h1>
${paragraphs.map((paragraph) => `<p>${paragraph}</p>`).join('\n')}${form ?? ''}
</main>
</html>
`);
}
