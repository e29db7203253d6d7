import {
  type CSSProperties,
  type MouseEvent,
  type ReactNode,
  type SyntheticEvent,
  useEffect,
  useRef,
  useState,
} from 'react';
import { useNow } from '@/components/live/clock';
import { useConnection } from '@/components/live/provider';
import { useLive } from '@/components/live/queries';
import { useTravel } from '@/components/live/travel';
import { iso } from '@/lib/format/time';
import { type Axis, fitAxis, linearAxis, type Range, timeAt } from '@/lib/timeline/axis';
import { buildLanes, controllerChanges, stretchesOf } from '@/lib/timeline/lanes';
import { futureSteps } from '@/lib/timeline/marks';
import { momentsOf } from '@/lib/timeline/moments';
import type { DeploymentView, TimelineEvent, VersionView } from '@/lib/views';
import { AxisLabels, Backdrop } from './axis-parts';
import { ControllerRow } from './controller-marks';
import { LaneRow } from './lane-row';
import { Outages } from './outages';

interface Props {
  deployment: DeploymentView;
  versions: VersionView[];
  events: TimelineEvent[];
  range: Range;
}

/** The time under the pointer, or the moment of the mark that was chosen. `first` is the page's oldest moment. */
function clickedMoment(click: MouseEvent<HTMLElement>, axis: Axis, first = iso(axis.from)): string | null {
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

export function Chart({ deployment, versions, events, range }: Props): ReactNode {
  const clock = useNow();
  const heardAt = Date.parse(useLive('status').now);
  // Without the stream, we cannot claim that any bar has grown.
  const connection = useConnection();
  const lost = connection === 'lost';
  const now = lost ? heardAt : clock;
  const scroller = useRef<HTMLElement>(null);
  const [scrolls, setScrolls] = useState(false);
  useEffect(() => setScrolls(scroller.current !== null && scroller.current.scrollWidth > scroller.current.clientWidth));
  const [plotWidth, setPlotWidth] = useState(0);
  useEffect(() => {
    const plot = scroller.current?.querySelector('[data-plot]');
    if (!plot) return;
    const observer = new ResizeObserver(() => setPlotWidth(plot.clientWidth));
    observer.observe(plot);
    return () => observer.disconnect();
  }, []);
  const [detail, setDetail] = useState<string | null>(null);
  const lanes = buildLanes(versions, events, now);
  const gaps = stretchesOf(events, 'not-watching', now);
  const shared = stretchesOf(
    events.filter(({ buildId }) => buildId === null),
    'finding-opened',
    now,
  );
  const changes = controllerChanges(events, now);
  const axis =
    range === 'fit' ? fitAxis(lanes, [...gaps, ...shared, ...changes], now, plotWidth) : linearAxis(range, now);
  const shownChanges = changes.filter(({ from }) => from >= axis.from);
  const future = futureSteps(deployment.upcoming);
  const sizes = {
    '--past': `${Math.round(axis.width)}px`,
    '--all-steps': `${Math.max(future.width, 16)}px`,
    '--next-step': `${future.steps[0]?.width ?? 16}px`,
  } as CSSProperties;
  const hints = [
    scrolls && '← Scroll for earlier steps.',
    range === 'fit' && 'Not to scale: short steps are widened.',
    axis.segments.some(({ shortened }) => shortened) && '⋯ marks a quiet stretch, drawn shorter.',
    lanes.some(({ bars }) => bars.some(({ event }) => event.approximate)) && '≈ marks an approximate start.',
    'Select a point to see that moment.',
  ];
  // A title alone reaches neither the keyboard nor a finger.
  const describe = ({ target }: SyntheticEvent): void =>
    setDetail(target instanceof Element ? (target.closest('[title]')?.getAttribute('title') ?? null) : null);
  const { travel } = useTravel();
  function goToMoment(click: MouseEvent<HTMLElement>): void {
    const [first] = momentsOf(events, versions.length === 1 ? versions[0]?.buildId : undefined);
    const moment = clickedMoment(click, axis, first);
    if (moment) travel(moment);
  }
  return (
    <>
      {/* Reversed, so that it starts scrolled to the present. */}
      {/* biome-ignore lint/a11y/useKeyWithClickEvents: each mark is a button, and the stepper has the arrow keys */}
      <section
        ref={scroller}
        aria-label="Timeline"
        className="-mt-2.5 flex flex-row-reverse overflow-x-auto pt-3.5"
        data-steps
        onClick={goToMoment}
        onFocus={describe}
        onPointerOver={describe}
        onPointerLeave={({ pointerType }) => pointerType === 'mouse' && setDetail(null)}
      >
        <div className="timeline relative shrink-0 grow cursor-pointer pb-5 text-xs" style={sizes}>
          <Backdrop axis={axis} gaps={gaps} changes={shownChanges} />
          <AxisLabels axis={axis} endLabel={lost || connection === 'frozen' ? 'then' : 'now'} />
          {lanes.map((lane) => (
            <LaneRow key={lane.version.buildId} deployment={deployment} lane={lane} axis={axis} future={future.steps} />
          ))}
          <ControllerRow changes={shownChanges} axis={axis} />
          {shared.some(({ to }) => to > axis.from) && (
            <div className="timeline-row">
              <div className="timeline-label text-muted">Whole deployment</div>
              <div className="col-start-2 pt-1 pb-2">
                <Outages outages={shared} axis={axis} />
              </div>
            </div>
          )}
        </div>
      </section>
      {/* The hints keep their room, so that what is below stays in place. */}
      <p className="note mt-1 grid grid-cols-1 *:col-start-1 *:row-start-1">
        <span className={detail ? 'invisible' : ''}>
          {hints.filter(Boolean).join(' ')} <span className="max-sm:hidden">← and → step through events.</span>
        </span>
        <span>{detail}</span>
      </p>
    </>
  );
}
