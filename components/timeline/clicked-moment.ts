import type { MouseEvent } from 'react';
import { iso } from '@/lib/format/time';
import { type Axis, timeAt } from '@/lib/timeline/axis';

/** The time under the pointer, or the moment of the mark that was chosen. `first` is the page's oldest moment. */
export function clickedMoment(click: MouseEvent<HTMLElement>, axis: Axis, first = iso(axis.from)): string | null {
  const { target, currentTarget: scroller, clientX, detail: clicks } = click;
  const plot = scroller.querySelector('[data-plot]')?.getBoundingClientRect();
  if (!plot || !(target instanceof Element) || target.closest('a, .timeline-label, [data-upcoming]')) return null;
  // Some browsers count a drag of the scroll bar as a click.
  if (target === scroller) return null;
  const mark = target.closest<HTMLElement>('[data-moment]');
  // No view shows an event before its own moment, and none is older than the first.
  const earliest = mark?.dataset.moment || first;
  const isByKey = clicks === 0;
  if (isByKey || (mark && mark.dataset.lasts === undefined)) return mark ? earliest : null;
  if (clientX > plot.right) return null;
  return iso(Math.max(timeAt(axis, (axis.width * (clientX - plot.left)) / plot.width), Date.parse(earliest)));
}
