import { once } from 'node:events';
import { get, type IncomingMessage } from 'node:http';
import { finished } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { HOUR, iso, MINUTE, SECOND } from '@/lib/format/time';
import { apiUrl, pageUrl, uiUrl } from '@/lib/links/urls';
import type { Activity } from '@/lib/views';
import { waitFor } from '../../lab/host/wait';
import type { Dashboard } from '../dashboard';
import { percentile, time, timed } from '../figures';
import type { Options } from '../options';
import type { Report, Row } from '../report';
import { type StandInFleet, withStandInFleet } from '../stand-in/fleet';
import type { StandInMember } from '../stand-in/member';
import { openViewer } from '../viewer';

const CLIENTS = 50;
const EACH_ROUTE_MS = 5 * SECOND;
const PROBE_EVERY_MS = 40;
const STREAM_READ_MS = 100;

type PathOf = (member: StandInMember) => string;

/** Each request is about the next deployment, so that little can be shared. */
const routes: Record<string, PathOf> = {
  'previews of deployments': ({ ref }) => pageUrl.preview(ref, undefined),
  'the preview of the fleet': () => pageUrl.preview(undefined, undefined),
  'the fleet page': () => pageUrl.fleet(),
  'the frozen fleet page': () => `/?at=${iso(Date.now() - SECOND)}`,
  'deployment pages': ({ ref }) => pageUrl.deployment(ref),
  'report pages': ({ ref, current }) => pageUrl.report(ref, current.buildId),
  'the activity page': () => pageUrl.activity(),
  search: ({ ref }) => uiUrl.search(ref.name),
  samples: ({ ref }) => apiUrl.samples(ref, iso(Date.now() - HOUR)),
  reports: ({ ref, current }) => apiUrl.report(ref, current.buildId),
  "the fleet's API": () => apiUrl.deployments(),
  metrics: () => '/metrics',
  "the opening of the fleet's stream": () => apiUrl.stream('fleet'),
};

/** On a new connection, as the kubelet asks. Gives the status. */
async function ask(url: string, signal?: AbortSignal): Promise<number> {
  const request = get(url, { agent: false, headers: { 'accept-encoding': 'gzip' }, signal }).on('error', () => {});
  const [response] = (await once(request, 'response')) as [IncomingMessage];
  response.on('error', () => {}).resume();
  if (response.headers['content-type']?.startsWith('text/event-stream')) {
    await sleep(STREAM_READ_MS);
    request.destroy();
  } else await finished(response);
  return response.statusCode ?? 0;
}

async function loop(nextUrl: () => string, signal: AbortSignal): Promise<number[]> {
  const statuses: number[] = [];
  while (!signal.aborted) statuses.push(await ask(nextUrl(), signal).catch(() => 0));
  // The last was cut short.
  return statuses.slice(0, -1);
}

/** No probe waits for the last, or a stall would count only once. */
async function probe({ url }: Dashboard, signal: AbortSignal): Promise<number[]> {
  const delays: Promise<number>[] = [];
  while (!signal.aborted) {
    delays.push(timed(() => ask(`${url}/healthz`)).catch(() => Infinity));
    await sleep(PROBE_EVERY_MS);
  }
  return Promise.all(delays);
}

async function flood(
  fleet: StandInFleet,
  dashboard: Dashboard,
  victim: StandInMember,
  pathOf: PathOf,
): Promise<Omit<Row, 'what'>> {
  let asked = 0;
  const nextUrl = (): string => dashboard.url + pathOf(fleet.members[asked++ % fleet.members.length] ?? victim);
  // The first request loads the route's code.
  await ask(nextUrl());
  const viewer = await openViewer(dashboard, victim.ref);
  const end = new AbortController();
  const startedAt = Date.now();
  const loops = Promise.all(Array.from({ length: CLIENTS }, () => loop(nextUrl, AbortSignal.any([end.signal]))));
  const probes = probe(dashboard, end.signal);
  let redMs: number;
  try {
    await sleep(SECOND);
    const killedAt = Date.now();
    await fleet.crashLoop(victim);
    const red = await waitFor(
      'a red verdict',
      async () => viewer.heard.find((event) => event.type === 'deployment' && event.data.health === 'critical'),
      { timeoutMs: MINUTE },
    );
    redMs = red.at - killedAt;
    await sleep(Math.max(0, startedAt + EACH_ROUTE_MS - Date.now()));
  } finally {
    end.abort();
    viewer.close();
  }
  const seconds = (Date.now() - startedAt) / SECOND;
  const [statuses, delays] = [(await loops).flat(), await probes];
  const count = (wanted: number): number => statuses.filter((status) => status === wanted).length;
  const failed = statuses.length - count(200) - count(503);
  const p99 = percentile(delays, 0.99);
  return {
    figure: `/healthz p99 ${time(p99)} of ${delays.length}; red after ${time(redMs)}; ${(count(200) / seconds).toFixed(0)} answers a second, ${count(503)} refused, ${failed} failed`,
    target: '1 s, and 5 s',
    met: p99 <= SECOND && redMs <= 5 * SECOND && count(200) > 0 && failed === 0,
  };
}

export function runLoopingClients(options: Options, report: Report): Promise<void> {
  const size = Math.max(options.size, Object.keys(routes).length);
  return withStandInFleet(options, { size, namespaces: Math.min(50, Math.ceil(size / 10)) }, async (fleet) => {
    const dashboard = await fleet.startDashboard();
    await fleet.untilHealthy(dashboard);
    const victims = [...fleet.members];
    for (const [name, pathOf] of Object.entries(routes)) {
      const what = `${CLIENTS} clients loop on ${name}, at ${size}`;
      const victim = victims.pop();
      if (victim)
        await report.attempt(what, async () =>
          report.add({ what, ...(await flood(fleet, dashboard, victim, pathOf)) }),
        );
    }
    const { unwatched }: Activity = JSON.parse(await dashboard.text(apiUrl.activity()));
    report.add({
      what: 'Gaps in history, after all those loops',
      figure: unwatched.map(({ reason }) => reason).join('; ') || 'none',
      target: 'none',
      met: unwatched.length === 0,
    });
  });
}
