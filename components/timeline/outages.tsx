import type { ReactNode } from 'react';
import { useZone } from '@/components/live/zone';
import { formatSpan } from '@/lib/format/time';
import type { Axis } from '@/lib/timeline/axis';
import type { Stretch } from '@/lib/timeline/lanes';
import { type Caption, captionOf, captions, stopsWork } from '@/lib/timeline/marks';
import { during } from './during';
import { percent, placeOver } from './geometry';

export function CaptionText({
  caption: { stretch, x, endsThere },
  axis,
  children,
}: {
  caption: Caption;
  axis: Axis;
  children: ReactNode;
}): ReactNode {
  return (
    <span
      className={`absolute top-1 rounded-sm bg-surface text-[11px] leading-[14px] whitespace-nowrap ${endsThere ? '-translate-x-full pr-1' : ''} ${stopsWork(stretch) ? 'text-critical' : 'text-muted'}`}
      style={{ left: percent(axis, x) }}
    >
      {children}, {stretch.isUncertain && '≈ '}
      {formatSpan(stretch.from, stretch.to)}
    </span>
  );
}

export function Outages({ outages, axis }: { outages: Stretch[]; axis: Axis }): ReactNode {
  const zone = useZone();
  const shown = outages.filter(({ to }) => to > axis.from).sort((a, b) => Number(stopsWork(a)) - Number(stopsWork(b)));
  if (shown.length === 0) return null;
  const keyOf = ({ event, from }: Stretch): string => `${event.findingId} ${from}`;
  return (
    <div className="relative mt-[3px] h-4">
      {shown.map((outage) => {
        const title = `${outage.event.rule}, ${during(outage, axis.to, zone)}: ${outage.event.summary}`;
        const color = stopsWork(outage) ? 'h-1 bg-critical' : 'h-[3px] bg-warning/55';
        return (
          <button
            key={keyOf(outage)}
            type="button"
            title={title}
            aria-label={title}
            data-outage={outage.event.rule}
            data-moment={outage.event.momentAt ?? ''}
            data-lasts
            className="absolute flex h-full min-w-1"
            style={placeOver(axis, outage)}
          >
            <span className={`w-full rounded-full ${color}`} />
          </button>
        );
      })}
      <div className="pointer-events-none">
        {captions(shown, axis).map((caption) => (
          <CaptionText key={keyOf(caption.stretch)} caption={caption} axis={axis}>
            {captionOf(caption.stretch)}
          </CaptionText>
        ))}
      </div>
    </div>
  );
}
