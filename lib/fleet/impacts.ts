import type { Card } from '../findings/cards';
import type { Sentence } from '../format/sentence';
import type { Finding } from '../views';

export interface Impact extends Sentence {
  queues: string[];
}

/** Those that say of another queue of the same version what the lead says of its own. */
export function siblingsOf({ lead, related }: Card): Finding[] {
  const same = ['rule', 'variant', 'severity', 'stale', 'cluster', 'namespace', 'name', 'buildId'] as const;
  return lead.variant ? related.filter((each) => same.every((key) => each[key] === lead[key])) : [];
}

/** The rarest first, so that the one queue where tasks wait is not hidden behind the many where none does. */
export function impactsOf(card: Card): Impact[] {
  const impacts = new Map<string, Impact>();
  for (const { impact: text, impactMarks: marks, taskQueue } of [card.lead, ...siblingsOf(card)]) {
    const queues = [...(impacts.get(text)?.queues ?? []), ...(taskQueue ? [taskQueue] : [])].sort();
    if (text) impacts.set(text, { text, marks, queues });
  }
  return [...impacts.values()].sort((a, b) => a.queues.length - b.queues.length);
}
