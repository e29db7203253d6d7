import { createContext, type ReactNode, useContext } from 'react';
import { useNow } from '@/components/live/clock';
import { useConnection } from '@/components/live/provider';
import { useZone, type Zone } from '@/components/live/zone';
import { formatDuration, MINUTE, SECOND } from '@/lib/format/time';

const months = ['Jan', 'Feb', 'Mar', 'Apr', 'May', 'Jun', 'Jul', 'Aug', 'Sep', 'Oct', 'Nov', 'Dec'];

/** Not `Intl`, whose wording differs between the server and browsers. */
export function timeParts(at: number, zone: Zone): { date: string; day: string; clock: string } {
  const wall = new Date(zone === 'UTC' ? at : at - new Date(at).getTimezoneOffset() * MINUTE);
  const text = wall.toISOString();
  return {
    date: text.slice(0, 10),
    day: `${wall.getUTCDate()} ${months[wall.getUTCMonth()]}`,
    clock: text.slice(11, 19),
  };
}

/** "14:57:43" today, else "24 Dec 14:57". */
export function shortTime(at: number, now: number, zone: Zone): string {
  const { date, day, clock } = timeParts(at, zone);
  return date === timeParts(now, zone).date ? clock : `${day} ${clock.slice(0, 5)}`;
}

/** "2026-03-14 07:56:42 UTC". */
export function exactTime(at: string, zone: Zone): string {
  const { date, clock } = timeParts(Date.parse(at), zone);
  return `${date} ${clock} ${zone === 'UTC' ? zone : 'local time'}`;
}

/** Whether Tab stops at times. Only on request, since they would bury the links. */
export const TimeStopsContext = createContext(false);

interface Props {
  at: string;
  approximate?: boolean;
}

function Stamp({ at, approximate, children }: Props & { children: string }): ReactNode {
  const title = `${exactTime(at, useZone())}${approximate ? ' (approximate)' : ''}`;
  const isStop = useContext(TimeStopsContext);
  return (
    // With the focus, by a tap or by Tab, it shows the title.
    <time dateTime={at} title={title} tabIndex={isStop ? 0 : -1} className="whitespace-nowrap">
      {approximate ? `≈ ${children}` : children}
    </time>
  );
}

export function Clock(props: Props): ReactNode {
  return <Stamp {...props}>{shortTime(Date.parse(props.at), useNow(), useZone())}</Stamp>;
}

/** To the second on any day, since the steps of an old rollout share a minute. */
export function Moment(props: Props): ReactNode {
  const zone = useZone();
  const { date, day, clock } = timeParts(Date.parse(props.at), zone);
  return <Stamp {...props}>{date === timeParts(useNow(), zone).date ? clock : `${day} ${clock}`}</Stamp>;
}

export function Day(props: Props): ReactNode {
  return <Stamp {...props}>{timeParts(Date.parse(props.at), useZone()).date}</Stamp>;
}

/** Counted back from the page's time, unless `from` gives another. */
export function Ago({ suffix = ' ago', from, ...props }: Props & { suffix?: string; from?: string }): ReactNode {
  const now = useNow();
  return <Stamp {...props}>{formatDuration((from ? Date.parse(from) : now) - Date.parse(props.at)) + suffix}</Stamp>;
}

/** The controller acts on its next pass, so a step is often a little late. */
const LATE = 30 * SECOND;

export function Countdown({ at, as = 'in' }: { at: string; as?: 'in' | 'left' }): ReactNode {
  const now = useNow();
  const zone = useZone();
  const left = Date.parse(at) - now;
  // Without the stream, we cannot tell a late step from one that we missed.
  if (useConnection() === 'lost')
    return <Stamp at={at}>{`${as === 'in' ? 'at' : 'until'} ${shortTime(Date.parse(at), now, zone)}`}</Stamp>;
  const overdue = `overdue by ${formatDuration(-left)}`;
  if (left < -LATE) return <Stamp at={at}>{as === 'in' ? `(${overdue})` : overdue}</Stamp>;
  if (left < SECOND / 2) return <Stamp at={at}>any moment now</Stamp>;
  return <Stamp at={at}>{as === 'in' ? `in ${formatDuration(left)}` : `${formatDuration(left)} left`}</Stamp>;
}
