import type { ReactNode } from 'react';
import { useZone } from '@/components/live/zone';
import { Icon } from '@/components/ui/icon';
import { phaseStyles } from '@/components/ui/status-styles';
import { shortTime } from '@/components/ui/time';
import { isWebUrl } from '@/lib/links/urls';
import type { Axis } from '@/lib/timeline/axis';
import type { Bar, GateMark } from '@/lib/timeline/lanes';
import type { FutureStep } from '@/lib/timeline/marks';
import { during } from './during';
import { placeAt, placeOver } from './geometry';

function stepLabel(phase: Bar['phase'], percentage: number | null | undefined): string {
  if (phase === 'unknown') return 'Unknown';
  return phase === 'ramping' && percentage != null ? `${percentage}%` : phaseStyles[phase].label;
}

const ownFills = { ramping: 'bg-ramping-soft', unknown: 'text-muted inset-ring inset-ring-pending' };

export function PhaseBar({ bar, axis }: { bar: Bar; axis: Axis }): ReactNode {
  const zone = useZone();
  const { phase, event } = bar;
  const label = `${event.approximate ? '≈ ' : ''}${stepLabel(phase, event.percentage)}`;
  const title = `${event.buildId}: ${phase === 'ramping' && event.percentage != null ? `ramping ${event.percentage}%` : phase}, ${during(bar, axis.to, zone)}`;
  const shared = {
    type: 'button',
    title,
    'aria-label': title,
    'data-phase': phase,
    'data-moment': event.momentAt ?? '',
    'data-build': event.buildId,
    'data-percentage': event.percentage ?? undefined,
    style: placeOver(axis, bar),
  } as const;
  if (phase === 'pruned') {
    return (
      <button {...shared} className="absolute h-full min-w-4 truncate pl-1 text-left text-clip text-muted">
        <Icon name="slashed" /> {label}
      </button>
    );
  }
  const fill = phase === 'unknown' || phase === 'ramping' ? ownFills[phase] : phaseStyles[phase].fill;
  return (
    <button
      {...shared}
      data-lasts
      className={`@container absolute h-full min-w-1 overflow-clip rounded border-r-2 border-surface text-left whitespace-nowrap -outline-offset-2 ${fill}`}
    >
      {phase === 'ramping' && (
        <span className="absolute inset-x-0 bottom-0 bg-ramping" style={{ height: `${event.percentage ?? 0}%` }} />
      )}
      <span className="sticky left-(--label) block w-fit max-w-full truncate pl-[7px] @max-[36px]:hidden">{label}</span>
    </button>
  );
}

const gateMarkStyles = {
  running: { icon: 'clock', color: 'text-muted' },
  passed: { icon: 'check', color: 'text-healthy' },
  failed: { icon: 'cross', color: 'text-critical' },
} as const;

export function Gate({ gate: { at, result, event }, axis }: { gate: GateMark; axis: Axis }): ReactNode {
  const { icon, color } = gateMarkStyles[result];
  // Only the fitted axis leaves room for the mark beside the bar's label.
  const size = axis.linear ? '-top-2 -ml-2 size-4 text-[9px]' : 'top-0.5 -ml-[26px] size-[22px]';
  const title = `${shortTime(at, axis.to, useZone())}: ${event.summary}`;
  const shared = {
    title,
    'aria-label': title,
    'data-gate': result,
    'data-moment': event.momentAt ?? '',
    style: placeAt(axis, at),
    className: `absolute grid place-items-center rounded-full border-[1.5px] bg-surface ${size} ${color}`,
  };
  if (!event.url || !isWebUrl(event.url))
    return (
      <button type="button" {...shared}>
        <Icon name={icon} />
      </button>
    );
  return (
    <a href={event.url} target="_blank" rel="noreferrer" {...shared}>
      <Icon name={icon} />
    </a>
  );
}

export function FutureBar({
  step: { buildId, phase, percentage, at, x, width },
  now,
}: {
  step: FutureStep;
  now: number;
}): ReactNode {
  const zone = useZone();
  const label = stepLabel(phase, percentage);
  const title = `${buildId}: ${label} is still to come${at ? `, due ${shortTime(Date.parse(at), now, zone)}` : ''}`;
  return (
    <button
      type="button"
      title={title}
      aria-label={title}
      data-upcoming={phase}
      className={`absolute h-[26px] rounded border border-dashed border-muted whitespace-nowrap text-muted ${x > 0 ? 'max-sm:hidden' : ''}`}
      style={{ left: x + 4, width: width - 4 }}
    >
      {label}
    </button>
  );
}
