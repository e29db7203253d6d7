import { diceCoefficient } from 'dice-coefficient';

const LEAST_LIKENESS = 0.3;
/** That of a name in Kubernetes. Anyone can send a longer address. */
const LONGEST_WORD = 253;

/** The items whose names look most like a mistyped or cut-off one, by the letter pairs that they share. */
export function nearest<Item>(
  word: string,
  items: readonly Item[],
  nameOf: (item: Item) => string = String,
  leastLikeness = LEAST_LIKENESS,
): Item[] {
  // The spaces make pairs of the first and the last letter, which people seldom get wrong.
  const wanted = ` ${word.slice(0, LONGEST_WORD)} `;
  return items
    .map((item) => ({ item, likeness: diceCoefficient(wanted, ` ${nameOf(item)} `) }))
    .filter(({ likeness }) => likeness >= leastLikeness)
    .sort((a, b) => b.likeness - a.likeness)
    .slice(0, 5)
    .map(({ item }) => item);
}

/** A sentence that offers the closest of `known`, or all of them when none is close. */
export function suggest(word: string, known: readonly string[]): string {
  const [meant] = nearest(word, known);
  return meant ? `Did you mean ${meant}?` : `Use one of: ${known.join(', ')}.`;
}
