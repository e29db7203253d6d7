import type { ReactNode } from 'react';
import { PageLink } from '@/components/ui/links';
import { Notice } from '@/components/ui/notice';
import { pageUrl } from '@/lib/urls';
import type { StatusView } from '@/lib/views';

const sources = <PageLink href={pageUrl.platform()}>See each source</PageLink>;

/** Why the list of deployments is empty or cannot be trusted. `known` is how many we hold. */
export function ListingNotice({ listing, known }: { listing: StatusView['listing']; known: number }): ReactNode {
  const held = known > 0 && 'The list below may be incomplete or out of date. ';
  switch (listing) {
    case 'loading':
      return (
        <Notice state="loading" title="Reading the cluster…">
          <p>{held}WorkerDeployments appear here as soon as Kubernetes has listed them.</p>
        </Notice>
      );
    case 'unwatched':
      return (
        <Notice state="stale" title="Rollcall was not running at this time">
          <p>It has no verdict for this moment. What is shown is the last that it knew before.</p>
        </Notice>
      );
    case 'forbidden':
      return (
        <Notice state="forbidden" title="Rollcall may not list WorkerDeployments">
          <p>
            {held}Grant it <code>list</code> and <code>watch</code> on <code>workerdeployments.temporal.io</code>, or
            name the namespaces that it may read with <code>--namespace</code>. {sources}.
          </p>
        </Notice>
      );
    case 'failed':
      return (
        <Notice
          state={known > 0 ? 'stale' : 'failed'}
          title={known > 0 ? 'This is the last that Rollcall saw' : 'Rollcall cannot read Kubernetes'}
        >
          <p>
            {held}Listing WorkerDeployments fails, and Rollcall keeps trying. Check the cluster that{' '}
            <code>--kubeconfig</code> and <code>--context</code> name. {sources}.
          </p>
        </Notice>
      );
    case 'absent':
      return (
        <Notice state="absent" title="This cluster has no WorkerDeployment kind">
          <p>
            Install the Temporal Worker Controller and its CRDs, version 1.7 or later, or choose another cluster with{' '}
            <code>--context</code>.
          </p>
        </Notice>
      );
    case 'synced':
      return (
        known === 0 && (
          <Notice state="empty" title="No WorkerDeployments yet">
            <p>
              The cluster answers and has none in the namespaces that Rollcall watches. Create one and it appears here,
              or check <code>--namespace</code> and <code>--context</code>.
            </p>
          </Notice>
        )
      );
  }
}
