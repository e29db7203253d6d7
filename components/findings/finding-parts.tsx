import { usePathname } from 'next/navigation';
import type { ReactNode } from 'react';
import { useHasSeveralClusters, usePlatformUrl } from '@/components/live/use-platform-url';
import { Chip } from '@/components/ui/chip';
import { Command } from '@/components/ui/command';
import { OutLink, OutLinks, PageLink } from '@/components/ui/links';
import { Named } from '@/components/ui/named';
import type { Card } from '@/lib/findings/cards';
import { failuresOf } from '@/lib/fleet/failures';
import { pageUrl } from '@/lib/links/urls';
import { refKey } from '@/lib/observation/ref';
import type { Finding, NextStep } from '@/lib/views';
import { CrashQuote } from './crash-log';

export function RuleChip({ finding: { rule, severity } }: { finding: Finding }): ReactNode {
  return (
    <PageLink
      href={pageUrl.rule(rule)}
      title={`What ${rule} means`}
      className="inline-flex max-w-full hover:brightness-95"
    >
      <Chip tone={severity}>{rule}</Chip>
    </PageLink>
  );
}

export function StaleChip(): ReactNode {
  return (
    <Chip tone="unknown" title="It stays open until a reading disproves it">
      Stale: cannot check it now
    </Chip>
  );
}

export function BuildLink({ finding: { cluster, namespace, name, buildId } }: { finding: Finding }): ReactNode {
  const path = usePathname();
  const url = namespace && name && buildId && pageUrl.version({ cluster, namespace, name }, buildId);
  return (
    url &&
    url !== path && (
      <PageLink href={url} className="link min-w-0">
        <code>{buildId}</code>
      </PageLink>
    )
  );
}

/** Links to a finding's deployment or platform, unless we are on its page. */
export function PlaceLink({ finding: { cluster, namespace, name } }: { finding: Finding }): ReactNode {
  const path = usePathname();
  const platformUrl = usePlatformUrl();
  const namesCluster = useHasSeveralClusters();
  if (!namespace || !name)
    return path !== pageUrl.platform() && <PageLink href={platformUrl(cluster)}>{cluster} platform</PageLink>;
  const ref = { cluster, namespace, name };
  return (
    !`${path}/`.startsWith(`${pageUrl.deployment(ref)}/`) && (
      <PageLink href={pageUrl.deployment(ref)} title={refKey(ref)} className="link min-w-0 font-semibold">
        {namesCluster && `${cluster}/`}
        {namespace}/{name}
      </PageLink>
    )
  );
}

export function Subject({ finding }: { finding: Finding }): ReactNode {
  return (
    <>
      <PlaceLink finding={finding} />
      <BuildLink finding={finding} />
    </>
  );
}

function Cause({ finding, lead }: { finding: Finding; lead: Finding }): ReactNode {
  return (
    <p data-cause={finding.rule}>
      <PageLink
        href={pageUrl.rule(finding.rule)}
        title={`What ${finding.rule} means`}
        className="font-semibold hover:underline"
      >
        {finding.title}.
      </PageLink>{' '}
      <Named text={finding.summary} marks={finding.summaryMarks} />
      {finding.crash?.quote && (
        <>
          : <CrashQuote quote={finding.crash.quote} />
        </>
      )}{' '}
      {finding.stale && !lead.stale && <StaleChip />}
    </p>
  );
}

/** The findings that explain a card's lead, and the errors of failing work. */
export function Causes({ card }: { card: Card }): ReactNode {
  return (
    <>
      {card.causes.map((cause) => (
        <Cause key={cause.id} finding={cause} lead={card.lead} />
      ))}
      {card.lead.crash?.quote && (
        <p>
          <CrashQuote quote={card.lead.crash.quote} />
        </p>
      )}
      {failuresOf(card).map(({ text, marks, runs }) => (
        <p key={text} data-failure>
          <span className="mr-2">
            <Named text={text} marks={marks} />
          </span>{' '}
          <span className="inline-flex flex-wrap gap-x-5">
            {runs.map(({ buildId, links }) => (
              <span key={buildId} className="flex flex-wrap items-baseline gap-x-3">
                {buildId && <code className="text-muted">{buildId}</code>}
                <OutLinks links={links} />
              </span>
            ))}
          </span>
        </p>
      ))}
    </>
  );
}

export function Step({ step: { text, marks, command, url } }: { step: NextStep }): ReactNode {
  return (
    <li className="grid grid-cols-1 gap-1">
      <p>{url ? <OutLink url={url}>{text}</OutLink> : <Named text={text} marks={marks} />}</p>
      {command && <Command command={command} />}
    </li>
  );
}
