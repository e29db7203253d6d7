import type { ReactNode } from 'react';
import { setQuery } from '@/components/live/url-state';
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

interface ChoiceProps {
  name: 'owner' | 'namespace';
  label: string;
  value: string;
  values: string[];
}

function Choice({ name, label, value, values }: ChoiceProps): ReactNode {
  const names = [...new Set([value, ...values])].filter(Boolean).sort();
  return (
    <select
      aria-label={label}
      className={`button w-36 truncate pr-1 max-sm:w-24 max-sm:grow ${value ? 'border-ink' : ''}`}
      value={value}
      onChange={({ target }) => setQuery({ [name]: target.value }, 'replace')}
    >
      <option value="">All {name}s</option>
      {names.map((each) => (
        <option key={each} value={each}>
          {name === 'owner' && each === NO_OWNER ? 'No owner' : each}
        </option>
      ))}
    </select>
  );
}

interface Props {
  /** The whole fleet. */
  deployments: DeploymentSummary[];
  view: FleetView;
}

export function Filters({ deployments, view: { filter, scope } }: Props): ReactNode {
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
        <Choice
          name="owner"
          label="Owner"
          value={filter.owner}
          values={deployments.map(({ owner }) => owner ?? NO_OWNER)}
        />
      )}
      <Choice
        name="namespace"
        label="Namespace"
        value={filter.namespace}
        values={deployments.map(({ namespace }) => namespace)}
      />
    </fieldset>
  );
}
