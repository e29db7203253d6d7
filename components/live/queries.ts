import { type QueryClient, skipToken, type UseQueryResult, useQuery } from '@tanstack/react-query';

import { BUSY_PROBLEM, limits } from '@/lib/api/limits';
import { SECOND } from '@/lib/format/time';
import { apiUrl, atMoment } from '@/lib/links/urls';
import type { DeploymentRef } from '@/lib/observation/ref';
import { applyPatch } from '@/lib/overview/patch';
import type { DeploymentView, Overview, StreamEvent } from '@/lib/views';
import { type Streamed, useFrozenAt, useRendered } from './rendered';

export function applyEvent(client: QueryClient, event: StreamEvent): void {
  if (event.type === 'overview-patch')
    client.setQueryData<Overview>(['streamed', 'overview'], (before) => before && applyPatch(before, event.data));
  else client.setQueryData(['streamed', event.type], event.data);
}

export function forgetStreamed(client: QueryClient): void {
  for (const query of client.getQueryCache().findAll({ queryKey: ['streamed'] })) query.reset();
}

/** A part of the page's subject: rendered by the server, then kept live by the stream unless the page is frozen. */
export function useLiveIfFollowed<Part extends keyof Streamed>(part: Part): Streamed[Part] | undefined {
  const { at, view } = useRendered();
  const { data } = useQuery<Streamed[Part]>({ queryKey: ['streamed', part], queryFn: skipToken });
  const first: Partial<Streamed> = view;
  return (at === null ? data : undefined) ?? first[part];
}

export function useLive<Part extends keyof Streamed>(part: Part): Streamed[Part] {
  const shown = useLiveIfFollowed(part);
  if (!shown) throw new Error(`This page does not follow the ${part}`);
  return shown;
}

/** A busy Rollcall is asked again, when it says and `retries` times. */
export async function fetchJson<Body>(url: string, retries = 3): Promise<Body> {
  const response = await fetch(url, { signal: AbortSignal.timeout(limits.queuedMs + 10 * SECOND) }).catch(
    (cause: unknown) => {
      throw new Error('Rollcall does not answer', { cause });
    },
  );
  if (response.status === 401) throw new Error('Your session has ended');
  if (response.ok) return response.json();
  const isExplained = response.headers.get('content-type')?.startsWith('application/problem+json');
  const { type, detail } = isExplained
    ? await response.json()
    : { type: null, detail: `Rollcall answered ${response.status}` };
  if (type === BUSY_PROBLEM && retries > 0) {
    await new Promise((resolve) => setTimeout(resolve, Number(response.headers.get('retry-after')) * SECOND));
    return fetchJson(url, retries - 1);
  }
  throw new Error(detail, { cause: response.status });
}

/** Asking again will not help. */
export function isRefusal({ cause }: Error): boolean {
  return cause === 400;
}

/** What a route says of the page's moment. A live page asks again after `everyMs`. */
export function useFetched<Body>(path: string, everyMs: number | false = false): UseQueryResult<Body> {
  const at = useFrozenAt();
  const url = atMoment(path, at);
  return useQuery({
    queryKey: ['fetched', url],
    queryFn: () => fetchJson<Body>(url),
    refetchInterval: ({ state }) => (at === null || state.error !== null) && everyMs,
    staleTime: 10 * SECOND,
    retry: everyMs ? false : 1,
    networkMode: 'always',
  });
}

/** One deployment on demand. It is fetched again when `revision` changes. */
export function useFetchedDeployment(ref: DeploymentRef, revision: string): UseQueryResult<DeploymentView> {
  const url = atMoment(apiUrl.deployment(ref), useFrozenAt());
  return useQuery({
    queryKey: ['fetched', url, revision],
    queryFn: () => fetchJson<DeploymentView>(url),
    staleTime: Infinity,
    retry: 1,
    networkMode: 'always',
  });
}
