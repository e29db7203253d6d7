import type { TimelineEvent } from '../views';

/** The instants that a page can step to, oldest first. A version's page has none from before the version. */
export function momentsOf(events: TimelineEvent[], buildId?: string): string[] {
  const own = events.filter((event) => buildId === undefined || event.buildId === buildId);
  return [...new Set(own.flatMap(({ momentAt }) => momentAt ?? []))].sort();
}

/** `at` is null on a live page, from where the only way is back. */
export function neighbours(moments: string[], at: string | null): { previous?: string; next?: string } {
  if (at === null) return { previous: moments.at(-1) };
  return { previous: moments.findLast((moment) => moment < at), next: moments.find((moment) => moment > at) };
}
