import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Page } from '@playwright/test';
import type { Dashboard } from '@/lib/api/dashboard';
import { limits } from '@/lib/api/limits';
import { wholeScope } from '@/lib/api/scope';
import { apiUrl } from '@/lib/links/urls';
import { refKey } from '@/lib/observation/ref';
import { worstFirst } from '@/lib/present/summary';
import type { DeploymentSummary, Fleet, StatusView, StreamEvent } from '@/lib/views';
import { Streams } from '@/server/http/streams';
import { Overviews } from '@/server/monitor/overviews';

export interface FleetTap {
  /** As the replay ended, worst first. */
  deployments: DeploymentSummary[];
  /** Changes or adds one. */
  put(summary: DeploymentSummary): void;
  replace(deployments: DeploymentSummary[]): void;
}

/** A replay has ended by the time it serves. So the page's stream comes from a copy of its fleet, which the test changes. */
export async function tapFleet(page: Page, base: string): Promise<FleetTap> {
  const get = async <Body>(path: string): Promise<Body> => (await fetch(base + path)).json() as Promise<Body>;
  const status = await get<StatusView>(apiUrl.status());
  let fleet = await get<Fleet>(apiUrl.deployments({ deleted: true }));
  let tell: (event: StreamEvent) => void = () => {};
  const overviews = new Overviews({
    status: () => status,
    fleet: () => fleet,
    fleetAt: async () => null,
    subscribe(_, send) {
      tell = send;
      const heartbeat = setInterval(() => send({ type: 'status', data: status }), 4000);
      return () => clearInterval(heartbeat);
    },
  });
  const followOverview: Dashboard['followOverview'] = (query, send, onFault) =>
    overviews.follow(query, send, onFault, wholeScope());
  const streams = new Streams(limits);
  const server = createServer((request, response) =>
    streams.answer(request, response, { followOverview } as Dashboard),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  page.on('close', () => server.close().closeAllConnections());
  const { port } = server.address() as AddressInfo;
  await page.route('**/api/v1/stream?subject=overview*', (route) =>
    route.continue({ url: route.request().url().replace(base, `http://127.0.0.1:${port}`) }),
  );
  const replace = (deployments: DeploymentSummary[]): void => {
    fleet = { deployments: deployments.toSorted(worstFirst) };
    tell({ type: 'fleet', data: fleet });
  };
  return {
    deployments: fleet.deployments.filter(({ deletedAt }) => !deletedAt),
    put: (summary) => replace([...fleet.deployments.filter((each) => refKey(each) !== refKey(summary)), summary]),
    replace,
  };
}
