import { usePathname, useSearchParams } from 'next/navigation';
import type { ReactNode } from 'react';
import { usePresent, useZone } from '@/components/live/clock';
import { useLive } from '@/components/live/queries';
import { useRendered } from '@/components/live/rendered';
import { usePlatformUrl } from '@/components/platform/clusters';
import { handOverFocus, Stepper } from '@/components/timeline/stepper';
import { Icon } from '@/components/ui/icon';
import { PageLink } from '@/components/ui/links';
import { exactTime } from '@/components/ui/time';
import { mayWatch } from '@/lib/observation/kubernetes';
import { clusterNames } from '@/lib/platform/clusters';
import { type FrozenCluster, frozenClusters } from '@/lib/platform/frozen';
import { list } from '@/lib/text';
import { formatDuration } from '@/lib/time';
import { pageUrl } from '@/lib/urls';
import type { StatusView } from '@/lib/views';

export function Warning({ name, children }: { name: string; children: ReactNode }): ReactNode {
  return (
    <p
      role="alert"
      data-banner={name}
      className="border-b border-warning bg-warning-soft px-4 py-2 text-warning sm:px-7"
    >
      <Icon name="triangle" className="mr-2" />
      {children}
    </p>
  );
}

export function ControllerBanners({ status }: { status: StatusView }): ReactNode {
  const isPlatformPage = usePathname() === pageUrl.platform();
  const isOneCluster = clusterNames(status).length <= 1;
  const platformUrl = usePlatformUrl();
  const { deployment } = useRendered().view;
  const concernsPage = ({ cluster, namespaces }: FrozenCluster): boolean =>
    !deployment || (cluster === deployment.cluster && mayWatch(namespaces, deployment.namespace));
  const frozen = frozenClusters(status).filter(concernsPage);
  return frozen.map(({ cluster, namespaces, stale }) => (
    <Warning key={cluster} name="controller">
      <strong>
        The controller{isOneCluster ? '' : ` of ${cluster}`} {stale ? 'was down when last seen' : 'is down'}, so
        statuses
        {namespaces.length > 0 && ` in ${list(namespaces)}`} {stale ? 'may be' : 'are'} frozen.
      </strong>{' '}
      No rollout advances. Workers are unaffected.{' '}
      {!isPlatformPage && <PageLink href={platformUrl(cluster)}>See why</PageLink>}
    </Warning>
  ));
}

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
          <strong>This is the past:</strong> <time dateTime={at}>{exactTime(at, zone)}</time>, {age}{' '}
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
