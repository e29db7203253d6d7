function distance(a: string, b: string): number {
  let above = Array.from({ length: b.length + 1 }, (_, column) => column);
  for (let row = 1; row <= a.length; row++) {
    const line = [row];
    for (let column = 1; column <= b.length; column++) {
      const swap = (above[column - 1] ?? 0) + Number(a[row - 1] !== b[column - 1]);
      line.push(Math.min(swap, (above[column] ?? 0) + 1, (line[column - 1] ?? 0) + 1));
    }
    above = line;
  }
  return above[b.length] ?? 0;
}

function letters(word: string): string {
  return word.toLowerCase().replace(/[-_ ]/g, '').slice(0, 64);
}

/** The closest of `known`, if any is close or begins the word. */
export function nearest(word: string, known: readonly string[]): string | null {
  const [best] = known
    .map((name) => ({ name, edits: distance(letters(word), letters(name)) }))
    .sort((a, b) => a.edits - b.edits);
  if (best && best.edits <= Math.max(2, best.name.length / 2)) return best.name;
  return known.find((name) => letters(word).startsWith(letters(name))) ?? null;
}

/** A sentence that offers the closest of `known`, or all of them when none is close. */
export function suggest(word: string, known: readonly string[]): string {
  const meant = nearest(word, known);
  return meant ? `Did you mean ${meant}?` : `Use one of: ${known.join(', ')}.`;
}

/** `dataDir` as `--data-dir`. */
export function asFlag(key: string): string {
  return `--${key.replace(/[A-Z]/g, '-$&').toLowerCase()}`;
}
