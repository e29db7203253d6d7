import type { ReactNode } from 'react';
import { useCopy } from './clipboard';

export function Command({ command }: { command: string }): ReactNode {
  const [label, copy] = useCopy('Copy');
  return (
    <div className="flex items-start gap-1 rounded-md bg-sunken">
      <code className="min-w-0 flex-1 py-2 pl-3 leading-5 whitespace-pre-wrap">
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
        className="link shrink-0 px-3 py-2"
        aria-live="polite"
        onClick={() => copy({ text: command })}
      >
        {label}
      </button>
    </div>
  );
}
