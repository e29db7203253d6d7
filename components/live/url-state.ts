import { useSearchParams } from 'next/navigation';

/** Changes the query without asking the server, in a way that Back undoes. An empty value removes a parameter. */
export function setQuery(changes: Record<string, string>): void {
  const url = new URL(window.location.href);
  for (const [name, value] of Object.entries(changes)) {
    if (value) url.searchParams.set(name, value);
    else url.searchParams.delete(name);
  }
  if (url.href !== window.location.href) window.history.pushState(null, '', url);
}

export function useQueryText(name: string): string {
  return useSearchParams().get(name) ?? '';
}

/** One of a few choices. The first is the default, and stays out of the URL. */
export function useQueryChoice<Choice extends string>(
  name: string,
  choices: readonly [Choice, ...Choice[]],
): [Choice, (choice: Choice) => void] {
  const text = useQueryText(name);
  return [
    choices.find((choice) => choice === text) ?? choices[0],
    (choice) => setQuery({ [name]: choice === choices[0] ? '' : choice }),
  ];
}

/** Whether a part of the page is unfolded, and its toggle. The server draws it so too, which keeps a reload in place. */
export function useUnfolded(part: string, owner?: string): [boolean, () => void] {
  const [shown, show] = useQueryChoice(owner ? `${part}.${owner}` : part, ['few', 'all']);
  return [shown === 'all', () => show(shown === 'all' ? 'few' : 'all')];
}
