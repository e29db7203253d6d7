import { memo, type ReactNode, useState } from 'react';
import { useLive } from '@/components/live/queries';
import { setQuery, useQueryChoice, useQueryText } from '@/components/live/url-state';
import { Notice } from '@/components/ui/notice';
import { Panel } from '@/components/ui/panel';
import { RangeButtons } from '@/components/ui/range-buttons';
import { chartRows, type Metric, sampledQueues, troubledQueues } from '@/lib/charts/rows';
import { axisStart, stepMarks } from '@/lib/charts/window';
import { plural } from '@/lib/format/text';
import { formatDuration, SECOND } from '@/lib/format/time';
import { type Range, ranges } from '@/lib/timeline/axis';
import type { Samples, TimelineEvent } from '@/lib/views';
import { FAILING_TITLE, Legend, Plot, percent, useToday } from './parts';
import { MOST_LINES } from './strokes';
import { useSamples } from './use-samples';

const count = new Intl.NumberFormat('en', { notation: 'compact' }).format;
const charts: { metric: Metric; title: string; format(value: number): string; most?: number }[] = [
  { metric: 'livePollers', title: 'Live pollers', format: count },
  { metric: 'backlogCount', title: 'Tasks waiting', format: count },
  { metric: 'backlogAgeSeconds', title: 'Oldest task’s age', format: (age) => formatDuration(age * SECOND) },
  { metric: 'readyReplicas', title: 'Ready replicas', format: count },
  { metric: 'trafficPercentage', title: 'Share of new workflows', format: percent, most: 100 },
  { metric: 'failingPercentage', title: FAILING_TITLE, format: percent, most: 100 },
];

interface Props {
  samples: Samples;
  events: TimelineEvent[];
  buildId: string | undefined;
  queue: string | undefined;
  today: number;
  range: Range;
}

const Charts = memo(function Charts({ samples, events, buildId, queue, today, range }: Props): ReactNode {
  const own = samples.versions.filter((version) => buildId === undefined || version.buildId === buildId);
  const shown = { ...samples, versions: own.slice(0, MOST_LINES) };
  const builds = shown.versions.map((version) => version.buildId);
  const [from, to] = [axisStart(shown, range), Date.parse(samples.to)];
  const marks = stepMarks(events, from, to, builds[0]);
  const plots = charts.map((chart) => ({ ...chart, rows: chartRows(shown, chart.metric, queue) }));
  const unmeasured = plots.filter(({ rows }) => rows.length === 0).map(({ title }) => title);
  if (builds.length === 0)
    return (
      <Notice state="empty" title="Nothing was measured in this range">
        <p>Choose a longer one. Rollcall measures a version only while it watches it.</p>
      </Notice>
    );
  return (
    <div className="grid grid-cols-1 gap-x-4 gap-y-3 sm:grid-cols-2 lg:grid-cols-3">
      {plots
        .filter(({ rows }) => rows.length > 0)
        .map(({ metric, ...chart }) => (
          <figure key={metric} data-chart={metric}>
            <figcaption className="text-xs font-medium">{chart.title}</figcaption>
            <div className="h-32">
              <Plot {...chart} builds={builds} marks={marks} from={from} to={to} today={today} />
            </div>
          </figure>
        ))}
      <div className="note col-span-full flex flex-wrap gap-x-5 gap-y-1">
        <Legend builds={builds} />
        {unmeasured.length > 0 && <p>Not measured: {unmeasured.join('; ').toLowerCase()}.</p>}
        {own.length > builds.length && <p>Not drawn: {plural(own.length - builds.length, 'older version')}.</p>}
        <p>
          Upright lines are rollout steps, of <code>{builds[0]}</code> unless they name another build. A break in a line
          was not measured.
        </p>
      </div>
    </div>
  );
});

/** Of one version, or without a `buildId` of all. */
export function ChartsPanel({ buildId }: { buildId?: string }): ReactNode {
  const { versions } = useLive('deployment');
  const { events } = useLive('timeline');
  const today = useToday();
  const [range, setRange] = useQueryChoice('span', ranges);
  const { data: samples, error, isPlaceholderData, refetch } = useSamples(range, buildId);
  const isShown = (version: { buildId: string }): boolean => buildId === undefined || version.buildId === buildId;
  const queues = sampledQueues({ versions: samples?.versions.filter(isShown) ?? [] });
  const troubled = troubledQueues(versions.filter(isShown).flatMap(({ taskQueues }) => taskQueues));
  // Two queues in trouble must not swap under the reader whenever their backlogs cross.
  const [kept, keep] = useState('');
  if (troubled[0] && !troubled.includes(kept)) keep(troubled[0]);
  const wanted = [useQueryText('queue'), kept, ...troubled];
  const queue = wanted.find((key) => queues.some((each) => each.key === key)) ?? queues[0]?.key;
  const controls = (
    <fieldset aria-label="Queue and time range of the charts" className="flex min-w-0 flex-wrap gap-1.5">
      {queue && (
        <select
          aria-label="Task queue"
          className="button mr-1.5 max-w-64 truncate pr-1"
          value={queue}
          onChange={({ target }) => setQuery({ queue: target.value }, 'replace')}
        >
          {queues.map(({ key, name, type }) => (
            <option key={key} value={key}>
              {name} ({type})
            </option>
          ))}
        </select>
      )}
      <RangeButtons range={range} onChoose={setRange} />
    </fieldset>
  );
  return (
    <Panel title="Charts" aside={controls}>
      <div aria-busy={isPlaceholderData} className="relative grid grid-cols-1 gap-3 aria-busy:[&_svg]:opacity-50">
        {isPlaceholderData && (
          <p className="absolute top-12 left-1/2 z-10 -translate-x-1/2 rounded-md bg-sunken px-3 py-1.5">Loading…</p>
        )}
        {error && (
          <Notice state="failed" title={samples ? 'The charts are out of date' : 'The charts could not be loaded'}>
            <p>{error.message}. That says nothing about your workers.</p>
            <button type="button" className="button" onClick={() => refetch()}>
              Try again
            </button>
          </Notice>
        )}
        {samples && (
          <Charts samples={samples} events={events} buildId={buildId} queue={queue} today={today} range={range} />
        )}
        {!samples && !error && (
          <p data-loading className="grid h-84 place-items-center rounded-md bg-sunken text-muted">
            Loading the charts…
          </p>
        )}
      </div>
    </Panel>
  );
}
