import type { ReactNode } from 'react';
import { useNow } from '@/components/live/clock';
import { useLive } from '@/components/live/queries';
import { useFrozenAt } from '@/components/live/rendered';
import { Command } from '@/components/ui/command';
import { EmptyPanel, Panel } from '@/components/ui/panel';
import { StatusLine } from '@/components/ui/status-line';
import { sourceStyles } from '@/components/ui/status-styles';
import { Ago, Clock, Day } from '@/components/ui/time';
import { list } from '@/lib/format/text';
import { formatDuration } from '@/lib/format/time';
import type { ProblemKind } from '@/lib/observation';
import { listConnections } from '@/lib/platform/connections';
import type { AccessView, SourceView } from '@/lib/views';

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
const modeLabels: Record<AccessView['mode'], string> = {
  plaintext: 'Plaintext, no credentials',
  tls: 'TLS, no credentials',
  mtls: 'mTLS',
  'api-key': 'API key',
};
const originLabels: Record<AccessView['credentialsFrom'], string> = {
  connection: "the Connection's Secret",
  settings: "Rollcall's settings",
  environment: "Temporal's variables or profile",
};
const routeLabels: Record<AccessView['route'], string> = {
  direct: 'Directly to',
  mapped: 'At another address, in place of',
  tunnel: "Through the API server's port-forward to",
};

function Certificate({ holder, endsAt }: NonNullable<AccessView['certificate']>): ReactNode {
  const left = Date.parse(endsAt) - useNow();
  return (
    <dd className={left < 0 ? 'text-critical' : undefined}>
      {left < 0 ? `Expired ${formatDuration(-left)} ago` : `Expires in ${formatDuration(left)}`}, on <Day at={endsAt} />
      <code className="block text-muted">{holder}</code>
    </dd>
  );
}

function Access({ access, cluster }: { access: AccessView; cluster: string }): ReactNode {
  const platform = useLive('status').clusters?.find((each) => each.cluster === cluster);
  const { hostPort, connections, connectionCount, mode, credentialsFrom, route, certificate, missingFeatures } = access;
  const more = connectionCount - connections.length;
  return (
    <dl className="facts my-1 [--term:96px]">
      <dt>Connections</dt>
      <dd>
        {list(more > 0 ? [...connections, `${more} more`] : connections, Infinity)}
        {more > 0 && (
          <details>
            <summary className="link text-xs">List them all</summary>
            <Command command={listConnections(platform, hostPort)} />
          </details>
        )}
      </dd>
      <dt>Auth</dt>
      <dd>
        {modeLabels[mode]}
        {(mode === 'mtls' || mode === 'api-key') && `, from ${originLabels[credentialsFrom]}`}
      </dd>
      {certificate && (
        <>
          <dt>Certificate</dt>
          <Certificate {...certificate} />
        </>
      )}
      <dt>Route</dt>
      <dd>
        {routeLabels[route]} <code>{hostPort}</code>
      </dd>
      {missingFeatures.length > 0 && (
        <>
          <dt>Lacks</dt>
          <dd>This server has no API for {list(missingFeatures, 9)}. All else works.</dd>
        </>
      )}
    </dl>
  );
}

function Source({ source }: { source: SourceView }): ReactNode {
  const { name, state, optional, lastGoodAt, problem, callsPerSecond, stretch, access } = source;
  const { label, tone } = sourceStyles[state];
  // Sources are stored when their state changes, so the figures are not those of a frozen page's instant.
  const frozen = useFrozenAt() !== null;
  return (
    <li data-source={name} data-state={state} className="grid break-inside-avoid grid-cols-1 gap-1">
      <StatusLine status={{ label, tone: optional && problem ? 'unknown' : tone }}>
        <code>{name}</code>
      </StatusLine>
      {problem && (
        <p className={optional ? 'text-muted' : undefined}>
          <strong className="font-semibold">{problemLabels[problem.kind]}</strong> since <Clock at={problem.since} />:{' '}
          {problem.detail}
        </p>
      )}
      {access && <Access access={access} cluster={source.cluster} />}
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

function rows(sources: SourceView[]): ReactNode {
  // Two credentials for one address and namespace share a name.
  const keyOf = ({ name, access }: SourceView): string => `${name} ${access?.connections[0]}`;
  return sources.map((source) => <Source key={keyOf(source)} source={source} />);
}

export function ConnectionsPanel({ sources }: { sources: SourceView[] }): ReactNode {
  const temporal = sources.filter(({ system }) => system === 'temporal');
  if (temporal.length === 0)
    return <EmptyPanel title="Connections to Temporal">No deployment that Rollcall sees uses one.</EmptyPanel>;
  return (
    <Panel title="Connections to Temporal">
      <ul className="rows">{rows(temporal)}</ul>
    </Panel>
  );
}

export function KubernetesPanel({ sources }: { sources: SourceView[] }): ReactNode {
  const failingFirst = sources
    .filter(({ system }) => system === 'kubernetes')
    .sort((a, b) => Number(!a.problem || a.optional) - Number(!b.problem || b.optional));
  return (
    <Panel
      title="Sources in Kubernetes"
      aside={<span className="note">What depends on a source that is down shows as unknown</span>}
    >
      <ul className="rows gap-x-8 lg:columns-2">{rows(failingFirst)}</ul>
    </Panel>
  );
}
