import { type UseQueryResult, useQuery } from '@tanstack/react-query';
import { useNow } from '@/components/live/clock';
import { useConnection } from '@/components/live/provider';
import { fetchJson, useLive } from '@/components/live/queries';
import { useFrozenAt } from '@/components/live/rendered';
import { limits } from '@/lib/api/limits';
import { axisStart, chartWindow } from '@/lib/charts/window';
import { DAY, iso, isoOrNull, MINUTE, SECOND } from '@/lib/format/time';
import { apiUrl } from '@/lib/links/urls';
import { refKey } from '@/lib/observation/ref';
import type { Range } from '@/lib/timeline/axis';
import type { Samples } from '@/lib/views';

/** About as often as the chart would move by a pixel. */
function refreshMs(samples: Samples | undefined, range: Range): number {
  const length = samples ? Date.parse(samples.to) - axisStart(samples, range) : 0;
  return Math.min(5 * MINUTE, Math.max(10 * SECOND, length / 360));
}

/** `since` replaces the start of the range. */
export function useSamples(range: Range, buildId: string | undefined, since?: number): UseQueryResult<Samples> {
  const deployment = useLive('deployment');
  const { events } = useLive('timeline');
  const { recording } = useLive('status');
  const at = useFrozenAt();
  const now = useNow();
  const isRunning = useConnection() === 'live' && recording?.playing !== false;
  return useQuery({
    queryKey: ['samples', range, refKey(deployment), buildId, since, at, recording?.playing],
    queryFn: () => {
      const { from, to } = chartWindow(range, events, buildId, now);
      // The server's present is a little later than ours.
      const start = Math.max(since ?? from, (to ?? now) - limits.rangeMs + DAY);
      // Viewers who ask for the same start share one reading.
      const common = to === null && at === null ? start - (start % (10 * SECOND)) : start;
      return fetchJson<Samples>(apiUrl.samples(deployment, iso(common), isoOrNull(to) ?? at ?? undefined));
    },
    // From moment to moment the charts stay in place, dimmed.
    placeholderData: (previous) => previous,
    refetchInterval: ({ state }) => isRunning && refreshMs(state.data, range),
    gcTime: MINUTE,
    retry: 1,
    networkMode: 'always',
  });
}
