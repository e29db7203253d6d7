'use client';

import type { ReactNode } from 'react';
import { ChartsPanel } from '@/components/charts/charts-panel';
import { Heading } from '@/components/heading/heading';
import { useLive } from '@/components/live/queries';
import { TimelinePanel } from '@/components/timeline/timeline-panel';
import { Chip } from '@/components/ui/chip';
import { ComparisonPanel } from '@/components/work/comparison-panel';
import { foldCards } from '@/lib/findings/cards';
import { Ladder } from './ladder';
import { PastRollouts } from './past-rollouts';
import { QueueGrid } from './queue-grid';

export function DeploymentPage(): ReactNode {
  const deployment = useLive('deployment');
  const { events } = useLive('timeline');
  const { health, temporal, links, findings, ladder } = deployment;
  return (
    <>
      <Heading
        deployment={deployment}
        marks={<Chip tone={health}>{deployment.deletedAt && 'Deleted'}</Chip>}
        verdict={deployment}
        cards={foldCards(findings)}
        showsNext
        links={[...(temporal?.url ? [{ label: 'Temporal', url: temporal.url }] : []), ...links]}
      />
      <ComparisonPanel deployment={deployment} />
      <TimelinePanel deployment={deployment} events={events} />
      <div className={`grid grid-cols-1 items-start gap-4 ${ladder.length > 0 ? 'lg:grid-cols-[3fr_2fr]' : ''}`}>
        <QueueGrid deployment={deployment} />
        {ladder.length > 0 && <Ladder deployment={deployment} />}
      </div>
      {deployment.versions.length > 0 && <ChartsPanel />}
      <PastRollouts deployment={deployment} events={events} />
    </>
  );
}
