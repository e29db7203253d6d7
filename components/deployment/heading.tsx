import { Fragment, type ReactNode } from 'react';
import { OutLinks, PageLink } from '@/components/ui/links';
import { Named } from '@/components/ui/named';
import { Notice } from '@/components/ui/notice';
import { Ago, Clock, Countdown } from '@/components/ui/time';
import { pageUrl } from '@/lib/urls';
import type { DeploymentView, Link } from '@/lib/views';

interface Props {
  deployment: DeploymentView;
  /** Set on a version's page, which then leads back to the deployment. */
  buildId?: string;
  marks: ReactNode;
  verdict: string;
  showsNext: boolean;
  links: Link[];
}

export function buildsOf(deployment: DeploymentView): string[] {
  return deployment.versions.map(({ buildId }) => buildId);
}

export function Heading({ deployment, buildId, marks, verdict, showsNext, links }: Props): ReactNode {
  const { cluster, namespace, name, deletedAt, blind } = deployment;
  const next = showsNext ? deployment.rollout.next : null;
  const names = buildsOf(deployment);
  const crumbs = [
    { label: 'Fleet', url: pageUrl.fleet() },
    { label: `${cluster} / ${namespace}`, url: pageUrl.fleet({ namespace }) },
    ...(buildId ? [{ label: name, url: pageUrl.deployment(deployment) }] : []),
  ];
  return (
    <>
      <div className="flex flex-wrap items-center gap-x-2.5 gap-y-1.5">
        <nav aria-label="Breadcrumb" className="note -mb-1.5 w-full">
          {crumbs.map(({ label, url }, index) => (
            <Fragment key={url}>
              {index > 0 && ' / '}
              <PageLink href={url} className="hover:text-ink hover:underline">
                {label}
              </PageLink>
            </Fragment>
          ))}
        </nav>
        <h1 className="title min-w-0">{buildId ?? name}</h1>
        {marks}
        <div className="flex min-w-0 flex-wrap gap-2 empty:hidden max-sm:order-last sm:ml-auto">
          <OutLinks links={links} className="button whitespace-normal" />
        </div>
        <p data-verdict className="w-full text-base">
          <Named text={verdict} names={names} />{' '}
          {next && (
            <>
              <Named text={next.sentence} names={names} />
              {next.dueAt && (
                <>
                  {' '}
                  <Countdown at={next.dueAt} />
                </>
              )}
              .
            </>
          )}
        </p>
        {blind && !deletedAt && (
          <p data-notice="blind" className="w-full text-muted">
            {!verdict.includes(blind) && `${blind}. `}{' '}
            <PageLink href={pageUrl.platform()}>See what Rollcall can read</PageLink>.
          </p>
        )}
      </div>
      {deletedAt && (
        <Notice state="absent" title="This WorkerDeployment was deleted">
          <p>
            It left Kubernetes at <Clock at={deletedAt} />, <Ago at={deletedAt} />. What follows is Rollcall’s record of
            it.
          </p>
        </Notice>
      )}
    </>
  );
}
