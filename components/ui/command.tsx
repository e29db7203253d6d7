import type { ReactNode } from 'react';
import { useCopy } from './clipboard';

export function Command({ command }: { command: string }): ReactNode {
  const [label, copy] = useCopy('Copy');
  return (
    <div className="relative rounded-md bg-sunken px-3 py-2">
      {/* It keeps only the first line clear of the button, so that a phone has its whole width for the rest. */}
      <span className="float-right h-5 w-14" />
      <code className="block leading-5 whitespace-pre-wrap">
        {/* Short words stay whole, or a line would break inside `--previous`. */}
        {[...command.matchAll(/\S+|\s+/g)].map(({ 0: word, index }) =>
          /^\S{1,20}$/.test(word) ? (
            <span key={index} className="whitespace-nowrap">
              {word}
            </span>
          ) : (
            word
          ),
        )}
      </code>
      <button
        type="button"
        className="link absolute top-0 right-0 rounded-md bg-sunken px-3 pt-2 pb-0"
        aria-live="polite"
        onClick={() => copy({ text: command })}
      >
        {label}
      </button>
    </div>
  );
}
