import { useSearchParams } from 'next/navigation';
import { overviewSearch, readOverviewQuery } from '@/lib/overview/query';

/** `replace` is for what nobody wants to step back through: unfolding, and a list's options, which each arrow key picks. */
type HistoryStep = 'push' | 'replace';

/** Changes the query without asking the server. An empty value removes a parameter. */
export function setQuery(changes: Record<string, string>, step: HistoryStep = 'push'): void {
  const url = new URL(window.location.href);
  for (const [name, value] of Object.entries(changes)) {
    if (value) url.searchParams.set(name, value);
    else url.searchParams.delete(name);
  }
  if (url.href !== window.location.href) window.history[`${step}State`](null, '', url);
}

export function useQueryText(name: string): string {
  return useSearchParams().get(name) ?? '';
}

/** What the address asks of the fleet page. */
export function useOverviewSearch(): string {
  return overviewSearch(readOverviewQuery(useSearchParams()));
}

/** One of a few choices. The first is the default, and stays out of the URL. */
export function useQueryChoice<Choice extends string>(
  name: string,
  choices: readonly [Choice, ...Choice[]],
  step?: HistoryStep,
): [Choice, (choice: Choice) => void] {
  const text = useQueryText(name);
  return [
    choices.find((choice) => choice === text) ?? choices[0],
    (choice) => setQuery({ [name]: choice === choices[0] ? '' : choice }, step),
  ];
}

function namesOf(part: string, owners: string[]): string[] {
  return owners.length > 0 ? owners.map((owner) => `${part}.${owner}`) : [part];
}

export function isUnfolded(query: Pick<URLSearchParams, 'get'>, part: string, ...owners: string[]): boolean {
  return namesOf(part, owners).some((name) => query.get(name) === 'all');
}

/**
 * Whether a part of the page is unfolded, and its toggle. The server draws it so too, which keeps a reload in place.
 * A part with several `owners` stays unfolded when another of them comes first.
 */
export function useUnfolded(part: string, ...owners: string[]): [boolean, () => void] {
  const isOpen = isUnfolded(useSearchParams(), part, ...owners);
  const changes = namesOf(part, owners).map((name, place) => [name, !isOpen && place === 0 ? 'all' : '']);
  return [isOpen, () => setQuery(Object.fromEntries(changes), 'replace')];
}
