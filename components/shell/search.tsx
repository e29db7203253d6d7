import { usePathname, useRouter, useSearchParams } from 'next/navigation';
import { type KeyboardEvent, type ReactNode, useEffect, useId, useRef, useState } from 'react';
import { useFrozenAt } from '@/components/live/rendered';
import { limits } from '@/lib/api/limits';
import { atMoment, pageUrl, served } from '@/lib/links/urls';
import { firstPages } from '@/lib/overview/query';
import { useSearch } from './use-search';

function isShortcut(event: globalThis.KeyboardEvent): boolean {
  if (event.ctrlKey || event.metaKey) return event.key === 'k';
  return event.key === '/' && !(event.target instanceof Element && event.target.matches('input, select, textarea'));
}

function keyOf({ kind, label, url }: Record<'kind' | 'label' | 'url', string>): string {
  return `${kind} ${label} ${url}`;
}

/** On the fleet page, it keeps the other filters. */
function filterUrl(q: string, current: URLSearchParams | null): string {
  const query = new URLSearchParams(current ?? '');
  query.set('q', q);
  for (const name of Object.keys(firstPages)) query.delete(name);
  return `${pageUrl.fleet()}?${query}`;
}

export function Search(): ReactNode {
  const router = useRouter();
  const pathname = usePathname();
  const params = useSearchParams();
  const at = useFrozenAt();
  const id = useId();
  const input = useRef<HTMLInputElement>(null);
  const cameFrom = useRef<EventTarget | null>(null);
  const [query, setQuery] = useState('');
  const [focused, setFocused] = useState(false);
  // By key, because results move while they are shown.
  const [chosen, setChosen] = useState<string | null>(null);
  const [entered, setEntered] = useState(false);
  const text = query.trim();
  const open = focused && text !== '';
  const { results, isAnswered, isError } = useSearch(text, open);
  const { hits = [], more = 0 } = results ?? {};
  const filter = { kind: 'Fleet', label: `Filter the fleet by “${text}”`, detail: '' };
  const options = [...hits, { ...filter, url: filterUrl(text, pathname === '/' ? params : null) }];
  const active = Math.max(0, options.map(keyOf).indexOf(chosen ?? ''));

  // Enter straight after a paste means the best result, so it waits for an answer that is on its way.
  useEffect(() => {
    if (entered && (chosen !== null || isAnswered)) leave(options[active]?.url);
  });

  useEffect(() => {
    const focusOnShortcut = (event: globalThis.KeyboardEvent): void => {
      if (!isShortcut(event)) return;
      event.preventDefault();
      input.current?.focus();
      input.current?.select();
    };
    document.addEventListener('keydown', focusOnShortcut);
    return () => document.removeEventListener('keydown', focusOnShortcut);
  }, []);

  function type(typed: string): void {
    setQuery(typed);
    setChosen(null);
    setEntered(false);
  }

  function leave(url?: string): void {
    type('');
    input.current?.blur();
    // The fleet page follows its address, so the server need not draw it again.
    if (pathname === '/' && url?.startsWith('/?')) window.history.pushState(null, '', atMoment(url, at).slice(1));
    else if (url) router.push(atMoment(url, at));
    else if (cameFrom.current instanceof HTMLElement) cameFrom.current.focus({ preventScroll: true });
  }

  function onKeyDown(event: KeyboardEvent): void {
    if (event.key === 'Escape') leave();
    if (!open || event.nativeEvent.isComposing) return;
    if (event.key === 'Enter') setEntered(true);
    if (event.key !== 'ArrowDown' && event.key !== 'ArrowUp') return;
    event.preventDefault();
    const next = options[(active + (event.key === 'ArrowDown' ? 1 : options.length - 1)) % options.length];
    setChosen(next ? keyOf(next) : null);
    setEntered(false);
  }

  return (
    <search className="min-w-0 flex-1 md:relative md:w-[290px] md:flex-none">
      <input
        ref={input}
        role="combobox"
        aria-label="Search deployments, owners, builds, queues, pods and rules"
        aria-expanded={open}
        aria-controls={open ? id : undefined}
        aria-activedescendant={open ? `${id}-${active}` : undefined}
        aria-autocomplete="list"
        autoComplete="off"
        autoCapitalize="none"
        spellCheck={false}
        maxLength={limits.searchLength}
        placeholder="Search deployments, builds, queues"
        className="h-[30px] w-full rounded-md border border-line bg-surface pr-7 pl-3 text-base placeholder:text-[13px] placeholder:text-muted md:text-[13px]"
        value={query}
        onChange={(event) => type(event.target.value)}
        onFocus={({ relatedTarget }) => {
          cameFrom.current = relatedTarget;
          setFocused(true);
        }}
        onBlur={() => {
          setFocused(false);
          setEntered(false);
        }}
        onKeyDown={onKeyDown}
      />
      <kbd className="note pointer-events-none absolute top-1.5 right-3 max-md:hidden">/</kbd>
      {open && (
        <div className="absolute top-9 right-0 z-40 w-full rounded-lg border border-line bg-surface p-1 shadow-lg md:w-[440px]">
          {(hits.length === 0 || isError) && (
            <p role="status" className="note px-2 py-1.5">
              {isError
                ? `Rollcall does not answer, so ${results ? 'these results may be out of date' : 'nothing can be searched'}.`
                : isAnswered
                  ? 'No deployment, owner, build, queue, pod or rule matches.'
                  : 'Searching…'}
            </p>
          )}
          <div id={id} role="listbox" aria-label="Results">
            {options.map((option, index) => (
              <a
                key={keyOf(option)}
                id={`${id}-${index}`}
                href={served(atMoment(option.url, at))}
                role="option"
                tabIndex={-1}
                aria-selected={index === active}
                className="flex items-baseline gap-3 rounded-md px-2 py-1.5 hover:bg-sunken aria-selected:bg-sunken"
                // The list closes when the box loses focus.
                onMouseDown={(event) => event.preventDefault()}
                onClick={(event) => {
                  if (event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
                  event.preventDefault();
                  leave(option.url);
                }}
              >
                <span className="min-w-0 flex-1">
                  <span className="block font-medium">{option.label}</span>
                  <span className="note block truncate">{option.detail}</span>
                </span>
                <span className="note">{option.kind}</span>
              </a>
            ))}
          </div>
          {more > 0 && (
            <p role="status" className="note mt-1 border-t border-line px-2 pt-1.5 pb-1">
              {more} more {more === 1 ? 'matches' : 'match'}. Type more, or filter the fleet.
            </p>
          )}
        </div>
      )}
    </search>
  );
}
