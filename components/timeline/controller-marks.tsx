import type { ReactNode } from 'react';
import { useZone } from '@/components/live/zone';
import { shortTime } from '@/components/ui/time';
import type { Axis } from '@/lib/timeline/axis';
import type { Stretch } from '@/lib/timeline/lanes';
import { captions } from '@/lib/timeline/marks';
import { percent, placeAt } from './geometry';

/** A mark where the controller's version changes. The backdrop draws its line through the lanes. */
export function ControllerRow({ changes, axis }: { changes: Stretch[]; axis: Axis }): ReactNode {
  const zone = useZone();
  if (changes.length === 0) return null;
  const points = changes.map((change) => ({ ...change, to: change.from }));
  return (
    <div className="timeline-row">
      <div className="timeline-label text-muted">Controller</div>
      <div className="relative col-start-2 h-10">
        {changes.map(({ from, event }) => {
          const title = `${event.approximate ? '≈ ' : ''}${shortTime(from, axis.to, zone)}: ${event.summary}`;
          return (
            <button
              key={event.at}
              type="button"
              title={title}
              aria-label={title}
              data-controller-change
              data-moment={event.momentAt ?? ''}
              className="absolute grid size-6 -translate-x-1/2 place-items-center"
              style={placeAt(axis, from)}
            >
              <span className="size-2.5 rotate-45 bg-link" />
            </button>
          );
        })}
        {captions(points, axis).map(({ stretch: { event }, x, endsThere }) => (
          <span
            key={event.at}
            className={`pointer-events-none absolute top-5 bg-surface px-1 text-[11px] whitespace-nowrap ${endsThere ? '-translate-x-full' : ''}`}
            style={{ left: percent(axis, x) }}
          >
            {event.approximate && '≈ '}
            {event.label}
          </span>
        ))}
      </div>
    </div>
  );
}
