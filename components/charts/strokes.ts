import type { SVGAttributes } from 'react';

const dashes = [undefined, '6 3', '2 3', '10 3 2 3', '1 5'];

export const MOST_LINES = dashes.length;

type Stroke = Pick<SVGAttributes<SVGElement>, 'stroke' | 'strokeWidth' | 'strokeOpacity' | 'strokeDasharray'>;

/** Lines often lie on each other. So the first of several is a wide band, on which the others' dashes show. */
export function strokeOf(place: number, count: number): Stroke {
  const width = place === 0 && count > 1 ? { strokeWidth: 6, strokeOpacity: 0.5 } : { strokeWidth: 2 };
  return { stroke: `var(--line-${place + 1})`, strokeDasharray: dashes[place], ...width };
}
