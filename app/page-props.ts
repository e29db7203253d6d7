import { decodeSegment } from '@/lib/links/urls';

export interface RouteProps<Params = unknown> {
  params: Promise<Params>;
  searchParams: Promise<Record<string, string | string[]>>;
}

export async function queryOf({ searchParams }: RouteProps): Promise<URLSearchParams> {
  const entries = Object.entries(await searchParams);
  return new URLSearchParams(entries.flatMap(([name, values]) => [values].flat().map((value) => [name, value])));
}

/** Pages get their parameters still percent-encoded; API routes do not. A catch-all is joined again. */
export async function paramsOf<Params extends object>({ params }: RouteProps<Params>): Promise<Params> {
  const entries = Object.entries(await params).map(([name, value]) => [name, decodeSegment([value].flat().join('/'))]);
  return Object.fromEntries(entries);
}
