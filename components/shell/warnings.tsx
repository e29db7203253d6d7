import { usePathname } from 'next/navigation';
import type { ReactNode } from 'react';
import { useConnection, useStreamRefusal } from '@/components/live/provider';
import { useRendered } from '@/components/live/rendered';
import { useOverview } from '@/components/live/use-overview';
import { usePlatformUrl } from '@/components/live/use-platform-url';
import { Icon } from '@/components/ui/icon';
import { PageLink } from '@/components/ui/links';
import { Ago, Clock } from '@/components/ui/time';
import { limits } from '@/lib/api/limits';
import { list } from '@/lib/format/text';
import { pageUrl } from '@/lib/links/urls';
import { mayWatch } from '@/lib/observation';
import { clusterNames } from '@/lib/platform/clusters';
import { type FrozenCluster, frozenClusters } from '@/lib/platform/frozen';
import type { StatusView } from '@/lib/views';

interface Props {
  status: StatusView;
}

function Warning({ name, children }: { name: string; children: ReactNode }): ReactNode {
  return (
    <p
      role="alert"
      data-banner={name}
      className="border-b border-warning bg-warning-soft px-3.5 py-2 text-warning sm:px-7"
    >
      <Icon name="triangle" className="mr-2" />
      {children}
    </p>
  );
}

const obstacles = {
  full: { title: `Rollcall is at its limit of ${limits.viewers} viewers.`, action: 'Reload' },
  'no-access': { title: 'You no longer have access.', action: 'Reload' },
  'signed-out': { title: 'Your session has ended.', action: 'Sign in again' },
};

export function ConnectionWarning({ status }: Props): ReactNode {
  const connection = useConnection();
  const refusal = useStreamRefusal();
  if (refusal)
    return (
      <Warning name={refusal}>
        <strong>{obstacles[refusal].title}</strong> <span className="mr-3">This page is not updating.</span>
        <button type="button" className="button primary" onClick={() => window.location.reload()}>
          {obstacles[refusal].action}
        </button>
      </Warning>
    );
  if (connection !== 'lost') return null;
  return (
    <Warning name="connection">
      <strong>Connection to Rollcall lost.</strong> This page shows how things stood at <Clock at={status.now} />,{' '}
      <span aria-live="off">
        <Ago at={status.now} />
      </span>
      . Reconnecting…
    </Warning>
  );
}

export function HistoryWarning({ status: { historyProblem } }: Props): ReactNode {
  if (!historyProblem) return null;
  return (
    <Warning name="history">
      <strong>History is not being kept.</strong> {historyProblem}
    </Warning>
  );
}

export function ControllerWarnings({ status }: Props): ReactNode {
  const path = usePathname();
  const isPlatformPage = path === pageUrl.platform();
  const isOneCluster = clusterNames(status).length <= 1;
  const platformUrl = usePlatformUrl();
  const { deployment } = useRendered().view;
  const { overview } = useOverview();
  const down = frozenClusters(status);
  const concernsPage = ({ cluster, namespaces }: FrozenCluster): boolean =>
    deployment
      ? deployment.cluster === cluster && mayWatch(namespaces, deployment.namespace)
      : overview?.kind !== 'list' || !overview.unconcerned.includes(cluster);
  return down.filter(concernsPage).map(({ cluster, namespaces, stale }) => (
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
