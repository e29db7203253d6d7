'use client';

import type { ReactNode } from 'react';
import { ChartsPanel } from '@/components/charts/charts-panel';
import { Gates, hasFailed } from '@/components/gates/gates';
import { Heading } from '@/components/heading/heading';
import { useLive } from '@/components/live/queries';
import { NotFoundPage } from '@/components/shell/not-found-page';
import { Chart } from '@/components/timeline/chart';
import { EventTable } from '@/components/timeline/event-table';
import { LiveStepper } from '@/components/timeline/stepper';
import { Panel } from '@/components/ui/panel';
import { ComparisonPanel } from '@/components/work/comparison-panel';
import { WorkPanel } from '@/components/work/work-panel';
import { Autoscalers } from '@/components/workers/autoscalers';
import { Pods } from '@/components/workers/pods';
import { foldCards } from '@/lib/findings/cards';
import { findingsOf } from '@/lib/share/page-summary';
import { lifeStory } from '@/lib/timeline/lanes';
import { momentsOf } from '@/lib/timeline/moments';
import { Changes } from './changes';
import { ControllerView } from './controller-view';
import { KubernetesEvents } from './kubernetes-events';
import { Marks } from './marks';
import { Pinned } from './pinned';
import { Queues } from './queues';

export function VersionPage({ buildId }: { buildId: string }): ReactNode {
  const deployment = useLive('deployment');
  const events = lifeStory(useLive('timeline').events, buildId);
  const version = deployment.versions.find((candidate) => candidate.buildId === buildId);
  if (!version) return <NotFoundPage />;
  const pruned = version.phase === 'pruned';
  const gateFailed = version.gates.some(hasFailed);
  const column = 'grid grid-cols-1 gap-4';
  return (
    <>
      <Heading
        deployment={deployment}
        buildId={buildId}
        marks={<Marks deployment={deployment} version={version} />}
        verdict={version}
        cards={foldCards(findingsOf(deployment, version))}
        showsNext={version.isTarget && (version.phase === 'pending' || version.phase === 'ramping')}
        links={version.links}
      />
      <ComparisonPanel deployment={deployment} version={version} />
      {pruned && (
        <Panel title="Its life">
          <Chart deployment={{ ...deployment, upcoming: [] }} versions={[version]} events={events} range="fit" />
        </Panel>
      )}
      <div className={`${column} items-start lg:grid-cols-[3fr_2fr]`}>
        <div className={`${column} min-w-0`}>
          {gateFailed && <Gates gates={version.gates} />}
          {!pruned && <Queues version={version} />}
          <WorkPanel deployment={deployment} version={version} />
          <Pinned version={version} />
          {!pruned && <Pods version={version} />}
          {!gateFailed && <Gates gates={version.gates} />}
          <Panel title="Life story" aside={<LiveStepper moments={momentsOf(events, buildId)} />}>
            <EventTable deployment={deployment} events={events} />
          </Panel>
        </div>
        <div className={`${column} min-w-0`}>
          <Changes deployment={deployment} version={version} />
          {pruned ? (
            <Queues version={version} />
          ) : (
            <>
              <Autoscalers version={version} />
              <ControllerView deployment={deployment} version={version} />
              <KubernetesEvents version={version} />
            </>
          )}
        </div>
      </div>
      <ChartsPanel buildId={buildId} />
    </>
  );
}
