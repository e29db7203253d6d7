import { escapeRegExp } from '../format/text';

interface TextPart {
  text: string;
  start: number;
  isName: boolean;
}

/** A name that is also a word is that word in "the worker's log". */
function patternOf(name: string): string {
  if (/^[a-z]+$/.test(name)) return `(?<!\\b(?:[Tt]he|[Aa]n?|[Ii]ts|[Nn]o|[Ee]ach|[Ee]very|live|1) )${name}(?!['’]s)`;
  return escapeRegExp(name);
}

/** Cuts a sentence at the names in it. A name inside a longer one (`orders` in `orders-eu`) does not count. */
export function splitAtNames(text: string, names: string[]): TextPart[] {
  const choices = names
    .filter((name) => name !== '' && text.includes(name))
    .sort((a, b) => b.length - a.length)
    .map(patternOf);
  if (choices.length === 0) return [{ text, start: 0, isName: false }];
  const wholeName = new RegExp(`(?<![\\w-]|\\w[./])(${choices.join('|')})(?![\\w%-]|[./]\\w)`);
  let end = 0;
  return text.split(wholeName).flatMap((part, index) => {
    end += part.length;
    return part === '' ? [] : [{ text: part, start: end - part.length, isName: index % 2 === 1 }];
  });
}
