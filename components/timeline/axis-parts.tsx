import type { ReactNode } from 'react';
import { useZone } from '@/components/live/zone';
import { timeParts } from '@/components/ui/time';
import { DAY, formatDuration, HOUR } from '@/lib/format/time';
import type { Axis } from '@/lib/timeline/axis';
import type { Stretch } from '@/lib/timeline/lanes';
import { captions } from '@/lib/timeline/marks';
import { placeAt, placeOver } from './geometry';
import { CaptionText } from './outages';

/** In one unit, which is all that a shortened stretch has room for. */
function roughly(length: number): string {
  return formatDuration(length < HOUR ? length : Math.round(length / HOUR) * HOUR);
}

export function AxisLabels({ axis, endLabel }: { axis: Axis; endLabel: string }): ReactNode {
  const zone = useZone();
  const byDay = axis.linear && axis.to - axis.from > DAY;
  const labels = axis.ticks.map((tick, index) => {
    const { date, day, clock } = timeParts(tick, zone);
    // The date goes where it changes, and on the last tick, since the first may be scrolled out of sight.
    const before = (index < axis.ticks.length - 1 && axis.ticks[index - 1]) || axis.to;
    const isDated = !byDay && date !== timeParts(before, zone).date;
    return { tick, above: isDated && day, text: byDay ? day : axis.linear ? clock.slice(0, 5) : clock };
  });
  return (
    <div className="timeline-row h-10 whitespace-nowrap text-muted">
      <div className="timeline-label max-sm:hidden" />
      <div className="relative col-start-2">
        {labels.map(({ tick, above, text }) => (
          <span key={tick} className="absolute text-[11.5px] tabular-nums" style={placeAt(axis, tick)}>
            {above && <span className="absolute -top-3.5 font-medium">{above} </span>}
            {text}
          </span>
        ))}
        {axis.segments
          .filter(({ shortened }) => shortened)
          .map((segment) => (
            <span
              key={segment.from}
              data-shortened
              title={`${formatDuration(segment.to - segment.from)} with no step, drawn shorter`}
              className="absolute top-[19px] overflow-hidden text-center text-[11px]"
              style={placeOver(axis, segment)}
            >
              ⋯ {roughly(segment.to - segment.from)}
            </span>
          ))}
        <span className="absolute right-0 translate-x-1/2 font-semibold text-ink">{endLabel}</span>
      </div>
    </div>
  );
}

export function Backdrop({ axis, gaps, changes }: { axis: Axis; gaps: Stretch[]; changes: Stretch[] }): ReactNode {
  const shown = gaps.filter(({ to }) => to > axis.from);
  return (
    <div data-plot className="absolute top-5 right-(--future) bottom-5 left-(--label)">
      {axis.ticks.map((tick) => (
        <div key={tick} className="absolute h-full border-l border-line" style={placeAt(axis, tick)} />
      ))}
      {changes.map(({ from, event }) => (
        <div
          key={event.at}
          className="absolute top-5 bottom-0 border-l border-dashed border-link"
          style={placeAt(axis, from)}
        />
      ))}
      {shown.map((gap) => (
        <div
          key={gap.from}
          data-not-watching
          className="hatched absolute top-5 bottom-0 min-w-1"
          style={placeOver(axis, gap)}
        />
      ))}
      <div className="absolute top-full w-full text-muted">
        {captions(shown, axis).map((caption) => (
          <CaptionText key={caption.stretch.from} caption={caption} axis={axis}>
            not watching
          </CaptionText>
        ))}
      </div>
      <div className="absolute left-full h-full border-l-[1.5px] border-muted" />
    </div>
  );
}
