import type { ReactNode } from 'react';
import { useUnfolded } from '@/components/live/url-state';

/** The first few of a list that may be long, and the button that shows the rest. `owners` tell like lists apart. */
export function useCapped<Item>(items: Item[], most: number, noun: string, ...owners: string[]): [Item[], ReactNode] {
  const [all, toggle] = useUnfolded(noun, ...owners);
  if (items.length <= most) return [items, null];
  return [
    all ? items : items.slice(0, most),
    <button
      key="more"
      type="button"
      className="link mt-2 justify-self-start text-xs"
      aria-expanded={all}
      onClick={toggle}
    >
      {all ? `Show fewer ${noun}` : `Show all ${items.length} ${noun}`}
    </button>,
  ];
}
