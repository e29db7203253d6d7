import { usePathname } from 'next/navigation';
import type { ReactNode } from 'react';
import { useHasSeveralClusters, usePlatformUrl } from '@/components/live/use-platform-url';
import { Chip } from '@/components/ui/chip';
import { Command } from '@/components/ui/command';
import { OutLink, PageLink } from '@/components/ui/links';
import { Named } from '@/components/ui/named';
import { pageUrl } from '@/lib/links/urls';
import type { Finding, NextStep } from '@/lib/views';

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

/** Links to what a finding is about, leaving out the page that we are on. */
export function Subject({ finding: { cluster, namespace, name, buildId } }: { finding: Finding }): ReactNode {
  const path = usePathname();
  const platformUrl = usePlatformUrl();
  const namesCluster = useHasSeveralClusters();
  if (!namespace || !name)
    return path !== pageUrl.platform() && <PageLink href={platformUrl(cluster)}>{cluster} platform</PageLink>;
  const ref = { cluster, namespace, name };
  const inside = `${path}/`.startsWith(`${pageUrl.deployment(ref)}/`);
  return (
    <>
      {!inside && (
        <PageLink href={pageUrl.deployment(ref)} title={cluster} className="link max-w-full truncate font-semibold">
          {namesCluster && `${cluster}/`}
          {namespace}/{name}
        </PageLink>
      )}
      {buildId && path !== pageUrl.version(ref, buildId) && (
        <PageLink href={pageUrl.version(ref, buildId)} className="link max-w-full truncate">
          <code>{buildId}</code>
        </PageLink>
      )}
    </>
  );
}

export function Cause({ finding, lead }: { finding: Finding; lead: Finding }): ReactNode {
  return (
    <p data-cause={finding.rule}>
      <PageLink
        href={pageUrl.rule(finding.rule)}
        title={`What ${finding.rule} means`}
        className="font-semibold hover:underline"
      >
        {finding.title}.
      </PageLink>{' '}
      <Named text={finding.summary} marks={finding.summaryMarks} /> {finding.stale && !lead.stale && <StaleChip />}
    </p>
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
