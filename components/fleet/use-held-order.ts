import { type ComponentProps, useEffect, useRef, useState } from 'react';
import { inHeldOrder } from '@/lib/fleet/order';
import { refKey } from '@/lib/observation/ref';
import type { DeploymentSummary } from '@/lib/views';

/** Keeps a table's rows in place while someone points at it, has the focus in it, or has scrolled into it. */
export function useHeldOrder(deployments: DeploymentSummary[]): [DeploymentSummary[], ComponentProps<'table'>] {
  const ref = useRef<HTMLTableElement>(null);
  const [pointed, setPointed] = useState(false);
  const [focused, setFocused] = useState(false);
  const [scrolled, setScrolled] = useState(false);
  const [held, setHeld] = useState<string[] | null>(null);
  const isRead = pointed || focused || scrolled;
  if (isRead !== (held !== null)) setHeld(isRead ? deployments.map(refKey) : null);
  useEffect(() => {
    const measure = (): void => setScrolled((ref.current?.getBoundingClientRect().top ?? 0) < 0);
    window.addEventListener('scroll', measure, { passive: true });
    return () => window.removeEventListener('scroll', measure);
  }, []);
  return [
    held ? inHeldOrder(deployments, held) : deployments,
    {
      ref,
      onPointerEnter: () => setPointed(true),
      onPointerLeave: () => setPointed(false),
      // A click focuses a time with no ring, so nothing would explain why the rows stay.
      onFocus: ({ target }) => setFocused(!target.matches('time:not(:focus-visible)')),
      onBlur: ({ currentTarget, relatedTarget }) => setFocused(currentTarget.contains(relatedTarget)),
    },
  ];
}
