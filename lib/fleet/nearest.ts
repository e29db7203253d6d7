function letterPairs(text: string): Set<string> {
  const padded = ` ${text.toLowerCase()} `;
  return new Set(Array.from({ length: padded.length - 1 }, (_, index) => padded.slice(index, index + 2)));
}

/** The items whose names look most like a mistyped or cut-off one, by the letter pairs that they share. */
export function nearest<Item>(wanted: string, items: Item[], nameOf: (item: Item) => string): Item[] {
  const wantedPairs = letterPairs(wanted);
  return items
    .map((item) => {
      const pairs = letterPairs(nameOf(item));
      const shared = [...pairs].filter((pair) => wantedPairs.has(pair)).length;
      return { item, likeness: (2 * shared) / (pairs.size + wantedPairs.size) };
    })
    .filter(({ likeness }) => likeness >= 0.3)
    .sort((a, b) => b.likeness - a.likeness)
    .slice(0, 5)
    .map(({ item }) => item);
}
