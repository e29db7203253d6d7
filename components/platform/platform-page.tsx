'use client';

import { type ReactNode, useState } from 'react';
import { Cards } from '@/components/findings/cards';
import { useLive } from '@/components/live/queries';
import { setQuery, useQueryText } from '@/components/live/url-state';
import { ListingNotice } from '@/components/shell/listing-notice';
import { Tab } from '@/components/shell/tab';
import { Icon } from '@/components/ui/icon';
import { Notice } from '@/components/ui/notice';
import { foldCards } from '@/lib/findings/cards';
import { clip } from '@/lib/format/text';
import { clusterNames } from '@/lib/platform/clusters';
import { ControllerPanels } from './controller-panel';
import { AddonsPanel, CrdsPanel } from './dependency-panels';
import { ConnectionsPanel, KubernetesPanel } from './source-panels';
import { UpgradePanel } from './upgrade-panel';
import { WebhooksPanel } from './webhooks-panel';

const COLUMN = 'grid grid-cols-1 gap-4';

export function PlatformPage(): ReactNode {
  const status = useLive('status');
  const { sources, findings, listing, clusters = [], webhooks = [] } = status;
  const asked = useQueryText('cluster');
  const names = clusterNames(status);
  const troubled = findings.filter(({ severity }) => severity !== 'info').map(({ cluster }) => cluster);
  // The worst on arrival: a later finding must not change the page under its reader.
  const [worst] = useState(troubled[0]);
  const isUnknown = asked !== '' && names.length > 0 && !names.includes(asked);
  const name = isUnknown ? undefined : asked || (worst && names.includes(worst) ? worst : names[0]);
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
      {isUnknown && (
        <Notice state="absent" title={`Rollcall shows no cluster named ${clip(asked, 100)}`}>
          <p>Choose one that it has.</p>
        </Notice>
      )}
      {(names.length > 1 || isUnknown) && (
        <fieldset aria-label="Cluster" className="flex min-w-0 flex-wrap gap-1.5">
          {names.map((each) => (
            <button
              key={each}
              type="button"
              className="button max-w-full"
              aria-pressed={each === name}
              onClick={() => setQuery({ cluster: each, controller: '' })}
            >
              {troubled.includes(each) && <Icon name="triangle" />}
              <span className="truncate">{each}</span>
              {troubled.includes(each) && <span className="sr-only">, has findings</span>}
            </button>
          ))}
        </fieldset>
      )}
      <Cards
        cards={foldCards(findings.filter((finding) => (names.length <= 1 && !isUnknown) || finding.cluster === name))}
      />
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
      <WebhooksPanel webhooks={webhooks.filter((webhook) => webhook.cluster === name)} />
      {name && <KubernetesPanel sources={own} />}
      {cluster && <UpgradePanel cluster={cluster} />}
    </>
  );
}
