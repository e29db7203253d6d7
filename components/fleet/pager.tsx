import type { ReactNode } from 'react';
import { setQuery } from '@/components/live/url-state';
import { type ListName, pageParams } from '@/lib/overview/query';
import type { Range } from '@/lib/views';

interface Props {
  list: ListName;
  range: Range;
  /** Leads to the top of the list, where the next page is read from. */
  onTurn: () => void;
}

export function Pager({ list, range: { page, start, end, total }, onTurn }: Props): ReactNode {
  const button = (label: string, to: number, isOff: boolean): ReactNode => (
    <button
      type="button"
      className="button text-ink disabled:text-muted"
      disabled={isOff}
      onClick={() => {
        setQuery({ [pageParams[list]]: to > 1 ? String(to) : '' });
        onTurn();
      }}
    >
      {label}
    </button>
  );
  return (
    <nav aria-label={`Pages of ${list}`} className="flex flex-wrap items-center gap-3">
      {start + 1} to {end} of {total}, worst first.
      {button('Previous', page - 1, start === 0)}
      {button('Next', page + 1, end === total)}
    </nav>
  );
}
