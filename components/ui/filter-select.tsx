import type { ReactNode } from 'react';
import { setQuery } from '@/components/live/url-state';
import { NO_OWNER } from '@/lib/fleet/filter';

interface Props {
  name: 'owner' | 'namespace';
  label: string;
  value: string;
  values: string[];
  /** Parameters that make no sense under another filter, each with an empty value. */
  clears?: Record<string, string>;
}

export function FilterSelect({ name, label, value, values, clears }: Props): ReactNode {
  const names = [...new Set([value, ...values])].filter(Boolean).sort();
  return (
    <select
      aria-label={label}
      className={`button w-36 truncate pr-1 max-sm:w-24 max-sm:grow ${value ? 'border-ink' : ''}`}
      value={value}
      onChange={({ target }) => setQuery({ [name]: target.value, ...clears }, 'replace')}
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
