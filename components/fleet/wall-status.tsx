import type { ReactNode } from 'react';
import { useNow } from '@/components/live/clock';
import { useStreamRefusal } from '@/components/live/provider';
import { useLive } from '@/components/live/queries';
import { useFrozenAt } from '@/components/live/rendered';
import { useZone } from '@/components/live/zone';
import { Icon } from '@/components/ui/icon';
import { PageLink } from '@/components/ui/links';
import { tones } from '@/components/ui/status-styles';
import { Ago, Clock, exactTime, timeParts } from '@/components/ui/time';
import { plural } from '@/lib/format/text';
import { pageUrl } from '@/lib/links/urls';
import type { WallNotice } from '@/lib/views';
import { wallFills } from './wall-board';

const MOST_NOTICES = 3;

const obstacles = {
  'signed-out': 'The sign-in has ended.',
  'no-access': 'This sign-in no longer has access.',
  full: 'Rollcall has too many viewers.',
};

export function LostBanner({ since }: { since: string }): ReactNode {
  const refusal = useStreamRefusal();
  const zone = useZone();
  return (
    <div
      role="alert"
      data-banner={refusal ?? 'connection'}
      className="rounded-[0.4em] bg-ink px-[1em] py-[0.7em] text-center text-surface"
    >
      <p className="text-[1.5em] font-bold sm:text-[3em]">
        Not updating since <Clock at={since} />
        {zone === 'UTC' && ' UTC'},{' '}
        <span aria-live="off">
          <Ago at={since} />
        </span>
      </p>
      <p className="sm:text-[1.5em]">
        {refusal ? obstacles[refusal] : 'Rollcall does not answer.'}{' '}
        {refusal === 'signed-out' ? (
          <button type="button" className="underline" onClick={() => window.location.reload()}>
            Sign in again
          </button>
        ) : (
          'Reconnecting…'
        )}
      </p>
    </div>
  );
}

/** Its seconds show that the screen itself has not hung. */
export function WallClock(): ReactNode {
  const at = useFrozenAt();
  const { recording } = useLive('status');
  const zone = useZone();
  const { clock } = timeParts(useNow(), zone);
  const isLive = at === null && !recording;
  return (
    <p
      className={`max-w-full shrink-0 tabular-nums sm:text-[1.3em] ${isLive ? 'text-muted' : 'rounded-[0.3em] bg-ramping-soft px-[0.5em] py-[0.2em] font-semibold'}`}
    >
      {recording && 'A recording · '}
      {at ? `The past: ${exactTime(at, zone)}` : `${clock}${zone === 'UTC' ? ' UTC' : ''}`}
    </p>
  );
}

export function Notices({ notices, isFresh }: { notices: WallNotice[]; isFresh: boolean }): ReactNode {
  if (notices.length === 0) return null;
  const shown = notices.slice(0, MOST_NOTICES);
  return (
    <ul aria-label="Platform" className="grid grid-cols-1 gap-[0.3em] font-semibold sm:text-[1.2em]">
      {shown.map(({ health, text }, index) => (
        <li
          key={text}
          data-health={isFresh ? health : 'unknown'}
          className={`flex items-center gap-[0.4em] rounded-[0.33em] px-[0.6em] py-[0.35em] ${wallFills[isFresh ? health : 'unknown']}`}
        >
          <Icon name={tones[health].icon} />
          <span className="line-clamp-2 flex-1">{text}</span>
          {index === MOST_NOTICES - 1 && notices.length > MOST_NOTICES && (
            <PageLink href={pageUrl.platform()} className="shrink-0">
              and {plural(notices.length - MOST_NOTICES, 'more problem')}
            </PageLink>
          )}
        </li>
      ))}
    </ul>
  );
}
