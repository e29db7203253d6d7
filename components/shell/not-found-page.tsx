'use client';

import { usePathname } from 'next/navigation';
import type { ReactNode } from 'react';
import { useRuleNames } from '@/components/live/provider';
import { useFetchedFleet } from '@/components/live/queries';
import { PageLink } from '@/components/ui/links';
import { Panel } from '@/components/ui/panel';
import { explainMissing } from '@/lib/fleet/missing';
import { pageUrl } from '@/lib/urls';

export function NotFoundPage(): ReactNode {
  const { data: fleet } = useFetchedFleet(true);
  const { sentence, suggestions } = explainMissing(usePathname(), fleet?.deployments ?? [], useRuleNames());
  return (
    <>
      <h1 className="title">Not found</h1>
      <p className="text-base">{sentence}</p>
      {suggestions.length > 0 && (
        <Panel title="Did you mean">
          <ul className="rows">
            {suggestions.map(({ label, url }) => (
              <li key={url}>
                <PageLink href={url}>{label}</PageLink>
              </li>
            ))}
          </ul>
        </Panel>
      )}
      <p>
        Search above, or go to <PageLink href={pageUrl.fleet()}>the fleet</PageLink>.
      </p>
    </>
  );
}
