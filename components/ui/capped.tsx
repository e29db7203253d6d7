import { type ReactNode, useState } from 'react';

/** The first few of a list that may be long, and the button that shows the rest. */
export function useCapped<Item>(items: Item[], most: number, noun: string): [Item[], ReactNode] {
  const [all, setAll] = useState(false);
  if (items.length <= most) return [items, null];
  return [
    all ? items : items.slice(0, most),
    <button
      key="more"
      type="button"
      className="link mt-2 justify-self-start text-xs"
      aria-expanded={all}
      onClick={() => setAll(!all)}
    >
      {all ? `Show fewer ${noun}` : `Show all ${items.length} ${noun}`}
    </button>,
  ];
}
