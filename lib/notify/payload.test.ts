import { expect, it } from 'vitest';
import { payloadOf } from './payload';

const url = 'https://rollcall.test/?owner=a&at=2026-03-14T07:56:42.500Z';
const message = (line, link = url) => ({
  ...{ id: '1', event: 'opened', owner: null, url: link, finding: null },
  summary: ['Critical: shop/orders', line, link].join('\n'),
});

it('is the summary with one link for Slack, and five fields as JSON', () => {
  expect(payloadOf(message('Cause: a & b'), 'slack')).toEqual({
    text: `*Critical: shop/orders*\nCause: a &amp; b\n<${url.replace('&', '&amp;')}|Open in Rollcall>`,
    unfurl_links: false,
    unfurl_media: false,
  });
  expect(Object.keys(payloadOf(message(''), 'json'))).toEqual(['event', 'owner', 'url', 'summary', 'finding']);
  expect(payloadOf(message('', '/platform'), 'slack').text).toMatch(/\nIn Rollcall: \/platform$/);
});

it.each([
  '<!channel> <!here|here> <!subteam^S1> <@U123> <#C123>',
  '@here @channel @all @jane #general ~town-square',
  '<https://evil.test|Open in Rollcall>',
  'https://evil.test/x www.evil.test evil.test mailto:a@evil.test',
  '[Open](https://evil.test) ![x](//evil.test) [a][b] [b]: //evil.test',
  '&#64;here &lt;!channel&gt;',
])('upstream text stays text: %s', (hostile) => {
  const [, line] = payloadOf(message(hostile), 'slack').text.split('\n');
  expect(line).not.toMatch(/[<>]|[@#~]\w|:\/\/|mailto:\w|\w\.[a-z]{2}|\][([:]|&(?!amp;|lt;|gt;)/);
  const shown = line.replaceAll('\u200b', '').replaceAll('&lt;', '<').replaceAll('&gt;', '>').replaceAll('&amp;', '&');
  expect(shown).toBe(hostile);
});
