import { usePathname, useRouter } from 'next/navigation';
import { type KeyboardEvent, type ReactNode, useEffect, useId, useMemo, useRef, useState } from 'react';
import { useRuleNames } from '@/components/live/provider';
import { useFetchedFleet } from '@/components/live/queries';
import { useFrozenAt } from '@/components/live/rendered';
import { searchFleet } from '@/lib/fleet/search';
import { atMoment, pageUrl } from '@/lib/links/urls';

function isShortcut(event: globalThis.KeyboardEvent): boolean {
  if (event.ctrlKey || event.metaKey) return event.key === 'k';
  return event.key === '/' && !(event.target instanceof Element && event.target.matches('input, textarea'));
}

export function Search(): ReactNode {
  const router = useRouter();
  const pathname = usePathname();
  const at = useFrozenAt();
  const id = useId();
  const input = useRef<HTMLInputElement>(null);
  const cameFrom = useRef<EventTarget | null>(null);
  const [query, setQuery] = useState('');
  const [focused, setFocused] = useState(false);
  const [active, setActive] = useState(0);
  const rules = useRuleNames();
  const { data: fleet, isError } = useFetchedFleet(focused);
  const hits = useMemo(() => searchFleet(fleet?.deployments ?? [], rules, query), [fleet, rules, query]);
  const text = query.trim();
  const options = [
    ...hits,
    { kind: 'Fleet', label: `Filter the fleet by “${text}”`, detail: '', url: pageUrl.fleet({ q: text }) },
  ];
  const open = focused && text !== '';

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

  function leave(url?: string): void {
    setQuery('');
    input.current?.blur();
    // The fleet page filters what it holds, so the server need not draw it again.
    if (pathname === '/' && url?.startsWith('/?')) window.history.pushState(null, '', atMoment(url, at).slice(1));
    else if (url) router.push(atMoment(url, at));
    else if (cameFrom.current instanceof HTMLElement) cameFrom.current.focus({ preventScroll: true });
  }

  function onKeyDown(event: KeyboardEvent): void {
    if (event.key === 'Escape') leave();
    if (!open || event.nativeEvent.isComposing) return;
    if (event.key === 'Enter') leave((fleet ? options[active] : options.at(-1))?.url);
    if (event.key !== 'ArrowDown' && event.key !== 'ArrowUp') return;
    event.preventDefault();
    setActive((active + (event.key === 'ArrowDown' ? 1 : options.length - 1)) % options.length);
  }

  return (
    <search className="min-w-0 flex-1 md:relative md:w-[290px] md:flex-none">
      <input
        ref={input}
        role="combobox"
        aria-label="Search deployments, builds, queues, pods and rules"
        aria-expanded={open}
        aria-controls={open ? id : undefined}
        aria-activedescendant={open ? `${id}-${active}` : undefined}
        aria-autocomplete="list"
        autoComplete="off"
        autoCapitalize="none"
        spellCheck={false}
        placeholder="Search deployments, builds, queues"
        className="h-[30px] w-full rounded-md border border-line bg-surface pr-7 pl-3 text-base placeholder:text-[13px] placeholder:text-muted md:text-[13px]"
        value={query}
        onChange={(event) => {
          setQuery(event.target.value);
          setActive(0);
        }}
        onFocus={({ relatedTarget }) => {
          cameFrom.current = relatedTarget;
          setFocused(true);
        }}
        onBlur={() => setFocused(false)}
        onKeyDown={onKeyDown}
      />
      <kbd className="note pointer-events-none absolute top-1.5 right-3 max-md:hidden">/</kbd>
      {open && (
        <div className="absolute top-9 right-0 z-40 w-full rounded-lg border border-line bg-surface p-1 shadow-lg md:w-[440px]">
          {(hits.length === 0 || !fleet) && (
            <p role="status" className="note px-2 py-1.5">
              {fleet
                ? 'No deployment, build, queue, pod or rule matches.'
                : isError
                  ? 'Rollcall does not answer, so only rules are searched.'
                  : 'Searching…'}
            </p>
          )}
          <div id={id} role="listbox" aria-label="Results">
            {options.map(({ kind, label, detail, url }, index) => (
              <div
                key={`${kind} ${label} ${url}`}
                id={`${id}-${index}`}
                role="option"
                tabIndex={-1}
                aria-selected={index === active}
                className="flex cursor-pointer items-baseline gap-3 rounded-md px-2 py-1.5 hover:bg-sunken aria-selected:bg-sunken"
                onMouseDown={(event) => {
                  event.preventDefault();
                  leave(url);
                }}
              >
                <span className="min-w-0 flex-1">
                  <span className="block truncate font-medium">{label}</span>
                  <span className="note block truncate">{detail}</span>
                </span>
                <span className="note">{kind}</span>
              </div>
            ))}
          </div>
        </div>
      )}
    </search>
  );
}
