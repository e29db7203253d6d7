import type { ReactNode } from 'react';
import { useUnfolded } from '@/components/live/url-state';
import { stepKey } from '@/lib/findings/steps';
import type { NextStep } from '@/lib/views';
import { Step } from './finding-parts';

/** Commands that nobody needs to run now, so they stay folded until asked for. */
export function FoldedSteps({ title, steps = [] }: { title: string; steps: NextStep[] | undefined }): ReactNode {
  const [isOpen, toggle] = useUnfolded('commands');
  if (steps.length === 0) return null;
  return (
    <>
      <button type="button" className="link mt-2" aria-expanded={isOpen} onClick={toggle}>
        {title}
      </button>
      {isOpen && (
        <ol className="mt-2 grid grid-cols-1 gap-2">
          {steps.map((step) => (
            <Step key={stepKey(step)} step={step} />
          ))}
        </ol>
      )}
    </>
  );
}
