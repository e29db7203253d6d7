import { type Phrase, toSentence } from '../format/sentence';
import type { TimelineEvent } from '../views';

/** A timeline event to store. One whose key is already stored replaces it, so nothing is ever doubled. */
export interface KeyedEvent {
  key: string;
  event: TimelineEvent;
}

export interface Revision extends KeyedEvent {
  recordedAt: number;
}

export function summaryOf(phrase: Phrase): Pick<TimelineEvent, 'summary' | 'summaryMarks'> {
  const { text, marks } = toSentence(phrase);
  return { summary: text, summaryMarks: marks };
}
