import type { ReactNode } from 'react';
import { Cards } from '@/components/findings/cards';
import { useRendered } from '@/components/live/rendered';
import { usePlatformUrl } from '@/components/live/use-platform-url';
import { ShareButton } from '@/components/share/share-button';
import { Tab } from '@/components/shell/tab';
import { OutLinks, PageLink } from '@/components/ui/links';
import { Named } from '@/components/ui/named';
import { Notice } from '@/components/ui/notice';
import { Ago, Clock, Countdown } from '@/components/ui/time';
import type { Card } from '@/lib/findings/cards';
import { namesIn } from '@/lib/format/sentence';
import { pageUrl } from '@/lib/links/urls';
import { summariseDeploymentPage } from '@/lib/share/page-summary';
import type { DeploymentView, Link, Verdict } from '@/lib/views';
import { buildsOf } from '@/lib/views/builds';
import { Breadcrumb } from './breadcrumb';

interface Props {
  deployment: DeploymentView;
  /** Set on a version's page, which then leads back to the deployment. */
  buildId?: string;
  marks: ReactNode;
  verdict: Verdict;
  cards: Card[];
  showsNext: boolean;
  links: Link[];
}

/** The first screen. On a phone, the findings come before the links, so that the next command is in sight. */
export function Heading({ deployment, buildId, marks, verdict, cards, showsNext, links }: Props): ReactNode {
  const { name, owner, kind = 'WorkerDeployment', deletedAt, blind, rollout } = deployment;
  const next = showsNext ? rollout.next : null;
  const builds = buildsOf(deployment);
  const sentence = { text: verdict.verdict, marks: verdict.verdictMarks };
  // After a verdict on another build, the "it" of the next step would seem to be that one.
  const isAmbiguous = !buildId && !namesIn(sentence).includes(rollout.target ?? '');
  const isOnCard = verdict.verdictBasis === cards[0]?.lead.id;
  // A deployment's verdict also tells of the rollout, so it yields to the card only where room is short.
  const showsVerdict = !(isOnCard && buildId);
  const platformUrl = usePlatformUrl();
  const wasOff = useRendered().view.status.listing === 'unwatched';
  const page = summariseDeploymentPage(deployment, buildId);
  const reported = [buildId, rollout.target, ...builds].find((each) => each && builds.includes(each));
  return (
    <>
      <Tab name={page.name} health={page.health} />
      <div className="flex flex-wrap items-center gap-x-2.5 gap-y-1.5">
        <Breadcrumb
          deployment={deployment}
          parents={buildId ? [{ label: name, url: pageUrl.deployment(deployment) }] : []}
        />
        <h1 className="title min-w-0 max-sm:flex-1">{buildId ?? name}</h1>
        <div className="flex flex-wrap items-center gap-x-2.5 gap-y-1 max-sm:order-1 max-sm:w-full">
          {marks}
          {owner && (
            <p data-owner className="note min-w-0 wrap-anywhere">
              Owned by{' '}
              <PageLink href={pageUrl.fleet({ owner })} title={`Every deployment of ${owner}`}>
                {owner}
              </PageLink>
            </p>
          )}
          {kind !== 'WorkerDeployment' && (
            <span data-resource-kind className="note">
              {kind}
            </span>
          )}
        </div>
        <div className="flex min-w-0 gap-2 max-sm:contents sm:ml-auto">
          <div className="flex min-w-0 flex-wrap gap-2 max-sm:order-last max-sm:mt-1.5">
            <OutLinks links={links} className="button whitespace-normal" />
            {reported && (
              <PageLink href={pageUrl.report(deployment, reported)} className="button">
                Rollout report
              </PageLink>
            )}
          </div>
          <ShareButton page={page} assessedAt={deployment.assessedAt} />
        </div>
        <p
          data-verdict
          hidden={!showsVerdict && !next}
          className={`order-2 w-full text-base ${isOnCard ? 'max-sm:hidden' : ''}`}
        >
          {showsVerdict && <Named {...sentence} />}{' '}
          {next && (
            <>
              <Named {...((isAmbiguous && next.ofTarget) || { text: next.sentence, marks: next.sentenceMarks })} />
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
            {verdict.verdictBasis !== 'blind' && `${blind}. `}{' '}
            {wasOff ? (
              'Step to the previous event to see the last that it knew'
            ) : (
              <PageLink href={platformUrl(deployment.cluster)}>See what Rollcall can read</PageLink>
            )}
            .
          </p>
        )}
        <div className="order-2 mt-1.5 w-full empty:hidden sm:mt-2.5">
          <Cards cards={cards} />
        </div>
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
