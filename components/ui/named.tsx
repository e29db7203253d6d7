import type { ReactNode } from 'react';
import { partsOf, type Sentence } from '@/lib/format/sentence';

/** A sentence, with the names in it set in monospace. */
export function Named(sentence: Sentence): ReactNode {
  return partsOf(sentence).map(({ text, start, isName }) => (isName ? <code key={start}>{text}</code> : text));
}
