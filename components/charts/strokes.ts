const dashes = [undefined, '6 3', '2 3', '10 3 2 3', '1 5'];

export const MOST_LINES = dashes.length;

/** Lines often lie on each other, and colour alone would not tell them apart. */
export function strokeOf(place: number): { stroke: string; strokeWidth: number; strokeDasharray?: string } {
  return { stroke: `var(--line-${place + 1})`, strokeWidth: 2, strokeDasharray: dashes[place] };
}
