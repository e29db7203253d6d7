import type { ReactNode } from 'react';

/** Stands where a part of the platform would be, with the permission that it takes. */
export function Unseen({ what, why }: { what: string; why: string | undefined }): ReactNode {
  if (!why) return null;
  return (
    <p data-unseen className="unseen">
      Unknown: {what}. {why}
    </p>
  );
}
