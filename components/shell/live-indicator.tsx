import type { ReactNode } from 'react';
import { useConnection, useStreamRefusal } from '@/components/live/provider';
import { useLive } from '@/components/live/queries';
import { Icon } from '@/components/ui/icon';
import { PageLink } from '@/components/ui/links';
import { Ago } from '@/components/ui/time';
import { pageUrl } from '@/lib/links/urls';
import type { SourceView } from '@/lib/views';

function isDown({ state }: SourceView): boolean {
  return state === 'failed' || state === 'forbidden';
}

function Freshness({ name, sources }: { name: string; sources: SourceView[] }): ReactNode {
  if (sources.length === 0) return null;
  const down = sources.filter(isDown).length;
  if (down > 0)
    return <span className="text-warning">{` · ${name} ${down < sources.length ? 'partly ' : ''}unreadable`}</span>;
  if (sources.some(({ state }) => state === 'loading')) return ` · ${name} loading`;
  const times = sources.flatMap(({ state, lastGoodAt }) => (state === 'up' && lastGoodAt ? [lastGoodAt] : [])).sort();
  // A watch that is up and quiet is current, so the last word from Kubernetes counts. Each Temporal is polled apart.
  const at = sources[0]?.system === 'kubernetes' ? times.at(-1) : times[0];
  return (
    at && (
      <>
        {' '}
        · {name} <Ago at={at} suffix="" />
      </>
    )
  );
}

export function LiveIndicator(): ReactNode {
  const connection = useConnection();
  const refusal = useStreamRefusal();
  const { sources, recording } = useLive('status');
  const needed = sources.filter(({ optional }) => !optional);
  const blind = needed.some(isDown);
  const state = connection === 'live' && recording ? 'recording' : connection;
  const { icon, color, label } = (
    {
      connecting: { icon: 'ring', color: '', label: 'Connecting' },
      frozen: { icon: 'clock', color: 'text-link', label: 'Frozen' },
      recording: { icon: 'ring', color: '', label: 'Recording' },
      lost: { icon: 'triangle', color: 'text-warning', label: refusal === 'signed-out' ? 'Signed out' : 'Offline' },
      live: { icon: blind ? 'triangle' : 'dot', color: blind ? 'text-warning' : 'text-healthy', label: 'Live' },
    } as const
  )[state];
  return (
    <PageLink
      href={pageUrl.platform()}
      title={blind ? 'A source cannot be read' : 'How fresh each source is'}
      className="note touch whitespace-nowrap tabular-nums hover:text-ink"
    >
      <Icon name={icon} className={`mr-1 ${color}`} />
      {label}
      {state === 'recording' && !recording?.playing && <span className="max-sm:sr-only"> ended</span>}
      {(state === 'live' || (state === 'connecting' && !recording)) && (
        <span className="max-lg:hidden">
          <Freshness name="Kubernetes" sources={needed.filter(({ system }) => system === 'kubernetes')} />
          <Freshness name="Temporal" sources={needed.filter(({ system }) => system === 'temporal')} />
        </span>
      )}
    </PageLink>
  );
}
