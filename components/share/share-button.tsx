import { type ReactNode, useEffect, useId, useRef, useState } from 'react';
import { heardAt, serverNow } from '@/components/live/clock';
import { useConnection } from '@/components/live/provider';
import { useLive } from '@/components/live/queries';
import { linkBaseOf, useRendered } from '@/components/live/rendered';
import { copy } from '@/components/ui/clipboard';
import { atMoment } from '@/lib/links/urls';
import { freezeAt, incidentSummary, linkClipping } from '@/lib/share/incident-summary';
import type { PageSummary } from '@/lib/views';

interface Props {
  page: PageSummary;
  /** When the view on screen was judged, if it says. */
  assessedAt?: string;
}

const choices = {
  live: { label: 'Copy live link', hint: 'Always opens the latest view.' },
  frozen: { label: 'Copy frozen link', hint: 'Opens this moment, even after recovery and pruning.' },
  summary: { label: 'Copy incident summary', hint: 'Owner, impact, cause and next step with the frozen link.' },
};

function Choices({ page, assessedAt }: Props): ReactNode {
  const rendered = useRendered();
  const status = useLive('status');
  const connection = useConnection();
  const [result, setResult] = useState<{ text: string; copied: boolean } | null>(null);

  async function share(choice: string): Promise<void> {
    const instant = rendered.at ?? freezeAt(status, assessedAt, connection === 'live' ? serverNow() : heardAt());
    // A summary's link opens what the summary tells of. The others keep the whole view, as it is unfolded.
    const path = choice === 'summary' ? page.path : page.path.split('?')[0] + window.location.search;
    const urlAt = (moment: string | null): string => linkBaseOf(rendered) + atMoment(path, moment);
    const clipping =
      choice === 'summary'
        ? incidentSummary(page, instant, urlAt(instant), status.recording !== undefined)
        : linkClipping(urlAt(choice === 'live' ? null : instant));
    setResult({ text: clipping.text, copied: await copy(clipping) });
  }

  return (
    <>
      {Object.entries(choices).map(([choice, { label, hint }]) => (
        <button
          key={choice}
          type="button"
          className="rounded-md px-2.5 py-2 text-left hover:bg-sunken"
          onClick={() => share(choice)}
        >
          <span className="block font-medium">{label}</span>
          <span className="note block">{hint}</span>
        </button>
      ))}
      {status.historyProblem && (
        <p className="px-2.5 text-xs text-warning">
          History is not being kept, so a frozen link may show an older view.
        </p>
      )}
      <p role="status" className="px-2.5 text-xs font-semibold not-empty:py-1">
        {result && (result.copied ? 'Copied' : 'The browser refused to copy. Select this and copy it yourself.')}
      </p>
      {result && (
        <textarea
          readOnly
          aria-label="What is shared"
          className="m-1.5 mt-0 rounded-md bg-sunken p-2 text-xs"
          rows={result.text.includes('\n') ? 9 : 3}
          value={result.text}
          onFocus={({ target }) => target.select()}
        />
      )}
    </>
  );
}

export function ShareButton(props: Props): ReactNode {
  const id = useId();
  const [open, setOpen] = useState(false);
  const button = useRef<HTMLButtonElement>(null);
  useEffect(() => {
    if (!open) return;
    const closeOutside = ({ target }: Event): void => {
      if (!(target instanceof Node && button.current?.parentElement?.contains(target))) setOpen(false);
    };
    const closeOnEscape = ({ key }: KeyboardEvent): void => {
      if (key !== 'Escape') return;
      setOpen(false);
      button.current?.focus();
    };
    const listening = new AbortController();
    document.addEventListener('pointerdown', closeOutside, listening);
    document.addEventListener('focusin', closeOutside, listening);
    document.addEventListener('keydown', closeOnEscape, listening);
    return () => listening.abort();
  }, [open]);
  return (
    <div className="relative shrink-0">
      <button
        ref={button}
        type="button"
        className="button primary"
        aria-expanded={open}
        aria-controls={open ? id : undefined}
        onClick={() => setOpen(!open)}
      >
        Share
      </button>
      {open && (
        <div
          id={id}
          className="absolute top-9 right-0 z-20 grid w-[min(380px,100vw-28px)] rounded-lg border border-line bg-surface p-1 shadow-lg"
        >
          <Choices {...props} />
        </div>
      )}
    </div>
  );
}
