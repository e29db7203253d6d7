import { Fragment, type ReactNode } from 'react';
import { usePlatformUrl } from '@/components/platform/clusters';
import { ShareButton } from '@/components/share/share-button';
import { Tab } from '@/components/shell/tab';
import { OutLinks, PageLink } from '@/components/ui/links';
import { Named } from '@/components/ui/named';
import { Notice } from '@/components/ui/notice';
import { Ago, Clock, Countdown } from '@/components/ui/time';
import { isRollingOut } from '@/lib/health';
import { deploymentAccount } from '@/lib/share/account';
import { pageUrl } from '@/lib/urls';
import type { DeploymentView, Link } from '@/lib/views';

interface Props {
  deployment: DeploymentView;
  /** Set on a version's page, which then leads back to the deployment. */
  buildId?: string;
  marks: ReactNode;
  /** Null when the card below says the same. */
  verdict: string | null;
  showsNext: boolean;
  links: Link[];
}

export function buildsOf(deployment: DeploymentView): string[] {
  return deployment.versions.map(({ buildId }) => buildId);
}

export function Breadcrumb({
  deployment: { cluster, namespace },
  parents,
}: {
  deployment: DeploymentView;
  parents: Link[];
}): ReactNode {
  const crumbs = [
    { label: 'Fleet', url: pageUrl.fleet() },
    { label: `${cluster} / ${namespace}`, url: pageUrl.fleet({ namespace }) },
    ...parents,
  ];
  return (
    <nav aria-label="Breadcrumb" className="note -mb-0.5 flex w-full gap-1 sm:-mb-1.5">
      {crumbs.map(({ label, url }, index) => (
        <Fragment key={url}>
          {index > 0 && <span> / </span>}
          <PageLink
            href={url}
            title={label}
            className={`hover:text-ink hover:underline ${index > 0 ? 'truncate' : 'shrink-0'}`}
          >
            {label}
          </PageLink>
        </Fragment>
      ))}
    </nav>
  );
}

export function Heading({ deployment, buildId, marks, verdict, showsNext, links }: Props): ReactNode {
  const { name, kind = 'WorkerDeployment', deletedAt, blind, rollout } = deployment;
  const next = showsNext ? rollout.next : null;
  const names = buildsOf(deployment);
  const named = [...names, ...deployment.findings.flatMap((finding) => finding.names)];
  // After a verdict on another build, the "it" of the next step would seem to be that one.
  const isUnderWay = !buildId && isRollingOut(rollout);
  const whose = isUnderWay && rollout.target && !verdict?.includes(rollout.target) ? `Build ${rollout.target}: ` : '';
  const platformUrl = usePlatformUrl();
  const account = deploymentAccount(deployment, buildId);
  const reported = [buildId, rollout.target, ...names].find((each) => each && names.includes(each));
  return (
    <>
      <Tab name={account.name} health={account.health} />
      <div className="flex flex-wrap items-center gap-x-2.5 gap-y-1.5">
        <Breadcrumb
          deployment={deployment}
          parents={buildId ? [{ label: name, url: pageUrl.deployment(deployment) }] : []}
        />
        <h1 className="title min-w-0 max-sm:flex-1">{buildId ?? name}</h1>
        <div className="flex flex-wrap items-center gap-x-2.5 gap-y-1 max-sm:order-1 max-sm:w-full">
          {marks}
          {kind !== 'WorkerDeployment' && (
            <span data-resource-kind className="note">
              {kind}
            </span>
          )}
        </div>
        <div className="flex min-w-0 gap-2 max-sm:contents sm:ml-auto">
          <div className="flex min-w-0 flex-wrap gap-2 max-sm:order-last">
            <OutLinks links={links} className="button whitespace-normal" />
            {reported && (
              <PageLink href={pageUrl.report(deployment, reported)} className="button">
                Rollout report
              </PageLink>
            )}
          </div>
          <ShareButton account={account} assessedAt={deployment.assessedAt} />
        </div>
        <p data-verdict hidden={!verdict && !next} className="order-2 w-full text-base">
          {verdict && <Named text={verdict} names={named} />}{' '}
          {next && (
            <>
              <Named text={whose + next.sentence} names={names} />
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
          <p data-notice="blind" className="order-2 w-full text-muted">
            {!verdict?.includes(blind) && `${blind}. `}{' '}
            <PageLink href={platformUrl(deployment.cluster)}>See what Rollcall can read</PageLink>.
          </p>
        )}
      </div>
      {deletedAt && (
        <Notice state="absent" title={`This ${kind} was deleted`}>
          <p>
            It left Kubernetes at <Clock at={deletedAt} />, <Ago at={deletedAt} />. What follows is Rollcall’s record of
            it.
          </p>
        </Notice>
      )}
    </>
  );
}
