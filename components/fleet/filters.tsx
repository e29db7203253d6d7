import type { ReactNode } from 'react';
import { useRuleNames } from '@/components/live/provider';
import { setQuery } from '@/components/live/url-state';
import { Icon } from '@/components/ui/icon';
import { type FleetFilter, filterFleet, type Show, shows } from '@/lib/fleet/filter';
import type { DeploymentSummary } from '@/lib/views';

const labels: Record<Show, string> = {
  all: 'All',
  attention: 'Needs attention',
  rolling: 'Rolling out',
  deleted: 'Deleted',
};

interface Props {
  deployments: DeploymentSummary[];
  filter: FleetFilter;
  onShow: (show: Show) => void;
}

export function Filters({ deployments, filter, onShow }: Props): ReactNode {
  const rules = useRuleNames();
  const namespaces = [...new Set([filter.namespace, ...deployments.map(({ namespace }) => namespace)])]
    .filter(Boolean)
    .sort();
  return (
    <fieldset aria-label="Filters" className="flex min-w-0 flex-wrap gap-2 max-lg:order-last max-lg:w-full">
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
        const count = filterFleet(deployments, { ...filter, show }, rules).length;
        if (show === 'deleted' && count === 0 && filter.show !== show) return null;
        return (
          <button
            key={show}
            type="button"
            className="button"
            aria-pressed={filter.show === show}
            onClick={() => onShow(show)}
          >
            {labels[show]} {count}
          </button>
        );
      })}
      <select
        aria-label="Namespace"
        className="button w-36 truncate pr-1"
        value={filter.namespace}
        onChange={(event) => setQuery({ namespace: event.target.value })}
      >
        <option value="">All namespaces</option>
        {namespaces.map((namespace) => (
          <option key={namespace}>{namespace}</option>
        ))}
      </select>
    </fieldset>
  );
}
