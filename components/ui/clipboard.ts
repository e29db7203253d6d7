import { useEffect, useState } from 'react';
import type { Clipping } from '@/lib/share/incident-summary';

function flavours({ text, html }: Clipping): [string, string][] {
  return Object.entries({ 'text/plain': text, ...(html && { 'text/html': html }) });
}

/** Plain HTTP has no clipboard API, but lets a page fill in a copy that it asks for during a click. */
function copyByEvent(clipping: Clipping): boolean {
  let filled = false;
  const fill = (event: ClipboardEvent): void => {
    for (const [type, data] of flavours(clipping)) event.clipboardData?.setData(type, data);
    event.preventDefault();
    filled = event.clipboardData !== null;
  };
  // Safari copies only while something is selected.
  const selected = document.body.appendChild(document.createElement('span'));
  selected.textContent = clipping.text;
  window.getSelection()?.selectAllChildren(selected);
  document.addEventListener('copy', fill);
  const copied = document.execCommand('copy');
  document.removeEventListener('copy', fill);
  selected.remove();
  return copied && filled;
}

export async function copy(clipping: Clipping): Promise<boolean> {
  try {
    const blobs = flavours(clipping).map(([type, data]) => [type, new Blob([data], { type })]);
    await navigator.clipboard.write([new ClipboardItem(Object.fromEntries(blobs))]);
    return true;
  } catch {
    return copyByEvent(clipping);
  }
}

/** A button's label, which for a moment tells how copying went. */
export function useCopy(label: string): [string, (clipping: Clipping) => Promise<void>] {
  const [result, setResult] = useState<string | null>(null);
  useEffect(() => {
    if (result === null) return;
    const timer = setTimeout(() => setResult(null), 2000);
    return () => clearTimeout(timer);
  }, [result]);
  return [result ?? label, async (clipping) => setResult((await copy(clipping)) ? 'Copied' : 'Could not copy')];
}
