import type { Card } from '../findings/cards';
import { crashQuoteOf } from '../findings/crash-quote';
import { concat, type Sentence } from '../format/sentence';
import { failuresOf } from './failures';
import type { Harm } from './rank';

/** What explains a problem, in the fewest words. Where nothing does, its own summary. It may quote a log. */
export function causeOf(card: Card): Sentence {
  const { lead, causes } = card;
  const quote = crashQuoteOf(card);
  const parts = [...causes.map(({ title }) => `${title}.`), ...(quote ? [`“${quote}”`] : []), ...failuresOf(card)];
  return parts.length > 0 ? concat(parts, ' ') : { text: lead.summary, marks: lead.summaryMarks };
}

/** "42 waiting", which tells why a problem stands where it does. */
export function describeHarm({ tasksWaiting, runsFailing }: Harm): string[] {
  return Object.entries({ waiting: tasksWaiting, failing: runsFailing }).flatMap(([word, count]) =>
    count > 0 ? `${count.toLocaleString('en')} ${word}` : [],
  );
}
