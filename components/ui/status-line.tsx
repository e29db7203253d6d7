import type { ReactNode } from 'react';
import { Chip } from './chip';
import type { StatusStyle } from './status-styles';

/** The first line of a row in a list: a name, and its status at the far end. */
export function StatusLine({
  status: { tone, label },
  children,
}: {
  status: StatusStyle;
  children: ReactNode;
}): ReactNode {
  return (
    <div className="flex flex-wrap items-start justify-between gap-x-3 gap-y-1">
      <span className="min-w-0 flex-1 basis-40">{children}</span>
      <Chip tone={tone}>{label}</Chip>
    </div>
  );
}
