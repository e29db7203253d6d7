import type { ReactNode } from 'react';
import type { ConditionView } from '@/lib/views';

/** Raw and uncoloured: evidence, not a verdict. */
export function Conditions({ conditions }: { conditions: ConditionView[] }): ReactNode {
  if (conditions.length === 0) return null;
  return (
    <ul aria-label="Conditions" className="note mt-2 grid grid-cols-1 gap-1 rounded-md bg-sunken px-2.5 py-2">
      {conditions.map(({ type, status, reason, message }) => (
        <li key={type}>
          <code className="text-ink">
            {type}={status === null ? 'Unknown' : status ? 'True' : 'False'}
            {reason && ` (${reason})`}
          </code>{' '}
          {message}
        </li>
      ))}
    </ul>
  );
}
