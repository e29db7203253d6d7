import { type ReactNode, useEffect, useState } from 'react';

/**
 * Disables its controls until they work; links work throughout. Next's router begins to follow `history` in an effect,
 * and a press before that would change the address but not the page, for good.
 */
export function DisabledUntilHydrated({ children }: { children: ReactNode }): ReactNode {
  const [isHydrated, setHydrated] = useState(false);
  useEffect(() => setHydrated(true), []);
  return (
    <fieldset role="none" disabled={!isHydrated} data-hydrated={isHydrated} className="contents">
      {children}
    </fieldset>
  );
}
