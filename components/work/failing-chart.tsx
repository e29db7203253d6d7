import { memo, type ReactNode } from 'react';
import { FAILING_TITLE, Legend, NoChart, Plot, percent, useToday } from '@/components/charts/parts';
import { useSamples } from '@/components/charts/use-samples';
import { useLive } from '@/components/live/queries';
import { chartRows } from '@/lib/charts/rows';
import { axisStart, stepMarks } from '@/lib/charts/window';
import { SECOND } from '@/lib/format/time';
import type { Comparison, Samples, TimelineEvent } from '@/lib/views';

/** Shows how the old build did just before, and keeps the first step clear of the axis. */
const LEAD_UP_MS = 30 * SECOND;
/** The smallest that fits, since 1% against 8% would not show on the largest. */
const scales = [10, 20, 50, 100];

interface Props extends Pick<Comparison, 'buildId' | 'against'> {
  samples: Samples;
  events: TimelineEvent[];
  today: number;
}

const Lines = memo(function Lines({ buildId, against, samples, events, today }: Props): ReactNode {
  const builds = [buildId, against];
  const versions = builds.map(
    (id) => samples.versions.find((each) => each.buildId === id) ?? { buildId: id, samples: [] },
  );
  const shown = { ...samples, versions };
  const rows = chartRows(shown, 'failingPercentage', undefined);
  const [from, to] = [axisStart(shown, 'fit'), Date.parse(samples.to)];
  const most = scales.find((top) => rows.every(({ values }) => values.every((value) => (value ?? 0) <= top)));
  const marks = stepMarks(events, from, to, buildId);
  return <Plot title={FAILING_TITLE} format={percent} {...{ builds, rows, marks, from, to, today, most }} />;
});

export function FailingChart({ comparison: { buildId, against, since } }: { comparison: Comparison }): ReactNode {
  const { events } = useLive('timeline');
  const today = useToday();
  const { data: samples, error, isPlaceholderData } = useSamples('fit', buildId, Date.parse(since) - LEAD_UP_MS);
  return (
    <figure data-chart="comparison" aria-busy={isPlaceholderData} className="min-w-0 aria-busy:[&_svg]:opacity-50">
      <figcaption className="note font-medium">{FAILING_TITLE}</figcaption>
      <div className="h-44">
        {error ? (
          <NoChart>The chart could not be loaded. {error.message}.</NoChart>
        ) : samples ? (
          <Lines {...{ buildId, against, samples, events, today }} />
        ) : (
          <div data-loading className="size-full rounded-md bg-sunken" />
        )}
      </div>
      <div className="note flex flex-wrap gap-x-5 gap-y-1">
        <Legend builds={[buildId, against]} />
      </div>
    </figure>
  );
}
