'use client';

import { usePathname, useSearchParams } from 'next/navigation';
import type { ReactNode } from 'react';
import { useZone } from '@/components/live/zone';
import { PageLink } from '@/components/ui/links';
import { Panel } from '@/components/ui/panel';
import { exactTime } from '@/components/ui/time';
import { pageUrl } from '@/lib/links/urls';
import { describeMissing, type Problem } from '@/lib/share/problem';
import { Tab } from './tab';

/** An address that leads to no one view: why, and where to go from here. */
export function ProblemPage({ title, parameter, forms, missingMoment, ...inUtc }: Omit<Problem, 'problem'>): ReactNode {
  const path = usePathname();
  const query = useSearchParams();
  const kept = new URLSearchParams([...query].filter(([name]) => parameter && name !== parameter));
  const zone = useZone();
  const { detail, links } = missingMoment ? describeMissing(missingMoment, (at) => exactTime(at, zone)) : inUtc;
  return (
    <>
      <Tab name={title} />
      <h1 className="title">{title}</h1>
      <p className="max-w-3xl text-base">{detail}</p>
      {forms && (
        <Panel title="Accepted forms">
          <ul className="rows font-mono text-[13px]">
            {forms.map((form) => (
              <li key={form}>{form}</li>
            ))}
          </ul>
        </Panel>
      )}
      {links.length > 0 && (
        <Panel title="Where to go from here">
          <ul className="rows">
            {links.map(({ label, url }) => (
              <li key={url}>
                <PageLink href={url}>{label}</PageLink>
              </li>
            ))}
          </ul>
        </Panel>
      )}
      {forms ? (
        <p>
          Mend the address, or{' '}
          <PageLink href={kept.size > 0 ? `${path}?${kept}` : path}>open this page without it</PageLink>.
        </p>
      ) : (
        <p>
          Search above, or go to <PageLink href={pageUrl.fleet()}>the fleet</PageLink>.
        </p>
      )}
    </>
  );
}
