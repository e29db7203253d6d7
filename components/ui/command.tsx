import { type ReactNode, useEffect, useRef, useState } from 'react';

async function copyText(element: HTMLElement): Promise<boolean> {
  try {
    await navigator.clipboard.writeText(element.textContent ?? '');
    return true;
  } catch {
    // Plain HTTP has no clipboard API.
    window.getSelection()?.selectAllChildren(element);
    return document.execCommand('copy');
  }
}

export function Command({ command }: { command: string }): ReactNode {
  const code = useRef<HTMLElement>(null);
  const [label, setLabel] = useState('Copy');
  useEffect(() => {
    if (label === 'Copy') return;
    const timer = setTimeout(() => setLabel('Copy'), 2000);
    return () => clearTimeout(timer);
  }, [label]);
  const copy = async (): Promise<void> => {
    if (code.current) setLabel((await copyText(code.current)) ? 'Copied' : 'Selected');
  };
  return (
    <div className="flex items-start gap-1 rounded-md bg-sunken">
      <code ref={code} className="min-w-0 flex-1 py-2 pl-3 leading-5 whitespace-pre-wrap">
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
      <button type="button" className="link shrink-0 px-3 py-2" aria-live="polite" onClick={copy}>
        {label}
      </button>
    </div>
  );
}
