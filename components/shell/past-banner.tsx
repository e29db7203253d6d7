import { usePathname, useSearchParams } from 'next/navigation';
import type { ReactNode } from 'react';
import { usePresent } from '@/components/live/clock';
import { useLive } from '@/components/live/queries';
import { useRendered } from '@/components/live/rendered';
import { useZone } from '@/components/live/zone';
import { handOverFocus, Stepper } from '@/components/timeline/stepper';
import { Icon } from '@/components/ui/icon';
import { PageLink } from '@/components/ui/links';
import { exactTime } from '@/components/ui/time';
import { formatDuration } from '@/lib/format/time';

export function PastBanner({ at }: { at: string }): ReactNode {
  const { moments, view } = useRendered();
  const { recording } = useLive('status');
  const here = `${usePathname()}?${useSearchParams()}`;
  const zone = useZone();
  const age = formatDuration(usePresent() - Date.parse(at));
  const happened = view.timeline?.events.filter(({ momentAt }) => momentAt === at).map(({ summary }) => summary) ?? [];
  return (
    <aside
      aria-label="Frozen view"
      data-banner="past"
      className="flex flex-wrap items-center gap-x-1.5 gap-y-1.5 border-b border-serving bg-ramping-soft px-3.5 py-2 sm:px-7"
    >
      <div className="min-w-0 flex-1 basis-80 pr-2">
        <p>
          <Icon name="clock" className="mr-2" />
          <strong>This is the past:</strong> <time dateTime={at}>{exactTime(at, zone)}</time>,{' '}
          <span className="whitespace-nowrap">{age}</span>{' '}
          {recording?.playing === false ? 'before the recording ends' : 'ago'}.
        </p>
        <p role="status" className="truncate text-xs">
          {happened.join(' · ') || 'As stored then. It does not update.'}
        </p>
      </div>
      <Stepper moments={moments} />
      <PageLink
        href={here}
        at={null}
        scroll={false}
        className="button primary"
        onClick={({ detail }) => detail === 0 && handOverFocus()}
      >
        {recording ? 'Back to the latest' : 'Back to live'}
      </PageLink>
    </aside>
  );
}
