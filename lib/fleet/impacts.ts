import type { Card } from '../findings/cards';
import type { Finding } from '../views';

export interface Impact {
  text: string;
  queues: string[];
}

/** Those that say of another queue of the same version what the lead says of its own. */
export function siblingsOf({ lead, related }: Card): Finding[] {
  const same = ['rule', 'severity', 'stale', 'cluster', 'namespace', 'name', 'buildId'] as const;
  const claim = ({ summary, taskQueue }: Finding): string | undefined => taskQueue && summary.replace(taskQueue, '');
  return related.filter(
    (each) => claim(each) && claim(each) === claim(lead) && same.every((key) => each[key] === lead[key]),
  );
}

/** The rarest first, so that the one queue where tasks wait is not hidden behind the many where none does. */
export function impactsOf(card: Card): Impact[] {
  const queuesByText = new Map<string, string[]>();
  for (const { impact, taskQueue } of [card.lead, ...siblingsOf(card)]) {
    if (impact) queuesByText.set(impact, [...(queuesByText.get(impact) ?? []), ...(taskQueue ? [taskQueue] : [])]);
  }
  return [...queuesByText]
    .map(([text, queues]) => ({ text, queues: queues.sort() }))
    .sort((a, b) => a.queues.length - b.queues.length);
}
