import type { ReactNode } from 'react';
import { useFrozenAt } from '@/components/live/rendered';
import { setQuery } from '@/components/live/url-state';
import { FilterSelect } from '@/components/ui/filter-select';
import { NO_OWNER } from '@/lib/fleet/filter';
import { parseDuration } from '@/lib/format/time';
import type { ActivityParams } from '@/lib/links/urls';

const DEFAULT_RANGE = '12h';
const ranges = { [DEFAULT_RANGE]: '12 h', '24h': '24 h', '7d': '7 d', '30d': '30 d' };

export interface Choices {
  owners: string[];
  namespaces: string[];
}

export function Controls({ params, owners, namespaces }: Choices & { params: ActivityParams }): ReactNode {
  const isFrozen = useFrozenAt() !== null;
  const length = params.from || (params.to && !isFrozen) ? null : parseDuration(params.last ?? DEFAULT_RANGE);
  return (
    <fieldset aria-label="Filters" className="flex min-w-0 flex-wrap gap-x-2 gap-y-1 max-sm:w-full">
      {Object.entries(ranges).map(([last, label]) => (
        <button
          key={last}
          type="button"
          className="button"
          aria-pressed={parseDuration(last) === length}
          onClick={() => setQuery({ last: last === DEFAULT_RANGE ? '' : last, from: '', to: '', cursor: '' })}
        >
          {label}
        </button>
      ))}
      <span className="w-full sm:hidden" />
      {(params.owner || owners.some((owner) => owner !== NO_OWNER)) && (
        <FilterSelect name="owner" label="Owner" value={params.owner ?? ''} values={owners} clears={{ cursor: '' }} />
      )}
      <FilterSelect
        name="namespace"
        label="Namespace"
        value={params.namespace ?? ''}
        values={namespaces}
        clears={{ cursor: '' }}
      />
    </fieldset>
  );
}
