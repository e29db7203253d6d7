'use client';

import type { ReactNode } from 'react';
import { Cards } from '@/components/findings/cards';
import { ListingNotice } from '@/components/fleet/listing-notice';
import { useLive } from '@/components/live/queries';
import { setQuery, useQueryText } from '@/components/live/url-state';
import { Tab } from '@/components/shell/tab';
import { Icon } from '@/components/ui/icon';
import { foldCards } from '@/lib/findings/cards';
import { ControllerPanels } from './controller-panel';
import { AddonsPanel, CrdsPanel } from './dependency-panels';
import { ConnectionsPanel, KubernetesPanel } from './source-panels';
import { UpgradePanel } from './upgrade-panel';

const COLUMN = 'grid grid-cols-1 gap-4';

export function PlatformPage(): ReactNode {
  const { sources, findings, listing, clusters = [] } = useLive('status');
  const asked = useQueryText('cluster');
  const names = [...new Set(sources.map(({ cluster }) => cluster))];
  const troubled = findings.filter(({ severity }) => severity !== 'info').map(({ cluster }) => cluster);
  const name = names.find((each) => each === asked) ?? names[0];
  const cluster = clusters.find((each) => each.cluster === name);
  const own = sources.filter((source) => source.cluster === name);
  return (
    <>
      <Tab name="Platform" />
      <div>
        <h1 className="title">Platform</h1>
        <p className="mt-1 text-base">
          The controller{name && ` of ${name}`}, what it depends on, and how fresh each of Rollcall’s readings is.
        </p>
      </div>
      {sources.length === 0 && <ListingNotice listing={listing} known={0} />}
      <Cards cards={foldCards(findings)} />
      {names.length > 1 && (
        <fieldset aria-label="Cluster" className="flex min-w-0 flex-wrap gap-1.5">
          {names.map((each) => (
            <button
              key={each}
              type="button"
              className="button"
              aria-pressed={each === name}
              onClick={() => setQuery({ cluster: each, controller: '' })}
            >
              {troubled.includes(each) && <Icon name="triangle" />}
              {each}
              {troubled.includes(each) && <span className="sr-only">, has findings</span>}
            </button>
          ))}
        </fieldset>
      )}
      {cluster ? (
        <div className={`${COLUMN} items-start lg:grid-cols-2`}>
          <div className={COLUMN}>
            <ControllerPanels cluster={cluster} />
            <ConnectionsPanel sources={own} />
          </div>
          <div className={COLUMN}>
            <CrdsPanel cluster={cluster} />
            <AddonsPanel cluster={cluster} />
          </div>
        </div>
      ) : (
        name && <ConnectionsPanel sources={own} />
      )}
      {cluster && <UpgradePanel cluster={cluster} />}
      {name && <KubernetesPanel sources={own} />}
    </>
  );
}
