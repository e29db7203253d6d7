import type { ReactNode } from 'react';
import { setQuery } from '@/components/live/url-state';
import { FilterSelect } from '@/components/ui/filter-select';
import { Icon } from '@/components/ui/icon';
import { filterQuery, isShown, NO_OWNER, type Show, shows } from '@/lib/fleet/filter';
import type { FleetView } from '@/lib/fleet/view';
import type { DeploymentSummary } from '@/lib/views';

const labels: Record<Show, string> = {
  all: 'All',
  attention: 'Needs attention',
  rolling: 'Rolling out',
  deleted: 'Deleted',
};

interface Props {
  /** The whole fleet. */
  deployments: DeploymentSummary[];
  view: FleetView;
}

export function Filters({ deployments, view: { filter, scope } }: Props): ReactNode {
  return (
    <fieldset aria-label="Filters" className="flex min-w-0 flex-wrap gap-2 max-xl:order-last max-xl:w-full">
      {filter.q && (
        <button
          type="button"
          className="button max-w-64 border-ink"
          aria-label={`Clear the search for ${filter.q}`}
          onClick={() => setQuery({ q: '' })}
        >
          <span className="truncate">“{filter.q}”</span>
          <Icon name="cross" />
        </button>
      )}
      {shows.map((show) => {
        const count = scope.filter((summary) => isShown(summary, show)).length;
        if (show === 'deleted' && count === 0 && filter.show !== show) return null;
        return (
          <button
            key={show}
            type="button"
            className="button"
            aria-pressed={filter.show === show}
            onClick={() => setQuery(filterQuery({ ...filter, show }))}
          >
            {labels[show]} {count}
          </button>
        );
      })}
      {(filter.owner || deployments.some(({ owner }) => owner)) && (
        <FilterSelect
          name="owner"
          label="Owner"
          value={filter.owner}
          values={deployments.map(({ owner }) => owner ?? NO_OWNER)}
        />
      )}
      <FilterSelect
        name="namespace"
        label="Namespace"
        value={filter.namespace}
        values={deployments.map(({ namespace }) => namespace)}
      />
    </fieldset>
  );
}
