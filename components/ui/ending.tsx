import type { ReactNode } from 'react';

/** A name on one line, in a flex row. It is cut at its start if it must be, since names mostly differ at their ends. */
export function Ending({ name }: { name: string }): ReactNode {
  return (
    <span dir="rtl" className="truncate">
      <bdi>{name}</bdi>
    </span>
  );
}
