import type { ReactNode } from 'react';
import { splitAtNames } from '@/lib/fleet/names';

/** Plain text, with the names in it set in monospace. */
export function Named({ text, names }: { text: string; names: string[] }): ReactNode {
  return splitAtNames(text, names).map((part) => (part.isName ? <code key={part.start}>{part.text}</code> : part.text));
}
