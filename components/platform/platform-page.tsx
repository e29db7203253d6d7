'use client';

import type { ReactNode } from 'react';
import { Cards } from '@/components/findings/cards';
import { ListingNotice } from '@/components/fleet/listing-notice';
import { useLive } from '@/components/live/queries';
import { useFrozenAt } from '@/components/live/rendered';
import { Tab } from '@/components/shell/tab';
import { Chip } from '@/components/ui/chip';
import { sourceLooks } from '@/components/ui/looks';
import { Panel } from '@/components/ui/panel';
import { Ago, Clock } from '@/components/ui/time';
import { foldCards } from '@/lib/findings/cards';
import type { ProblemKind } from '@/lib/observation/source';
import type { SourceView } from '@/lib/views';

const systemLabels: Record<SourceView['system'], string> = { kubernetes: 'Kubernetes', temporal: 'Temporal' };
const problemLabels: Record<ProblemKind, string> = {
  refused: 'Connection refused',
  dns: 'Name not found',
  tls: 'TLS failure',
  timeout: 'No answer in time',
  credentials: 'Credentials refused',
  forbidden: 'Not permitted',
  'rate-limited': 'Rate-limited',
  'not-found': 'Not found',
  'clock-skew': 'Clocks differ',
  other: 'Failing',
};

function Source({ source }: { source: SourceView }): ReactNode {
  const { name, state, optional, lastGoodAt, problem, callsPerSecond, stretch } = source;
  const { label, tone } = sourceLooks[state];
  // Sources are stored when their state changes, so the figures are not those of a frozen page's instant.
  const frozen = useFrozenAt() !== null;
  return (
    <li data-source={name} data-state={state} className="grid grid-cols-1 gap-1">
      <div className="flex items-start justify-between gap-3">
        <code className="min-w-0">{name}</code>
        <span className="shrink-0">
          <Chip tone={optional && tone === 'critical' ? 'warning' : tone}>{label}</Chip>
        </span>
      </div>
      {problem && (
        <p>
          <strong className="font-semibold">{problemLabels[problem.kind]}</strong> since <Clock at={problem.since} />:{' '}
          {problem.detail}
        </p>
      )}
      <p className="note" hidden={frozen}>
        {lastGoodAt ? (
          <>
            Last good answer <Ago at={lastGoodAt} />
          </>
        ) : (
          'No good answer yet'
        )}
        {callsPerSecond !== null && ` · ${callsPerSecond.toFixed(1)} calls a second`}
        {stretch !== null &&
          (stretch > 1
            ? ` · the call budget stretches the poll interval ${stretch.toFixed(1)} times`
            : ' · within the call budget')}
        {optional && ' · optional'}
      </p>
    </li>
  );
}

export function PlatformPage(): ReactNode {
  const { sources, findings, listing } = useLive('status');
  const groups = new Map<string, SourceView[]>();
  for (const source of sources) {
    const title = `${systemLabels[source.system]} · ${source.cluster}`;
    groups.set(title, [...(groups.get(title) ?? []), source]);
  }
  return (
    <>
      <Tab name="Platform" />
      <div>
        <h1 className="title">Platform</h1>
        <p className="mt-1 text-base">
          What Rollcall reads, and how fresh each reading is. Whatever depends on a source that is down shows as
          unknown.
        </p>
      </div>
      {sources.length === 0 && <ListingNotice listing={listing} known={0} />}
      <Cards cards={foldCards(findings)} />
      <div className="grid grid-cols-1 items-start gap-4 lg:grid-cols-2">
        {[...groups].map(([title, members]) => (
          <Panel key={title} title={title}>
            <ul className="rows">
              {members.map((source) => (
                <Source key={source.name} source={source} />
              ))}
            </ul>
          </Panel>
        ))}
      </div>
    </>
  );
}
