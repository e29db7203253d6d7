export function plural(count: number, noun: string, many = `${noun}s`): string {
  return `${count} ${count === 1 ? noun : many}`;
}

/** "2 of 3 ready". While a Deployment scales down, more are ready than it wants. */
export function readyText({ ready, wanted }: { ready: number; wanted: number }, noun?: string): string {
  const count = (number: number): string => (noun ? plural(number, noun) : String(number));
  return ready > wanted ? `${count(ready)} ready, scaling down to ${wanted}` : `${ready} of ${count(wanted)} ready`;
}

/** The items of a list, with the words between them. */
export function listParts<Item>(items: Item[], most = 4): (Item | string)[] {
  const shown = shorten(items, most);
  return shown.flatMap((item, index) => (index === 0 ? [item] : [index < shown.length - 1 ? ', ' : ' and ', item]));
}

/** "a", "a and b", "a, b and c", "a, b, c and 4 more". */
export function list(items: string[], most?: number): string {
  return listParts(items, most).join('');
}

/** At most `most` items, the last of which may be "4 more". */
export function shorten<Item>(items: Item[], most: number): (Item | string)[] {
  return items.length > most ? [...items.slice(0, most - 1), `${items.length - most + 1} more`] : items;
}

export function capitalise(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** Upstream text as one line of bounded length. */
export function clip(text: string, most = 500): string {
  const line = text
    .slice(0, most * 4)
    .replace(/[\s\p{Cc}]+/gu, ' ')
    .trim();
  const letters = [...line];
  return letters.length > most ? `${letters.slice(0, most - 1).join('')}…` : line;
}

/** By code unit, so that the order does not depend on the locale. */
export function compareText(a: string, b: string): number {
  return a < b ? -1 : Number(a > b);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Ends upstream text as a sentence. */
export function sentence(text: string): string {
  return /[.!?…]”?$/.test(text) ? text : `${text}.`;
}

export function withoutFullStop(text: string): string {
  return text.replace(/\.$/, '');
}

/** For a regular expression that matches the text itself. */
export function escapeRegExp(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
}

/** In a pattern, `*` matches any text. */
export function globOf(pattern: string): RegExp {
  return new RegExp(`^${pattern.split('*').map(escapeRegExp).join('.*')}$`, 's');
}

export function matchesAny(name: string, patterns: string[]): boolean {
  return patterns.some((pattern) => globOf(pattern).test(name));
}

/** FNV-1a. IDs need to be short and stable, not secret. */
export function shortHash(text: string): string {
  let hash = 0xcbf29ce484222325n;
  for (const letter of text) hash = BigInt.asUintN(64, (hash ^ BigInt(letter.codePointAt(0) ?? 0)) * 0x100000001b3n);
  return hash.toString(36);
}
