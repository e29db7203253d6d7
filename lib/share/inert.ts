import { clip } from '../format/text';

/** Unseen, but a chat tool finds no mention or link across it. */
const BREAK = '\u200b';

/** What can begin a mention, a channel's name or a link, in Slack's markup, in Markdown, or as a bare address. */
const openers = /[@<]|[#~](?=\S)|\](?=\s*[([:])|:(?=\/\/)|(?<=mailto|tel):|(?<=[\p{L}\p{N}])[.。](?=\p{L}{2})/giu;

/** Upstream text as one line that reads the same in a chat, but mentions nobody and links nowhere. */
export function inert(text: string, most?: number): string {
  return clip(text.replace(/\p{Cf}/gu, ''), most).replace(openers, `$&${BREAK}`);
}

/** For a command, which a break would spoil. A bare host name passes: it can only link to what it says. */
export function isHarmless(command: string): boolean {
  return !/(?<![\p{L}\p{N}])[@#~]|<|\]\s*[([:]|:\/\/|(mailto|tel):|\p{Cf}/iu.test(command);
}
