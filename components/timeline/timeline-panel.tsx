import type { ReactNode } from 'react';
import { useQueryChoice } from '@/components/live/url-state';
import { PhaseMark } from '@/components/ui/chip';
import { EmptyPanel, Panel } from '@/components/ui/panel';
import { RangeButtons } from '@/components/ui/range-buttons';
import { plural } from '@/lib/format/text';
import { ranges } from '@/lib/timeline/axis';
import { recentVersions } from '@/lib/timeline/lanes';
import { momentsOf } from '@/lib/timeline/moments';
import type { DeploymentView, TimelineEvent } from '@/lib/views';
import { phases } from '@/lib/views/health';
import { Chart } from './chart';
import { EventTable } from './event-table';
import { LiveStepper } from './stepper';

export function TimelinePanel({
  deployment,
  events,
}: {
  deployment: DeploymentView;
  events: TimelineEvent[];
}): ReactNode {
  const [range, setRange] = useQueryChoice('range', ranges);
  const [view, setView] = useQueryChoice('view', ['chart', 'table']);
  const [lanes, setLanes] = useQueryChoice('lanes', ['recent', 'all'], 'replace');
  const recent = recentVersions(deployment.versions);
  const older = deployment.versions.length - recent.length;
  if (recent.length === 0)
    return <EmptyPanel title="Versions">Rollcall has seen no version of this deployment yet.</EmptyPanel>;
  const controls = (
    <div className="flex flex-wrap items-center gap-x-3 gap-y-2 max-sm:contents">
      {view === 'chart' && (
        <div className="mr-3 flex flex-wrap gap-x-2.5 text-xs max-md:hidden">
          {phases.map((phase) => (
            <PhaseMark key={phase} phase={phase} />
          ))}
        </div>
      )}
      <fieldset aria-label="Time range and form" className="flex gap-1.5 max-sm:order-last max-sm:w-full">
        {view === 'chart' && <RangeButtons range={range} onChoose={setRange} />}
        <button
          type="button"
          className="button ml-1.5"
          aria-pressed={view === 'table'}
          onClick={() => setView(view === 'table' ? 'chart' : 'table')}
        >
          Table
        </button>
      </fieldset>
      <LiveStepper moments={momentsOf(events)} />
    </div>
  );
  return (
    <Panel title="Versions" aside={controls}>
      {view === 'table' ? (
        <EventTable deployment={deployment} events={events} showsBuild />
      ) : (
        <Chart
          deployment={deployment}
          versions={lanes === 'all' ? deployment.versions : recent}
          events={events}
          range={range}
        />
      )}

      {view === 'chart' && older > 0 && (
        <button
          type="button"
          className="link text-xs"
          aria-expanded={lanes === 'all'}
          onClick={() => setLanes(lanes === 'all' ? 'recent' : 'all')}
        >
          {lanes === 'all' ? 'Hide' : 'Show'} {plural(older, 'older version')}
        </button>
      )}
    </Panel>
  );
}
