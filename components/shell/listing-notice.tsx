import type { ReactNode } from 'react';
import { useLive } from '@/components/live/queries';
import { PageLink } from '@/components/ui/links';
import { Notice } from '@/components/ui/notice';
import { list } from '@/lib/format/text';
import { pageUrl } from '@/lib/links/urls';
import type { StatusView } from '@/lib/views';
import { whyUnwatched } from '@/lib/views/unwatched';

const sources = <PageLink href={pageUrl.platform()}>See each source</PageLink>;

interface Props {
  listing: StatusView['listing'];
  /** How many we hold. */
  known: number;
  /** Those that are watched in place of a forbidden cluster-wide list. */
  namespaces?: string[];
}

/** Why the list of deployments is empty or cannot be trusted. */
export function ListingNotice({ listing, known, namespaces = [] }: Props): ReactNode {
  const { restrictedTo, stalled } = useLive('status');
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
        <Notice state="stale" title={`${whyUnwatched(stalled)} at this time`}>
          <p>
            It has no verdict for this moment.{' '}
            {known > 0 ? 'What is shown is the last that it knew before.' : 'Try an earlier or a later one.'}
          </p>
        </Notice>
      );
    case 'forbidden':
      if (namespaces.length > 0) {
        return (
          <Notice
            state="partial"
            title={`A partial fleet: only ${namespaces.length === 1 ? 'namespace' : 'namespaces'} ${list(namespaces)}`}
          >
            <p>
              Rollcall may not list <code>workerdeployments.temporal.io</code> in all namespaces, so it watches its own.
              Others may exist. If that is meant, say so with <code>--namespace</code>. {sources}.
            </p>
          </Notice>
        );
      }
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
            {held}WorkerDeployments cannot be listed, and Rollcall keeps trying. The finding about the source says why,
            and what to do. {sources}.
          </p>
        </Notice>
      );
    case 'absent':
      return (
        <Notice state="absent" title="This cluster has no WorkerDeployment kind">
          <p>
            Install the Temporal Worker Controller and its CRDs, or choose another cluster with <code>--context</code>.
          </p>
        </Notice>
      );
    case 'synced':
      if (known === 0 && restrictedTo) {
        return (
          <Notice state="empty" title="No WorkerDeployments in your namespaces">
            <p>If you expected some, ask whoever runs this Rollcall what it watches and what your access covers.</p>
          </Notice>
        );
      }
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
