import { type ReactNode, useEffect, useRef } from 'react';
import { useFrozenAt } from '@/components/live/rendered';
import { useTravel } from '@/components/live/travel';
import { neighbours } from '@/lib/timeline/moments';

/** The live page's button and the banner's give way to each other, and the one that comes takes the focus. */
let handsOverFocus = false;

export function handOverFocus(): void {
  handsOverFocus = true;
}

function isStepKey({ key, target, altKey, ctrlKey, metaKey, shiftKey }: KeyboardEvent, frozen: boolean): boolean {
  if ((key !== 'ArrowLeft' && key !== 'ArrowRight') || altKey || ctrlKey || metaKey || shiftKey) return false;
  if (!(target instanceof Element) || target.closest('input, select, textarea, [tabindex="0"]')) return false;
  // A stray key must not freeze a page that someone is watching.
  return frozen || target.closest('[data-steps]') !== null;
}

/** Steps from event to event, by button or arrow key. A page has one. */
export function Stepper({ moments }: { moments: string[] }): ReactNode {
  const frozen = useFrozenAt() !== null;
  const { at, travel, hasFailed } = useTravel();
  const { previous, next } = neighbours(moments, at);
  const back = useRef<HTMLButtonElement>(null);
  const step = (moment: string | undefined): void => {
    handsOverFocus = !frozen && document.activeElement === back.current;
    if (moment) travel(moment);
  };
  useEffect(() => {
    if (handsOverFocus) back.current?.focus();
    handsOverFocus = false;
  }, []);
  useEffect(() => {
    const stepOnKey = (event: KeyboardEvent): void => {
      if (!isStepKey(event, frozen)) return;
      event.preventDefault();
      step(event.key === 'ArrowLeft' ? previous : next);
    };
    document.addEventListener('keydown', stepOnKey);
    return () => document.removeEventListener('keydown', stepOnKey);
  });
  if (moments.length === 0) return null;
  const button = (label: string, key: string, moment: string | undefined) =>
    ({
      type: 'button',
      className: 'button',
      'aria-label': label,
      'aria-keyshortcuts': key,
      'aria-disabled': !moment,
      onClick: () => step(moment),
    }) as const;
  return (
    <span data-steps className="flex flex-wrap items-center gap-1.5">
      {hasFailed && (
        <span role="alert" className="text-xs">
          Rollcall does not answer.
        </span>
      )}
      <button ref={back} {...button('Previous event', 'ArrowLeft', previous)}>
        ← Previous<span className={frozen ? 'max-sm:hidden' : ''}>event</span>
      </button>
      {frozen && (
        <button {...button('Next event', 'ArrowRight', next)}>
          Next<span className="max-sm:hidden">event</span> →
        </button>
      )}
    </span>
  );
}

/** On a frozen page, the banner has the stepper. */
export function LiveStepper({ moments }: { moments: string[] }): ReactNode {
  return useFrozenAt() === null && <Stepper moments={moments} />;
}
