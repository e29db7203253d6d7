import type { Finding } from '../views';
import type { Card } from './cards';

/** The card's finding about a container that crashes. Of several, one that has something to quote. */
export function crashingOf({ lead, causes }: Card): Finding | undefined {
  const crashing = [...causes, lead].filter(({ crash }) => crash);
  return crashing.find(({ crash }) => crash?.quote) ?? crashing[0];
}

/** It comes from a log, so it must reach no metric, log or Kubernetes Event. */
export function crashQuoteOf(card: Card): string | null {
  return crashingOf(card)?.crash?.quote ?? null;
}
