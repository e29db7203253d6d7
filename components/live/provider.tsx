'use client';

import { QueryClient, QueryClientProvider } from '@tanstack/react-query';
import { createContext, type ReactNode, useContext, useEffect, useMemo, useState } from 'react';
import { apiUrl, uiUrl } from '@/lib/links/urls';
import type { StreamEvent, StreamSubject } from '@/lib/views';
import { rejoining } from '@/lib/views/lean-stream';
import { ClockProvider, noteHeard, useNow } from './clock';
import { type Connection, connect, STREAM_TIMEOUT_MS, type StreamRefusal } from './connect';
import { applyEvent, forgetStreamed, useLive } from './queries';
import { type Rendered, RenderedContext } from './rendered';
import { useOverviewSearch } from './url-state';

const ConnectionContext = createContext<Connection | 'frozen'>('connecting');
const RefusalContext = createContext<StreamRefusal | null>(null);

export type PageSubject = Exclude<StreamSubject, 'fleet'> | 'overview';

interface Props {
  subject: PageSubject;
  /** As text, because React would encode and decode each of a long history's values by itself, which is far slower. */
  renderedJson: string;
  children: ReactNode;
}

function newClient(): QueryClient {
  // Structural sharing pairs rows by index, which would undo the identity that `applyPatch` keeps.
  return new QueryClient({
    defaultOptions: { queries: { gcTime: Number.POSITIVE_INFINITY, structuralSharing: false } },
  });
}

export function LiveProvider({ subject, renderedJson, children }: Props): ReactNode {
  const rendered = useMemo((): Rendered => JSON.parse(renderedJson), [renderedJson]);
  const [client] = useState(newClient);
  const [connection, setConnection] = useState<Connection>('connecting');
  const [refusal, setRefusal] = useState<StreamRefusal | null>(null);
  const search = useOverviewSearch();
  const isLive = rendered.at === null;
  const url = !isLive
    ? null
    : subject === 'overview'
      ? uiUrl.overviewStream(search)
      : apiUrl.stream(subject, { lean: true });
  // Under another filter, what was last heard stays until the new stream opens or is lost.
  useEffect(() => {
    if (!isLive) return;
    return () => {
      forgetStreamed(client);
      setConnection('connecting');
      setRefusal(null);
    };
  }, [isLive, client]);
  const lastOfOpening = typeof subject === 'string' ? subject : 'timeline';
  useEffect(() => {
    if (url === null) return;
    const receive = (event: StreamEvent): void => {
      noteHeard(event.type === 'status' ? event.data.now : null);
      applyEvent(client, event);
    };
    return connect(url, lastOfOpening, rejoining(receive), setConnection, setRefusal);
  }, [url, lastOfOpening, client]);
  return (
    <QueryClientProvider client={client}>
      <RenderedContext value={rendered}>
        <ConnectionContext value={url === null ? 'frozen' : connection}>
          <RefusalContext value={refusal}>
            <ClockProvider>{children}</ClockProvider>
          </RefusalContext>
        </ConnectionContext>
      </RenderedContext>
    </QueryClientProvider>
  );
}

export function useConnection(): Connection | 'frozen' {
  return useContext(ConnectionContext);
}

export function useStreamRefusal(): StreamRefusal | null {
  return useContext(RefusalContext);
}

/** Whether the page may still claim what it shows, for the time that it names. */
export function useFresh(): boolean {
  const connection = useConnection();
  const age = useNow() - Date.parse(useLive('status').now);
  return connection !== 'lost' && (connection !== 'connecting' || age < STREAM_TIMEOUT_MS);
}
