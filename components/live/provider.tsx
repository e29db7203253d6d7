'use client';

import { QueryClient, QueryClientProvider } from '@tanstack/react-query';
import { createContext, type ReactNode, useContext, useEffect, useState } from 'react';
import type { RuleName } from '@/lib/fleet/search';
import type { StatusView, StreamEvent } from '@/lib/views';
import { ClockProvider, setServerTime } from './clock';
import { type Connection, connect } from './connect';
import { applyEvent } from './queries';

const ConnectionContext = createContext<Connection>('connecting');
const RulesContext = createContext<RuleName[]>([]);

interface Props {
  url: string;
  status: StatusView;
  initial: StreamEvent[];
  rules: RuleName[];
  children: ReactNode;
}

function hydratedClient(events: StreamEvent[]): QueryClient {
  // Structural sharing pairs rows by index, which would undo the identity that `withSummary` keeps.
  const client = new QueryClient({
    defaultOptions: { queries: { gcTime: Number.POSITIVE_INFINITY, structuralSharing: false } },
  });
  for (const event of events) applyEvent(client, event);
  return client;
}

export function LiveProvider({ url, status, initial, rules, children }: Props): ReactNode {
  const [client] = useState(() => hydratedClient([{ type: 'status', data: status }, ...initial]));
  const [connection, setConnection] = useState<Connection>('connecting');
  useEffect(() => {
    const receive = (event: StreamEvent): void => {
      if (event.type === 'status') setServerTime(event.data.now);
      applyEvent(client, event);
    };
    return connect(url, receive, setConnection);
  }, [url, client]);
  return (
    <QueryClientProvider client={client}>
      <ConnectionContext value={connection}>
        <RulesContext value={rules}>
          <ClockProvider renderedAt={status.now}>{children}</ClockProvider>
        </RulesContext>
      </ConnectionContext>
    </QueryClientProvider>
  );
}

export function useConnection(): Connection {
  return useContext(ConnectionContext);
}

export function useRuleNames(): RuleName[] {
  return useContext(RulesContext);
}
