import type { ReactNode } from 'react';
import { useFrozenAt } from '@/components/live/rendered';
import { setQuery } from '@/components/live/url-state';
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
  const filters = [
    { name: 'owner', label: 'Owner', values: owners },
    { name: 'namespace', label: 'Namespace', values: namespaces },
  ] as const;
  return (
    <fieldset aria-label="Filters" className="flex min-w-0 flex-wrap gap-2">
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
      {filters.map(({ name, label, values }) => {
        const options = [...new Set([params[name] ?? '', ...values])].filter(Boolean).sort();
        return (
          (params[name] || options.some((option) => option !== NO_OWNER)) && (
            <select
              key={name}
              aria-label={label}
              className={`button truncate pr-1 ${name === 'owner' ? 'w-28' : 'w-36'}`}
              value={params[name] ?? ''}
              onChange={({ target }) => setQuery({ [name]: target.value, cursor: '' })}
            >
              <option value="">All {name}s</option>
              {options.map((option) => (
                <option key={option} value={option}>
                  {option === NO_OWNER ? 'No owner' : option}
                </option>
              ))}
            </select>
          )
        );
      })}
    </fieldset>
  );
}
