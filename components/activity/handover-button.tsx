import { type ReactNode, useState } from 'react';
import { fetchJson, useLive } from '@/components/live/queries';
import { linkBaseOf, useRendered } from '@/components/live/rendered';
import { useHasSeveralClusters } from '@/components/live/use-platform-url';
import { copy } from '@/components/ui/clipboard';
import { handover } from '@/lib/activity/handover';
import { entriesOf } from '@/lib/activity/lanes';
import { limits } from '@/lib/api/limits';
import { messageOf, sentence } from '@/lib/format/text';
import { type ActivityParams, apiUrl, atMoment, pageUrl } from '@/lib/links/urls';
import type { Activity } from '@/lib/views';

/** Past this many pages, entries that have ended are only counted. */
const MOST_PAGES = 5;

async function fetchWhole(params: ActivityParams): Promise<Activity> {
  const query = { ...params, cursor: undefined, limit: String(limits.activityEntries) };
  const first = await fetchJson<Activity>(apiUrl.activity(query));
  const pages = [first];
  for (let next = first.next; next !== null && pages.length < MOST_PAGES; next = pages.at(-1)?.next ?? null) {
    pages.push(await fetchJson<Activity>(next));
  }
  if (pages.at(-1)?.next) pages.push(await fetchJson<Activity>(apiUrl.activity({ ...query, open: 'true' })));
  return { ...first, entries: entriesOf(pages) };
}

export function HandoverButton({ params, isReady }: { params: ActivityParams; isReady: boolean }): ReactNode {
  const rendered = useRendered();
  const isRecording = useLive('status').recording !== undefined;
  const namesCluster = useHasSeveralClusters();
  const [result, setResult] = useState<{ note: string; text?: string; isBusy?: boolean } | null>(null);
  const isDisabled = !isReady || result?.isBusy;

  async function copyHandover(): Promise<void> {
    if (isDisabled) return;
    setResult({ note: 'Gathering the whole stretch…', isBusy: true });
    try {
      const whole = await fetchWhole(params);
      const { owner, namespace } = params;
      const origin = linkBaseOf(rendered);
      const url = origin + atMoment(pageUrl.activity({ from: whole.from, to: whole.to, owner, namespace }), null);
      const now = params.to ? rendered.presentAt : whole.to;
      const clipping = handover(whole, { origin, url, now, owner, namespace, namesCluster, isRecording });
      const note = (await copy(clipping)) ? 'Copied' : 'The browser refused to copy. Select this and copy it yourself.';
      setResult({ note, text: clipping.text });
    } catch (error) {
      setResult({ note: `Nothing was copied. ${sentence(messageOf(error))}` });
    }
  }

  return (
    <>
      <button type="button" className="button primary" aria-disabled={isDisabled} onClick={copyHandover}>
        Copy handover
      </button>
      <div className={result ? 'panel grid w-full grid-cols-[1fr_auto] gap-2' : 'sr-only'}>
        <p role="status" className="font-semibold">
          {result?.note}
        </p>
        {result && (
          <button type="button" className="link text-[13px]" onClick={() => setResult(null)}>
            Close
          </button>
        )}
        {result?.text && (
          <textarea
            readOnly
            aria-label="The handover"
            className="col-span-2 rounded-md bg-sunken p-2 text-xs"
            rows={9}
            value={result.text}
            onFocus={({ target }) => target.select()}
          />
        )}
      </div>
    </>
  );
}
