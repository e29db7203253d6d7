import leven from 'leven';

/** Fewer letters than this are part of too many names. */
const SHORTEST_PART = 3;

/** Cut to the longest name in Kubernetes, since anyone can send a long address. */
function letters(word: string): string {
  return word.toLowerCase().replace(/[-_ ]/g, '').slice(0, 253);
}

function holds(whole: string, part: string): boolean {
  return part.length >= SHORTEST_PART && whole.includes(part);
}

/** The items whose names look most like a mistyped or cut-off one, the closest first. */
export function nearest<Item>(word: string, items: readonly Item[], nameOf: (item: Item) => string = String): Item[] {
  const wanted = letters(word);
  return items
    .map((item) => {
      const name = letters(nameOf(item));
      const edits = leven(wanted, name);
      const isClose = edits <= Math.max(2, nameOf(item).length / 2);
      return { item, edits, fits: isClose || holds(name, wanted) || holds(wanted, name) };
    })
    .filter(({ fits }) => fits)
    .sort((a, b) => a.edits - b.edits)
    .slice(0, 5)
    .map(({ item }) => item);
}

/** A sentence that offers the closest of `known`, or all of them when none is close. */
export function suggest(word: string, known: readonly string[]): string {
  const [meant] = nearest(word, known);
  return meant ? `Did you mean ${meant}?` : `Use one of: ${known.join(', ')}.`;
}
