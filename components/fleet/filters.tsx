import { useSearchParams } from 'next/navigation';
import type { ReactNode } from 'react';
import { setQuery } from '@/components/live/url-state';
import { FilterSelect } from '@/components/ui/filter-select';
import { Icon } from '@/components/ui/icon';
import { filterQuery, readFleetFilter, shows } from '@/lib/fleet/filter';
import { firstPages } from '@/lib/overview/query';
import type { ListOverview, Show } from '@/lib/views';

const labels: Record<Show, string> = {
  all: 'All',
  attention: 'Needs attention',
  rolling: 'Rolling out',
  deleted: 'Deleted',
};

interface Props {
  overview: ListOverview;
  hasOwners: boolean;
}

export function Filters({ overview: { counts, owners, namespaces }, hasOwners }: Props): ReactNode {
  // The address, which the overview follows a moment later.
  const filter = readFleetFilter(useSearchParams());
  return (
    <fieldset aria-label="Filters" className="flex min-w-0 flex-wrap gap-2 max-xl:order-last max-xl:w-full">
      {filter.q && (
        <button
          type="button"
          className="button max-w-64 border-ink"
          aria-label={`Clear the search for ${filter.q}`}
          onClick={() => setQuery({ q: '', ...firstPages })}
        >
          <span className="truncate">“{filter.q}”</span>
          <Icon name="cross" />
        </button>
      )}
      {shows.map((show) => {
        const count = counts[show];
        if (show === 'deleted' && count === 0 && filter.show !== show) return null;
        return (
          <button
            key={show}
            type="button"
            className="button"
            aria-pressed={filter.show === show}
            onClick={() => setQuery({ ...filterQuery({ ...filter, show }), ...firstPages })}
          >
            {labels[show]} {count}
          </button>
        );
      })}
      {(filter.owner || hasOwners) && (
        <FilterSelect name="owner" label="Owner" value={filter.owner} values={owners} clears={firstPages} />
      )}
      <FilterSelect
        name="namespace"
        label="Namespace"
        value={filter.namespace}
        values={namespaces}
        clears={firstPages}
      />
    </fieldset>
  );
}
