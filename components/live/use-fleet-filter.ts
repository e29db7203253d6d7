import { useSearchParams } from 'next/navigation';
import { useMemo } from 'react';
import { type FleetFilter, readFleetFilter } from '@/lib/fleet/filter';

export function useFleetFilter(): FleetFilter {
  const query = useSearchParams();
  return useMemo(() => readFleetFilter(query), [query]);
}
